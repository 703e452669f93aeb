// Tests, as rows that open to their input, their output and a diff.
import { asText } from "./content";
import { type DiffRow, diffRows, excerptRows } from "./diff";
import { type Child, h } from "./dom";
import { returnedFiles } from "./files-view";
import {
  duration, nanoseconds, score, size, visibleCharacters, visibleName, visibleText,
} from "./format";
import { type Decorate, excerpt } from "./output";
import type { Program } from "./program";
import { isKnown } from "./same-output";
import type { Case, Run, TestResult } from "./types";
import { badge, explainRun } from "./verdict";
import { gauge } from "./widgets";
import { joinWords } from "./words";

const SIGNS = { same: " ", expected: "−", actual: "+", gap: "⋯" };

function diffRow({ kind, line, pieces }: DiffRow): HTMLElement {
  const text = pieces.map((piece, place) => (place % 2
    ? piece && h("mark", {}, visibleCharacters(piece))
    : visibleText(piece.replace(/\r?\n$/, ""))));
  return h("div", { class: kind, "data-line": line ?? "" },
    h("b", {}, SIGNS[kind]), h("span", {}, ...text));
}

function diff(rows: DiffRow[]): HTMLElement {
  return h("div", { class: "excerpt" },
    h("span", {}, h("span", { class: "expected" }, "− Expected"), " ",
      h("span", { class: "actual" }, "+ Actual")),
    h("div", { class: "diff", role: "group", "aria-label": "Difference", tabindex: 0 },
      ...rows.map(diffRow)));
}

/** The diff of a wrong answer's whole output. Empty if that, or how it is compared, is unknown. */
export function wholeDiff(result: TestResult, index: number, program?: Program): DiffRow[] {
  const { stdout, difference } = result;
  const expected = program?.tests[index]?.expected_stdout;
  // Without a difference, a checker judged it or the test is hidden: a diff would mislead.
  if (!difference || !program || !isKnown(program) || typeof expected !== "string") return [];
  // A program that printed nothing differs at the very start. Otherwise `return_output` hid it.
  const isHidden = !stdout && (difference.actual !== "" || difference.line + difference.column > 2);
  return isHidden || result.output_truncated ? [] : diffRows(expected, stdout, program);
}

/** What the request gave a test. */
function given(index: number, program: Program | undefined, withExpected: boolean): Child[] {
  const test = program?.tests[index];
  return test ? [
    withExpected && excerpt("Expected output", "stdin", asText(test.expected_stdout ?? "")),
    excerpt("Input", "stdin", asText(test.stdin ?? program.stdin)),
    excerpt("Arguments", "stdin", joinWords(test.args ?? program.args)),
  ] : [];
}

function details(result: TestResult, index: number, program?: Program, decorate?: Decorate) {
  const whole = wholeDiff(result, index, program);
  const isDiffed = whole.length > 0;
  return [
    result.verdict !== "ok" && h("p", {}, visibleText(explainRun(result))),
    result.reused && h("p", {}, "An earlier test is the same, and this is its result."),
    excerpt("The checker’s message", "stdin", result.message ?? ""),
    isDiffed ? diff(whole) : result.difference && diff(excerptRows(result.difference)),
    !isDiffed && excerpt("Output", "stdout", result.stdout),
    result.output_truncated && h("p", {}, "Only the start of this output was kept."),
    excerpt("Error output", "stderr", result.stderr, decorate),
    ...given(index, program, !isDiffed && result.verdict !== "ok"),
    ...returnedFiles(result),
  ];
}

/** The time that counts is the CPU's if that has a limit, unless the clock ran out first. */
function used({ limits, limit, time_used, cpu_time_used = 0, memory_used_bytes }: Run): Child[] {
  if (!limits) return [`${nanoseconds(time_used)} · ${size(memory_used_bytes)}`];
  return [
    limits.cpu_time_ms && limit !== "wall"
      ? gauge("CPU time", cpu_time_used / 1e6, limits.cpu_time_ms, duration)
      : gauge("Time", time_used / 1e6, limits.timeout_ms, duration),
    gauge("Memory", memory_used_bytes, limits.memory_mb * 1024 ** 2, size),
  ];
}

/** Its body is made when it is first opened. */
function row(name: string, aside: Child[], body: () => Child[]): HTMLDetailsElement {
  const element = h("details", { class: "test" },
    h("summary", {}, h("span", { class: "name" }, visibleName(name)), ...aside));
  const draw = () => element.append(h("div", { class: "test-body" }, ...body()));
  element.addEventListener("toggle", draw, { once: true });
  return element;
}

/** The server names a test that has no name by its number. */
export const testName = (name: string | undefined, index: number) =>
  (name && name !== String(index + 1) ? name : `Test ${index + 1}`);

export function testRow(result: TestResult, index: number, program?: Program, decorate?: Decorate) {
  const ran = result.verdict !== "skipped";
  return row(testName(result.name, index), [
    ran && result.score !== undefined
      && h("span", { class: "muted" }, `Score ${score(result.score)}`),
    badge(result.verdict),
    ran && h("span", { class: "used muted" }, ...used(result)),
  ], () => details(result, index, program, decorate));
}

/** The tests of a job that has no result for them. */
export const requestedTestRows = (program: Program) => program.tests.map((test, index) =>
  row(testName(test.name, index), [], () => given(index, program, true)));

export function caseRow({ suite, name, verdict, message, time_used }: Case, decorate?: Decorate) {
  return row(suite ? `${suite} › ${name}` : name,
    [h("span", { class: "muted" }, nanoseconds(time_used)), badge(verdict)],
    () => [excerpt("Message", "compiler", message, decorate) || h("p", {}, "It has no message.")]);
}
