// The server's ways to compare output, so that a diff marks only what failed. See src/judge/.
import type { Program } from "./program";

export type Comparison = Pick<Program, "compare" | "tolerance" | "ignoreCase">;

export const DEFAULT_TOLERANCE = 1e-6;
const BOM = "\ufeff";
const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

export const isKnown = ({ compare }: Comparison) =>
  ["lines", "exact", "tokens", "float"].includes(compare);
export const isByWords = ({ compare }: Comparison) => compare === "tokens" || compare === "float";

/** Words at the even places, and the white space between them at the odd ones. */
export const splitAtSpace = (line: string) => line.split(/([ \t-\r]+)/);
export const wordsOf = (line: string) => line.match(/[^ \t-\r]+/g) ?? [];

function withoutTrailing(text: string, characters: string): string {
  let end = text.length;
  while (end > 0 && characters.includes(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}

function lines(text: string, { compare }: Comparison): string[] {
  if (compare === "exact") return text.split(/(?<=\n)/).filter((line) => line !== "");
  const trimmed = withoutTrailing(text, " \t\r\n");
  return trimmed ? trimmed.split(/\r\n?|\n/).map((line) => withoutTrailing(line, " \t")) : [];
}

/** The lines of both, less what the comparison ignores at their ends. */
export function linesToCompare(expected: string, actual: string, how: Comparison) {
  const dropMark = how.compare !== "exact" && expected.startsWith(BOM) && !actual.startsWith(BOM);
  return [lines(expected.slice(dropMark ? 1 : 0), how), lines(actual, how)] as const;
}

function readNumber(word: string): number | undefined {
  if (/^[+-]?nan$/i.test(word)) return NaN;
  if (/^[+-]?inf(inity)?$/i.test(word)) return word.startsWith("-") ? -Infinity : Infinity;
  return DECIMAL.test(word) && isFinite(Number(word)) ? Number(word) : undefined;
}

function numbersAgree(expected: string, actual: string, tolerance: number): boolean {
  const [want, got] = [readNumber(expected), readNumber(actual)];
  if (want === undefined || got === undefined) return false;
  if (!isFinite(want) || !isFinite(got)) return Object.is(want, got);
  const slack = tolerance > 0 ? 2 * Number.EPSILON * Math.max(Math.abs(want), Math.abs(got)) : 0;
  return Math.abs(want - got) <= tolerance * Math.max(1, Math.abs(want)) + slack;
}

const lowerAscii = (text: string) => text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());

/** Of a word, or of a whole line where the comparison is not by words. */
export function isSame(expected: string, actual: string, how: Comparison): boolean {
  return expected === actual
    || (how.ignoreCase && lowerAscii(expected) === lowerAscii(actual))
    || (how.compare === "float"
      && numbersAgree(expected, actual, how.tolerance ?? DEFAULT_TOLERANCE));
}
