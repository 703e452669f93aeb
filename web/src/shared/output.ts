import { type Child, h } from "./dom";
import { cssColour, EscapeReader, type Look, type Stretch } from "./escapes";
import { visibleText } from "./format";

/** In `stdin`, colours and returns are not drawn. */
export type Stream = "stdin" | "stdout" | "stderr" | "compiler";

/** Turns a piece of error output into nodes, so that a page can link to what it names. */
export type Decorate = (text: string) => Child[];

const BLOCK_LINES = 200;
const BLOCK_CHARS = 8192;

function paint(span: HTMLElement, look: Look): void {
  if (look.fg) span.style.color = cssColour(look.fg, look.fg_truecolor);
  if (look.bg) span.style.setProperty("--behind", cssColour(look.bg, look.bg_truecolor));
  span.dataset.look = look.decorations.join(" ");
}

/**
 * Text that grows. It is kept in small blocks, of which the browser lays out only those in
 * view, so neither a megabyte on one line nor a million lines hold up the page.
 */
export class OutputView {
  readonly element: HTMLElement;
  private readonly readers: Partial<Record<Stream, EscapeReader>> = {};
  /** The last line, while it has no end. A stream writes over only its own part of it. */
  private openLine: { stream: Stream; spans: HTMLElement[] } = { stream: "stdout", spans: [] };
  private block: HTMLElement | undefined;
  private lines = 0;
  private chars = 0;

  constructor(label: string, private readonly decorate?: Decorate) {
    this.element = h("div", { class: "output", role: "group", "aria-label": label, tabindex: 0 });
  }

  /** `more` says that the text may end within an escape. */
  append(stream: Stream, text: string, more = false): this {
    const { erased, stretches } = stream === "stdin"
      ? { erased: false, stretches: [{ text, look: undefined }] }
      : (this.readers[stream] ??= new EscapeReader()).read(text, more);
    if (stream !== this.openLine.stream) this.openLine = { stream, spans: [] };
    if (erased) this.eraseLine();
    for (const { text: stretch, look } of stretches) {
      const end = stretch.lastIndexOf("\n") + 1;
      this.add(stream, { text: stretch.slice(0, end), look });
      if (end) this.openLine.spans = [];
      this.add(stream, { text: stretch.slice(end), look });
    }
    return this;
  }

  private add(stream: Stream, { text, look }: Stretch): void {
    for (let start = 0; start < text.length; ) {
      this.block ??= this.element.appendChild(h("pre"));
      const end = this.takeRoom(text, start);
      const piece = visibleText(text.slice(start, end));
      const nodes = stream !== "stdout" && this.decorate ? this.decorate(piece) : [piece];
      const span = this.block.appendChild(h("span", { class: stream }, ...nodes));
      if (look) paint(span, look);
      this.openLine.spans.push(span);
      const full = this.lines >= BLOCK_LINES || this.chars >= BLOCK_CHARS / 2;
      if (end < text.length || (full && text.endsWith("\n"))) this.closeBlock(this.block);
      start = end;
    }
  }

  private eraseLine(): void {
    for (const span of this.openLine.spans.splice(0)) {
      const block = span.parentElement;
      span.remove();
      if (block === this.block) this.chars = Math.max(0, this.chars - span.innerText.length);
      else if (!block?.hasChildNodes()) block?.remove();
    }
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
