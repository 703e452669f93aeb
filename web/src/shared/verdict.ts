// Verdicts in plain words.
import { h } from "./dom";
import { duration, mebibytes, nanoseconds, plural, score, size } from "./format";
import { icon, type IconName } from "./icons";
import type { Result, Run, Status, TestResult, Verdict } from "./types";

/** What the playground knows of a job that has no result yet. */
export type Phase =
  "sending" | "silent" | "queued" | "compiling" | "running" | "waiting" | "stopping";
type State = Verdict | Status | "skipped" | Phase;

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
  sending: ["Connecting", "plain", "clock"],
  silent: ["No answer", "warn", "alert"],
  stopping: ["Stopping", "plain", "stop"],
  queued: ["Queued", "plain", "clock"],
  compiling: ["Compiling", "busy", "play"],
  running: ["Running", "busy", "play"],
  waiting: ["Waiting for input", "warn", "terminal"],
  completed: ["Ran to its end", "plain", "check"],
  failed: ["Cut short", "bad", "cross"],
};

const SIGNALS: Partial<Record<string, string>> = {
  SIGSEGV: "touched memory that it does not own, or overflowed its stack",
  SIGABRT: "aborted, as after a failed assertion or an uncaught exception",
  SIGFPE: "hit an arithmetic fault, such as a division by zero",
  SIGILL: "reached an illegal instruction",
};

export const stateLabel = (state: State) => STATES[state][0];

export function badge(state: State, label = stateLabel(state)): HTMLElement {
  const [, tone, glyph] = STATES[state];
  return h("span", { class: `badge ${tone}` }, icon(glyph), label);
}

const amount = (value: number | undefined, format: (value: number) => string) =>
  (value ? ` of ${format(value)}` : "");

function explainTimeout({ limit, limits }: Run): string {
  if (limit === "job") {
    return "The job’s tests together used up the server’s time for one job, so one was cut short.";
  }
  const passed = limit === "cpu"
    ? `used up its CPU time${amount(limits?.cpu_time_ms, duration)}`
    : `reached its time limit${amount(limits?.timeout_ms, duration)}`;
  return `The program ${passed}. Look for an endless loop or a slow step.`;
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
      return explainTimeout(run);
    case "oom":
      return `The program needed more memory than its limit${
        amount(run.limits?.memory_mb, mebibytes)}.`;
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

function tally(result: Result): string {
  const { verdict, passed = 0, total, cases } = result;
  if (!total || verdict === "compile_error") return "";
  const points = result.score === undefined ? "" : ` Score: ${score(result.score)}.`;
  return `${passed} of ${plural(total, cases ? "unit test" : "test")} passed.${points} `;
}

export function summary(result: Result): HTMLElement {
  const counted = tally(result);
  const speaksForItself = counted !== "" && ["ok", "wrong_answer"].includes(result.verdict);
  return h("div", { class: "summary" },
    h("p", {}, badge(result.verdict), " ", counted, !speaksForItself && explainRun(result)),
    figures(result));
}
