// What is wrong with a program, in the words that the page has on its controls.
import type { Program } from "../shared/program";

export const LABELS = {
  timeout_ms: "Time limit",
  cpu_time_ms: "CPU limit",
  memory_mb: "Memory",
  compile_args: "Compiler arguments",
  entry: "Main file",
  output_files: "Files to return",
  args: "Arguments",
  stdin: "Standard input",
  expected_stdout: "Expected output",
  tolerance: "Tolerance",
  ignore_case: "Ignore letter case",
  stop_on_failure: "Stop at the first failed test",
};

// What is in quotes is the user's own text.
const API_WORDS = new RegExp(String.raw`"[^"]*"|tests\[(\d+)\]\.| \((?:[A-Z_]{6,}|\w+_\w+)\)`
  + String.raw`|(?<![\w./])(${Object.keys(LABELS).join("|")})(?:\[\d+\])?(?![\w/]|\.\w)`, "g");

/** Rewords a message of the server's about `program`. */
export function inPageWords(message: string, program: Program): string {
  return message.replace(API_WORDS, (all, test?: string, field?: keyof typeof LABELS) => {
    if (test) return `Test ${Number(test) + 1}: `;
    // In a terminal, the time limit is sent as a limit on CPU time.
    if (field === "cpu_time_ms" && !program.cpuMs) return `“${LABELS.timeout_ms}”`;
    if (field) return `“${LABELS[field]}”`;
    return all.startsWith('"') ? all : "";
  });
}

/** What keeps the program from being sent at all, if anything. */
export function faultOf(program: Program): string | undefined {
  if (program.files.every(({ content }) => content === "")) return "The program is empty.";
  if (program.runWith === "problem") {
    return program.problem ? undefined : "Choose a problem to submit to, or open “Input”.";
  }
  const limits = [
    [LABELS.timeout_ms, program.timeoutMs], [LABELS.cpu_time_ms, program.cpuMs],
    [LABELS.memory_mb, program.memoryMb],
  ] as const;
  const [label] = limits.find(([, value = 0]) => value < 0 || !Number.isSafeInteger(value)) ?? [];
  return label && `“${label}”, under “Options”, must be a whole number above 0.`;
}
