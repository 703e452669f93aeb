import { type Child, h } from "./dom";
import { visibleText } from "./format";

export type Stream = "stdout" | "stderr" | "compiler";

/** Turns a piece of error output into nodes, so that a page can link to what it names. */
export type Decorate = (text: string) => Child[];

const BLOCK_LINES = 200;
const BLOCK_CHARS = 8192;

/**
 * Text that grows. It is kept in small blocks, of which the browser lays out only those in
 * view, so neither a megabyte on one line nor a million lines hold up the page.
 */
export class OutputView {
  readonly element: HTMLElement;
  private block: HTMLElement | undefined;
  private lines = 0;
  private chars = 0;

  constructor(label: string, private readonly decorate?: Decorate) {
    this.element = h("div", { class: "output", role: "group", "aria-label": label, tabindex: 0 });
  }

  append(stream: Stream, text: string): this {
    for (let start = 0; start < text.length; ) {
      this.block ??= this.element.appendChild(h("pre"));
      const end = this.takeRoom(text, start);
      const piece = visibleText(text.slice(start, end));
      const nodes = stream !== "stdout" && this.decorate ? this.decorate(piece) : [piece];
      this.block.append(h("span", { class: stream }, ...nodes));
      const full = this.lines >= BLOCK_LINES || this.chars >= BLOCK_CHARS / 2;
      if (end < text.length || (full && text.endsWith("\n"))) this.closeBlock(this.block);
      start = end;
    }
    return this;
  }

  /** Where the open block's share of `text` ends: at a line end, unless a line is too long. */
  private takeRoom(text: string, start: number): number {
    let end = start;
    while (end < text.length && this.chars < BLOCK_CHARS) {
      const code = text.codePointAt(end) ?? 0;
      end += code > 0xffff ? 2 : 1;
      this.chars++;
      if (code === 10 && (++this.lines >= BLOCK_LINES || this.chars >= BLOCK_CHARS / 2)) break;
    }
    return end;
  }

  private closeBlock(block: HTMLElement): void {
    const guessedRows = Math.max(this.lines, Math.ceil(this.chars / 80));
    block.className = "lazy";
    block.style.containIntrinsicHeight = `auto ${guessedRows}lh`;
    this.block = undefined;
    this.lines = this.chars = 0;
  }
}

/** A labelled box of output, or nothing if there is none. */
export function excerpt(label: string, stream: Stream, text: string, decorate?: Decorate): Child {
  return !!text && h("div", { class: "excerpt" }, h("span", {}, label),
    new OutputView(label, decorate).append(stream, text).element);
}
