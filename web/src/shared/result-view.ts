// A finished job's output, tests and files, for both pages.
import { type Child, h } from "./dom";
import { returnedFiles } from "./files-view";
import { score, visibleName } from "./format";
import { type Decorate, excerpt, OutputView, type Stream } from "./output";
import type { Program } from "./program";
import { caseRow, testRow } from "./tests-view";
import type { Result } from "./types";
import { badge, isGraded } from "./verdict";
import { notice, remark } from "./widgets";

export interface Piece {
  stream: "stdout" | "stderr";
  text: string;
}

interface Context {
  program?: Program;
  decorate?: Decorate;
  /** Output as it arrived, which alone tells how the two streams interleave. */
  live?: Piece[];
  /** The output, if the caller has drawn it. */
  drawn?: HTMLElement;
  /** What the server ignored in the request, or lowered. */
  warnings?: string[];
  /** The server has kept only the start of the output, and neither tests nor files. */
  abridged?: boolean;
}

export const compilerOutput = ({ compile }: Result) =>
  compile ? compile.stdout + compile.stderr : "";

function pieces(result: Result, live: Piece[]): { stream: Stream; text: string }[] {
  if (result.verdict === "compile_error") {
    return [{ stream: "compiler", text: (result.compile?.stdout ?? "") + result.stderr }];
  }
  const streams = ["stdout", "stderr"] as const;
  const seen = (stream: Stream) =>
    live.flatMap((piece) => (piece.stream === stream ? piece.text : [])).join("");
  if (!streams.every((stream) => result[stream].startsWith(seen(stream)))) {
    return pieces(result, []);
  }
  const rest = (stream: Piece["stream"]) => result[stream].slice(seen(stream).length);
  return [...live, ...streams.map((stream) => ({ stream, text: rest(stream) }))];
}

function drawOutput(result: Result, { live = [], decorate }: Context): HTMLElement {
  const view = new OutputView("Output", decorate);
  for (const { stream, text } of pieces(result, live)) view.append(stream, text);
  return view.element;
}

function whyNoOutput({ verdict, time_used, limits }: Result): string {
  if (limits || time_used) return "The program printed nothing.";
  return verdict === "internal_error" ? "No output was kept." : "The program never started.";
}

function output(result: Result, context: Context): Child[] {
  const drawn = context.drawn ?? drawOutput(result, context);
  return [
    drawn.hasChildNodes() ? drawn : remark(whyNoOutput(result)),
    result.output_truncated && !context.abridged
      && remark("The output reached the server’s cap; the rest was dropped."),
  ];
}

function withFirstFailureOpen(rows: HTMLElement[], outcomes: { verdict: string }[]): Child[] {
  const failed = outcomes.findIndex(({ verdict }) => verdict !== "ok" && verdict !== "skipped");
  rows[failed]?.setAttribute("open", "");
  return rows;
}

function tests({ tests = [] }: Result, { program, decorate }: Context): Child[] {
  const rows = tests.map((test, index) => testRow(test, index, program, decorate));
  return withFirstFailureOpen(rows, tests);
}

function groups({ groups = [] }: Result): Child {
  return groups.length > 0 && h("ul", { class: "groups", "aria-label": "Groups" },
    ...groups.map((group) => h("li", {},
      h("span", { class: "name" }, visibleName(group.name) || "All tests"),
      h("span", { class: "muted" }, `Score ${score(group.score)}`), badge(group.verdict))));
}

export function resultBody(result: Result, context: Context): Child[] {
  const messages = result.verdict === "compile_error" ? "" : compilerOutput(result);
  const { cases = [] } = result;
  return [
    context.abridged && notice("warn", "This result was cut", "The server’s storage was full, "
      + "so it kept only the start of the output, and no tests or files."),
    excerpt("Warnings about the request", "compiler", context.warnings?.join("\n") ?? ""),
    excerpt("Cause", "stderr", result.error ?? ""),
    excerpt("The checker’s error output", "stderr", result.checker?.stderr ?? ""),
    excerpt("Compiler messages", "compiler", messages, context.decorate),
    groups(result),
    excerpt("The report of the unit tests", "stderr", result.report_error ?? ""),
    ...withFirstFailureOpen(cases.map((each) => caseRow(each, context.decorate)), cases),
    ...(isGraded(result) ? tests : output)(result, context),
    ...returnedFiles(result),
  ];
}
