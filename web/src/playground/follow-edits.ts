// Where a place in the program that ran has moved to, through the edits made since.
import { diffArrays } from "diff";
import type { Mark } from "../editor/editor";
import type { SourceFile } from "../shared/program";

const MAX_CHANGED_LINES = 1000;

const linesOf = ({ content }: SourceFile) =>
  (typeof content === "string" ? content.split(/\r\n?|\n/) : []);

/** A line that was itself changed leads to what took its place. */
function followLine(place: Mark, before: string[], after: string[]): Mark {
  const changes = diffArrays(before, after, { maxEditLength: MAX_CHANGED_LINES }) ?? [];
  let [oldEnd, newEnd] = [0, 0];
  for (const [index, { added, removed, count }] of changes.entries()) {
    if (!added && place.line <= oldEnd + count) {
      const offset = place.line - oldEnd;
      if (!removed) return { ...place, line: newEnd + offset };
      const successors = changes[index + 1]?.added ? changes[index + 1]?.value ?? [] : [];
      const text = before[place.line - 1]?.trim();
      const indented = successors.findIndex((line) => line.trim() === text) + 1;
      const line = newEnd + (indented || Math.min(offset, Math.max(successors.length, 1)));
      return { ...place, line, column: 0 };
    }
    if (!added) oldEnd += count;
    if (!removed) newEnd += count;
  }
  return place;
}

/** Nothing if the file is gone. One that was renamed is known by that line's text. */
export function followEdits(place: Mark, ran: SourceFile[], now: SourceFile[]): Mark | undefined {
  const before = ran.find(({ name }) => name === place.file);
  if (!before) return undefined;
  const newFiles = now.filter((file) => !ran.some(({ name }) => name === file.name));
  const after = now.find(({ name }) => name === place.file)
    ?? newFiles.find((file) => linesOf(file).includes(linesOf(before)[place.line - 1] ?? ""));
  if (!after) return undefined;
  const moved = { ...place, file: after.name };
  return after.content === before.content ? moved
    : followLine(moved, linesOf(before), linesOf(after));
}
