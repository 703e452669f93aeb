// A finished job's output, tests and files, for both pages.
import { type Child, h } from "./dom";
import { returnedFiles } from "./files-view";
import { type Decorate, excerpt, OutputView, type Stream } from "./output";
import type { Program } from "./program";
import { testRow } from "./tests-view";
import type { Result } from "./types";
import { isGraded } from "./verdict";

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
}

const remark = (text: string) => h("p", { class: "remark" }, text);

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

function output(result: Result, context: Context): Child[] {
  const drawn = context.drawn ?? drawOutput(result, context);
  return [
    drawn.hasChildNodes() ? drawn : remark("The program printed nothing."),
    result.output_truncated && remark("The output reached the server’s cap; the rest was dropped."),
  ];
}

function tests({ tests = [] }: Result, { program, decorate }: Context): Child[] {
  const rows = tests.map((test, index) => testRow(test, index, program, decorate));
  rows[tests.findIndex((test) => test.verdict !== "ok")]?.setAttribute("open", "");
  return rows;
}

export function resultBody(result: Result, context: Context): Child[] {
  const messages = result.verdict === "compile_error" ? "" : compilerOutput(result);
  return [
    excerpt("Warnings about the request", "compiler", context.warnings?.join("\n") ?? ""),
    excerpt("Cause", "stderr", result.error ?? ""),
    excerpt("The checker’s error output", "stderr", result.checker?.stderr ?? ""),
    excerpt("Compiler messages", "compiler", messages, context.decorate),
    ...(isGraded(result) ? tests : output)(result, context),
    ...returnedFiles(result),
  ];
}
