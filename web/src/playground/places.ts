// Finds the places in the program's files that compilers and runtimes name in their messages.
import type { Mark } from "../editor/editor";

export interface Place extends Mark {
  start: number;
  end: number;
}

const MAX_PLACES = 100;
const MAX_MESSAGE_CHARS = 300;

// After the name:  :3:7   ", line 3   : line 3   line 3   on line 3   (3)   :(3,7)
const POSITION = String.raw`(?:(?::|", line |:? (?:on )?line )(\d{1,7})(?::(\d{1,7}))?` +
  String.raw`|:?\((\d{1,7})(?:,(\d{1,7}))?\))`;

function pattern(files: string[]): RegExp {
  const names = files.map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|");
  return new RegExp(String.raw`(?<![\w./-])(?:(?:file://)?/app/|\./)?(${names})${POSITION}`, "g");
}

function messageAt(text: string, start: number, end: number): string {
  const lineEnd = text.indexOf("\n", end);
  const line = text.slice(text.lastIndexOf("\n", start) + 1, lineEnd < 0 ? undefined : lineEnd);
  // A Python traceback names the place first and the error last.
  const message = /^\s*File "/.test(line) ? text.slice(text.trimEnd().lastIndexOf("\n") + 1) : line;
  return message.trim().slice(0, MAX_MESSAGE_CHARS);
}

export function findPlaces(text: string, files: string[]): Place[] {
  const places: Place[] = [];
  for (const match of text.matchAll(pattern(files))) {
    const [start, end] = [match.index, match.index + match[0].length];
    const message = messageAt(text, start, end);
    places.push({
      file: match[1] ?? "",
      line: Number(match[2] ?? match[4]),
      column: Number(match[3] ?? match[5] ?? 0),
      severity: /\b(warning|note)\b/i.test(message) ? "warning" : "error",
      message,
      start,
      end,
    });
    if (places.length === MAX_PLACES) break;
  }
  return places;
}
