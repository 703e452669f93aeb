// What plain output may draw: colours, and a line that is written over, as a progress bar is.
// Every other escape stays in the text, where the view spells it out.
import Anser from "anser";

export type Look = Anser.AnserJsonEntry;

export interface Stretch {
  text: string;
  look: Look | undefined;
}

/* eslint-disable no-control-regex */
/** A colour, the erasing of a line, a return, or a mode of the cursor or of pasting. */
const DRAWN = /(\x1b\[[\d;]{0,60}[mK]|\x1b\[\?(?:25|2004)[hl]|\r)/;
const UNFINISHED = /\x1b(\[[\d;?]{0,60})?$/;
/* eslint-enable no-control-regex */

/** Reads one stream, piece by piece. */
export class EscapeReader {
  private readonly colours = new Anser();
  private look: Look | undefined;
  private held = "";
  private returned = false;

  /**
   * `erased` says that the unfinished line of the earlier pieces is gone.
   * With `more` to come, half an escape at the end waits for its other half.
   */
  read(piece: string, more = false): { erased: boolean; stretches: Stretch[] } {
    const text = this.held + piece;
    this.held = (more && UNFINISHED.exec(text)?.[0]) || "";
    const tokens = text.slice(0, text.length - this.held.length).replaceAll("\r\n", "\n");
    const stretches: Stretch[] = [];
    let erased = false;
    tokens.split(DRAWN).forEach((token, index) => {
      const isText = index % 2 === 0;
      if (!token) return;
      const erases = isText ? this.returned && !token.startsWith("\n")
        : token.endsWith("K") && (this.returned || token.endsWith("2K"));
      if (erases && !dropLastLine(stretches)) erased = true;
      if (isText) stretches.push({ text: token, look: this.look });
      else if (token.endsWith("m")) this.look = this.lookAfter(token);
      if (isText || token === "\r") this.returned = !isText;
    });
    return { erased, stretches };
  }

  private lookAfter(escape: string): Look | undefined {
    const options = { json: true, use_classes: true } as const;
    const look = this.colours.processChunk(escape.slice(2), options, true);
    return look.was_processed ? look : undefined;
  }
}

/** Returns whether the line began within these stretches. */
function dropLastLine(stretches: Stretch[]): boolean {
  for (let last = stretches.pop(); last; last = stretches.pop()) {
    const end = last.text.lastIndexOf("\n") + 1;
    if (end) return stretches.push({ ...last, text: last.text.slice(0, end) }) > 0;
  }
  return false;
}

export const withoutEscapes = (text: string) =>
  new EscapeReader().read(text).stretches.map((stretch) => stretch.text).join("");

/** A terminal's output without what was typed and rubbed out, if plain output can draw it all. */
export function asPlainOutput(output: string): string | undefined {
  const [first = "", ...afterRubOuts] = output.split("\b \b");
  const characters = Array.from(first);
  for (const part of afterRubOuts) {
    characters.pop();
    for (const character of part) characters.push(character);
  }
  const text = characters.join("");
  return /[^\P{Cc}\t\n]/u.test(withoutEscapes(text)) ? undefined : text;
}

const HUES: Partial<Record<string, string>> = {
  black: "muted", red: "bad", green: "good", yellow: "warn", blue: "busy", magenta: "keyword",
  cyan: "accent", white: "text",
};

/** The sixteen named colours are the page's own, which can be read in both themes. */
export function cssColour(name: string, trueColour: string): string {
  if (name === "ansi-truecolor") return `rgb(${trueColour})`;
  const last = name.slice(name.lastIndexOf("-") + 1);
  if (HUES[last]) return `var(--${HUES[last]})`;
  // The other 240 are a cube of six levels, and then 24 greys.
  const index = Number(last) - 16;
  const level = (step: number) => (step ? 55 + 40 * step : 0);
  return `rgb(${[36, 6, 1].map((size) =>
    (index < 216 ? level(Math.floor(index / size) % 6) : 8 + 10 * (index - 216))).join(", ")})`;
}
