// The rows that show where an output differs from what was expected.
import { diffArrays } from "diff";
import {
  type Comparison, isByWords, isSame, linesToCompare, splitAtSpace, wordsOf,
} from "./same-output";
import type { Difference } from "./types";

export interface DiffRow {
  kind: "same" | "expected" | "actual" | "gap";
  /** In the expected output for a row of that kind, else in the actual one. */
  line?: number;
  /** The row's text. Those at odd places are what differs. */
  pieces: string[];
}

interface Line {
  number: number;
  text: string;
  /** What is compared: the words that are still to be matched, or else the whole text. */
  units: string[];
}

const CONTEXT_LINES = 3;
const MAX_LINES = 300;
const MAX_PIECES = 41;
const MAX_PIECE_CHARS = 200;

function commonPrefix<T>(a: ArrayLike<T>, b: ArrayLike<T>, same: (x: T, y: T) => boolean): number {
  let length = 0;
  while (length < a.length && length < b.length && same(a[length] as T, b[length] as T)) length++;
  return length;
}

/** Keeps what is next to a difference. */
function shorten(pieces: string[]): string[] {
  const kept = pieces.slice(0, MAX_PIECES).map((piece, place) => {
    if (piece.length <= MAX_PIECE_CHARS) return piece;
    const leadsToMark = place % 2 === 0 && place < pieces.length - 1;
    return leadsToMark ? `…${piece.slice(-40)}` : `${piece.slice(0, MAX_PIECE_CHARS)}…`;
  });
  return pieces.length > MAX_PIECES ? [...kept, "", "…"] : kept;
}

/** Marks what lies between the start and the end that the two have in common. */
function markCharacters(text: string, other: string, how: Comparison): string[] {
  const [own, others] = [Array.from(text), Array.from(other)];
  const same = (a: string, b: string) => isSame(a, b, how);
  const start = commonPrefix(own, others, same);
  const end = own.length
    - commonPrefix(own.slice(start).reverse(), others.slice(start).reverse(), same);
  return [own.slice(0, start), own.slice(start, end), own.slice(end)].map((part) => part.join(""));
}

/** `passes` is asked about each of the line's units. */
function markWords({ text, units }: Line, passes: (unit: number) => boolean): string[] {
  const pieces = [""];
  let unit = units.length - wordsOf(text).length;
  splitAtSpace(text).forEach((part, place) => {
    const isWord = place % 2 === 0 && part !== "";
    if (isWord && unit >= 0 && !passes(unit)) pieces.push(part, "");
    else pieces.push(`${pieces.pop() ?? ""}${part}`);
    if (isWord) unit++;
  });
  return pieces;
}

function changedRow(kind: "expected" | "actual", own: Line, other: Line | undefined,
  how: Comparison): DiffRow {
  const [wanted, got] = kind === "expected" ? [own, other] : [other, own];
  const passes = (unit: number) => isSame(wanted?.units[unit] ?? "", got?.units[unit] ?? "", how);
  const pieces = !other ? [own.text]
    : isByWords(how) ? markWords(own, passes) : markCharacters(own.text, other.text, how);
  return { kind, line: own.number, pieces: shorten(pieces) };
}

/** The lines from the one that holds the unit at `place`. */
function linesFrom(lines: Line[], place: number): Line[] {
  let before = 0;
  for (const [index, line] of lines.entries()) {
    if (place < before + line.units.length) {
      return [{ ...line, units: line.units.slice(place - before) }, ...lines.slice(index + 1)];
    }
    before += line.units.length;
  }
  return [];
}

function changes(wanted: Line[], got: Line[], how: Comparison): DiffRow[] {
  const comparator = (a: Line, b: Line) => a.units.length === b.units.length
    && a.units.every((unit, place) => isSame(unit, b.units[place] ?? "", how));
  const parts = diffArrays(wanted, got, { comparator });
  return parts.flatMap(({ added, removed, value }, place) => {
    if (!added && !removed) return value.map(sameRow);
    const facing = parts[added ? place - 1 : place + 1];
    const others = facing?.added || facing?.removed ? facing.value : [];
    return value.map((line, i) => changedRow(added ? "actual" : "expected", line, others[i], how));
  });
}

const sameRow = ({ number, text }: Line): DiffRow =>
  ({ kind: "same", line: number, pieces: shorten([text]) });

/** Only the part from the first difference on is diffed, so the cost is bounded. */
export function diffRows(expected: string, actual: string, how: Comparison): DiffRow[] {
  const [wanted = [], got = []] = linesToCompare(expected, actual, how).map((texts) => texts
    .map((text, i) => ({ number: i + 1, text, units: isByWords(how) ? wordsOf(text) : [text] }))
    .filter((line) => line.units.length));
  const units = (lines: Line[]) => lines.flatMap((line) => line.units);
  const first = commonPrefix(units(wanted), units(got), (a, b) => isSame(a, b, how));
  const [wantedRest, gotRest] = [linesFrom(wanted, first), linesFrom(got, first)];
  if (!wantedRest.length && !gotRest.length) return [];

  const matching = got.length - gotRest.length;
  const hidden = Math.max(0, matching - CONTEXT_LINES);
  const gap = (text: string, when: boolean): DiffRow[] =>
    (when ? [{ kind: "gap", pieces: [text] }] : []);
  return [
    ...gap(`${hidden} matching ${hidden > 1 ? "lines" : "line"}`, hidden > 0),
    ...got.slice(hidden, matching).map(sameRow),
    ...changes(wantedRest.slice(0, MAX_LINES), gotRest.slice(0, MAX_LINES), how),
    ...gap("and more", Math.max(wantedRest.length, gotRest.length) > MAX_LINES),
  ];
}

/** For when only the server's excerpts of the first difference are known. */
export function excerptRows({ line, expected, actual }: Difference): DiffRow[] {
  const how = { compare: "exact", tolerance: undefined, ignoreCase: false };
  return [
    { kind: "expected", pieces: markCharacters(expected, actual, how) },
    { kind: "actual", line, pieces: markCharacters(actual, expected, how) },
  ];
}
