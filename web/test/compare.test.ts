import assert from "node:assert/strict";
import { test } from "node:test";
import { followEdits } from "../src/playground/follow-edits";
import { diffRows } from "../src/shared/diff";
import { visibleCharacters } from "../src/shared/format";
import type { Program } from "../src/shared/program";
import { wholeDiff } from "../src/shared/tests-view";
import type { TestResult } from "../src/shared/types";

/** Each changed row as its sign, its line and its text, with what differs in brackets. */
function changed(expected: string, actual: string, compare = "lines", ignoreCase = false) {
  return diffRows(expected, actual, { compare, tolerance: 0.01, ignoreCase })
    .filter(({ kind }) => kind === "expected" || kind === "actual")
    .map(({ kind, line, pieces }) => `${kind === "actual" ? "+" : "-"}${line ?? ""} ` + pieces
      .map((piece, i) => (i % 2 ? `[${visibleCharacters(piece)}]` : piece)).join("").slice(-24));
}

void test("a diff shows the first difference wherever it lies", () => {
  const same = "line\n".repeat(50_000);
  assert.deepEqual(changed(`${same}a\n${same}`, `${same}b\n${same}`), ["-50001 [a]", "+50001 [b]"]);
  const long = "x".repeat(1e6);
  assert.deepEqual(changed(`${long}1`, `${long}2`).map((row) => row.slice(-5)), ["xx[1]", "xx[2]"]);
  assert.deepEqual(changed("a\nb\nc", "a\nc"), ["-2 b"]);
});

void test("a diff ignores what the server ignores, and no more", () => {
  assert.deepEqual(changed("\ufeffa \r\nb\rc\t\n\n", "a\nb\nc"), []);
  assert.deepEqual(changed("a b", "a\u00a0b"), ["-1 a[·]b", "+1 a[\\u00a0]b"]);
  assert.deepEqual(changed("a\n", "a ", "exact"), ["-1 a[↵]", "+1 a[·]"]);
  assert.deepEqual(changed("YES\né", "yes\nÉ", "lines", true), ["-2 [é]", "+2 [É]"]);
  assert.deepEqual(changed("1 2\n\n3", " 1\n2   3", "tokens"), []);
  assert.deepEqual(changed("1\n2 3", "1 2 4", "tokens"), ["-2 2 [3]", "+1 1 2 [4]"]);
});

void test("a diff marks no number that is within the tolerance", () => {
  assert.deepEqual(changed("1.0\n2.0 5\n3.0\ninf", "1.001\n2.001 6\n3.001\nInfinity", "float"),
    ["-2 2.0 [5]", "+2 2.001 [6]"]);
  assert.deepEqual(changed("16 nan", "0x10 -NaN", "float"), ["-1 [16] nan", "+1 [0x10] -NaN"]);
});

void test("output that was not returned, or that a checker judged, is not diffed", () => {
  const program = { compare: "lines", tests: [{ expected_stdout: "a\nb" }] } as Program;
  const isDiffed = (stdout: string, line: number, actual: string) => wholeDiff({
    stdout, difference: line ? { line, column: 1, expected: "", actual, message: "" } : undefined,
  } as TestResult, 0, program).length > 0;
  assert.deepEqual(
    [isDiffed("a\nc", 2, "c"), isDiffed("", 1, ""), isDiffed("", 1, "x"), isDiffed("", 2, ""),
      isDiffed("b", 0, "")],
    [true, true, false, false, false]);
});

void test("a place follows its line through edits and a renaming", () => {
  const place = { file: "a", line: 2, column: 3, severity: "error", message: "" } as const;
  const moved = (content: string, name = "a") => {
    const found = followEdits(place, [{ name: "a", content: "x\nbad\ny" }], [{ name, content }]);
    return found && `${found.file}:${found.line}:${found.column}`;
  };
  assert.deepEqual(
    [moved("1\n2\nx\nbad\ny"), moved("bad\ny"), moved("0\nx\ngood\ny"), moved("x\nif\n  bad\ny"),
      moved("0\nx\nbad", "b"), moved("other", "b")],
    ["a:4:3", "a:1:3", "a:3:0", "a:3:0", "b:3:3", undefined]);
});
