// One test's result: a row that opens to its input, its output and a diff.
import { asText } from "./content";
import { diffRows } from "./diff";
import { h } from "./dom";
import { returnedFiles } from "./files-view";
import { nanoseconds, size, visibleName, visibleText } from "./format";
import { type Decorate, excerpt } from "./output";
import type { Program } from "./program";
import type { Test, TestResult } from "./types";
import { badge, explainRun } from "./verdict";

const SIGNS = { same: " ", expected: "−", actual: "+", gap: "⋯" };

function diff(expected: string, actual: string, exact: boolean): HTMLElement {
  const rows = diffRows(expected, actual, exact).map(({ kind, text }) =>
    h("div", { class: kind }, h("b", {}, SIGNS[kind]), h("span", {}, visibleText(text))));
  return h("div", { class: "excerpt" },
    h("span", {}, h("span", { class: "expected" }, "− Expected"), " ",
      h("span", { class: "actual" }, "+ Actual")),
    h("div", { class: "diff", role: "group", "aria-label": "Difference", tabindex: 0 }, ...rows));
}

/** The expected and the actual output of a wrong answer, or as much as is known of them. */
export function comparedOutputs(result: TestResult, test?: Test): [string, string] | undefined {
  const { stdout, difference } = result;
  // Without a difference, a checker judged it or the test is hidden: a diff would mislead.
  if (result.verdict !== "wrong_answer" || !difference) return undefined;
  // A program that printed nothing differs at the very start. Otherwise `return_output` hid it.
  if (!stdout && (difference.actual || difference.line + difference.column > 2)) {
    return [difference.expected, difference.actual];
  }
  return typeof test?.expected_stdout === "string" ? [test.expected_stdout, stdout] : undefined;
}

function body(result: TestResult, index: number, program?: Program, decorate?: Decorate) {
  const test = program?.tests[index];
  const compared = comparedOutputs(result, test);
  return h("div", { class: "test-body" },
    result.verdict !== "ok" && h("p", {}, visibleText(explainRun(result))),
    excerpt("The checker’s message", "stderr", result.message ?? ""),
    compared
      ? diff(...compared, program?.compare === "exact")
      : excerpt("Output", "stdout", result.stdout),
    result.output_truncated && h("p", {}, "Only the start of this output was kept."),
    excerpt("Error output", "stderr", result.stderr, decorate),
    excerpt("Input", "stdin", asText(test?.stdin ?? "")),
    ...returnedFiles(result));
}

export function testRow(result: TestResult, index: number, program?: Program, decorate?: Decorate) {
  const number = String(index + 1);
  const used = `${nanoseconds(result.time_used)} · ${size(result.memory_used_bytes)}`;
  // The server names a test that has no name by its number.
  const name = result.name && result.name !== number ? visibleName(result.name) : `Test ${number}`;
  const row = h("details", { class: "test" }, h("summary", {},
    h("span", { class: "name" }, name),
    result.verdict !== "skipped" && h("span", { class: "muted" }, used),
    badge(result.verdict)));
  const draw = () => row.append(body(result, index, program, decorate));
  row.addEventListener("toggle", draw, { once: true });
  return row;
}
