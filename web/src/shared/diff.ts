import { diffArrays } from "diff";

interface DiffRow {
  kind: "same" | "expected" | "actual" | "gap";
  text: string;
}

const CONTEXT_LINES = 3;
const MAX_LINES = 300;
const MAX_CHARS = 400;
const BOM = "\ufeff";

function withoutTrailing(text: string, characters: string): string {
  let end = text.length;
  while (end > 0 && characters.includes(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}

/** Unless `exact`, drops just what the server's `lines` comparison ignores. */
function lines(text: string, exact: boolean): string[] {
  if (exact) return text.split(/(?<=\n)/).filter((line) => line !== "");
  const trimmed = withoutTrailing(text, " \t\r\n");
  return trimmed ? trimmed.split(/\r\n?|\n/).map((line) => withoutTrailing(line, " \t")) : [];
}

function commonPrefix<T>(a: ArrayLike<T>, b: ArrayLike<T>): number {
  let length = 0;
  while (length < a.length && length < b.length && a[length] === b[length]) length++;
  return length;
}

function excerpt(line: string, from: number): string {
  const rest = line.length > from + MAX_CHARS ? "…" : "";
  return (from ? "…" : "") + line.slice(from, from + MAX_CHARS) + rest;
}

const showSpace = (line: string) =>
  line.replaceAll(" ", "·").replaceAll("\t", "→").replaceAll("\r", "\\r").replaceAll("\n", "↵");

/**
 * A line diff of the part around the first difference, so its cost is bounded.
 * With `exact`, white space counts and is drawn.
 */
export function diffRows(expected: string, actual: string, exact: boolean): DiffRow[] {
  const dropMark = !exact && expected.startsWith(BOM) && !actual.startsWith(BOM);
  const [wanted, got] = [lines(expected.slice(dropMark ? 1 : 0), exact), lines(actual, exact)];
  const first = commonPrefix(wanted, got);
  const start = Math.max(0, first - CONTEXT_LINES);
  const end = start + MAX_LINES;
  const column = commonPrefix(wanted[first] ?? "", got[first] ?? "");
  const from = column > MAX_CHARS / 2 ? column - 40 : 0;
  const rows: DiffRow[] = start ? [{ kind: "gap", text: `${start} matching lines` }] : [];
  for (const change of diffArrays(wanted.slice(start, end), got.slice(start, end))) {
    const kind = change.added ? "actual" : change.removed ? "expected" : "same";
    for (const line of change.value) {
      const text = excerpt(line, line === wanted[first] || line === got[first] ? from : 0);
      rows.push({ kind, text: exact ? showSpace(text) : text });
    }
  }
  if (Math.max(wanted.length, got.length) > end) rows.push({ kind: "gap", text: "and more" });
  return rows;
}
