// Verdicts in plain words.
import { h } from "./dom";
import { nanoseconds, plural, size } from "./format";
import { icon, type IconName } from "./icons";
import type { Result, Run, Status, TestResult, Verdict } from "./types";

type State = Verdict | Status | "skipped" | "compiling" | "waiting";

const STATES: Record<State, [label: string, tone: string, glyph: IconName]> = {
  ok: ["OK", "good", "check"],
  wrong_answer: ["Wrong answer", "bad", "cross"],
  runtime_error: ["Runtime error", "bad", "cross"],
  compile_error: ["Compile error", "bad", "cross"],
  timeout: ["Timed out", "warn", "clock"],
  oom: ["Out of memory", "warn", "alert"],
  output_limit: ["Too much output", "warn", "alert"],
  cancelled: ["Cancelled", "plain", "dash"],
  internal_error: ["Engine error", "bad", "alert"],
  checker_error: ["Checker error", "bad", "alert"],
  skipped: ["Skipped", "plain", "dash"],
  queued: ["Queued", "plain", "clock"],
  compiling: ["Compiling", "busy", "play"],
  running: ["Running", "busy", "play"],
  waiting: ["Waiting for input", "warn", "terminal"],
  completed: ["Completed", "plain", "check"],
  failed: ["Failed", "bad", "cross"],
};

const SIGNALS: Partial<Record<string, string>> = {
  SIGSEGV: "touched memory that it does not own, or overflowed its stack",
  SIGABRT: "aborted, as after a failed assertion or an uncaught exception",
  SIGFPE: "hit an arithmetic fault, such as a division by zero",
  SIGILL: "reached an illegal instruction",
};

const TIME_LIMITS: Partial<Record<NonNullable<Run["limit"]>, string>> = {
  cpu: "The program used up its CPU time. Look for an endless loop or a slow step.",
  job: "The job’s tests together used up the server’s time for one job, so this one was cut short.",
};

export const stateLabel = (state: State) => STATES[state][0];

export function badge(state: State): HTMLElement {
  const [label, tone, glyph] = STATES[state];
  return h("span", { class: `badge ${tone}` }, icon(glyph), label);
}

export function explainRun(run: Run & Pick<TestResult, "verdict" | "difference">): string {
  switch (run.verdict) {
    case "ok":
      return "The program finished normally.";
    case "runtime_error":
      return run.signal
        ? `The program ${SIGNALS[run.signal] ?? "was ended by a signal"} (${run.signal}).`
        : `The program exited with code ${run.exit_code}.`;
    case "compile_error":
      return "The program did not compile, so it did not run.";
    case "wrong_answer":
      return run.difference
        ? `At line ${run.difference.line}, ${run.difference.message}.`
        : "The output is not as expected.";
    case "timeout":
      return TIME_LIMITS[run.limit ?? "wall"]
        ?? "The program reached its time limit. Look for an endless loop or a slow step.";
    case "oom":
      return "The program needed more memory than its limit allows.";
    case "output_limit":
      return "The program printed more than its limit allows.";
    case "cancelled":
      return "The job was stopped before it ended.";
    case "internal_error":
      return "The engine failed, not the program. Run it again, or tell the server’s operator.";
    case "checker_error":
      return "The checker failed, not the program. Tell the problem’s author.";
    case "skipped":
      return "This test did not run.";
  }
}

export const isGraded = (result: Result) =>
  result.verdict !== "compile_error" && !!result.tests?.length;

function figures(result: Result): HTMLElement {
  const runs = isGraded(result) ? result.tests ?? [] : [result];
  const most = (pick: (run: Run) => number | undefined) =>
    Math.max(...runs.map((run) => pick(run) ?? 0));
  const rows: [string, number, (value: number) => string][] = [
    [runs.length > 1 ? "Slowest" : "Time", most((run) => run.time_used), nanoseconds],
    ["CPU", most((run) => run.cpu_time_used), nanoseconds],
    ["Memory", most((run) => run.memory_used_bytes), size],
    ["Compile", result.compile?.time_used ?? 0, nanoseconds],
  ];
  return h("dl", { class: "figures" }, ...rows.map(([name, value, format]) =>
    value > 0 && h("div", {}, h("dt", {}, name), h("dd", {}, format(value)))));
}

export function summary(result: Result): HTMLElement {
  const score = result.score === undefined ? "" : ` Score: ${result.score}.`;
  const text = isGraded(result) && result.verdict !== "checker_error"
    ? `${result.passed ?? 0} of ${plural(result.total ?? 0, "test")} passed.${score}`
    : explainRun(result);
  return h("div", { class: "summary" }, h("p", {}, badge(result.verdict), " ", text),
    figures(result));
}
