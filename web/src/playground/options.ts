// The input panel's tab of limits and other options.
import type { Child } from "../shared/dom";
import { visibleName } from "../shared/format";
import type { Program } from "../shared/program";
import { DEFAULT_TOLERANCE } from "../shared/same-output";
import { type Choices, field, select } from "../shared/widgets";
import { checkBox, numberBox, wordsBox } from "./boxes";
import { LABELS } from "./wording";

const COMPARISONS: Choices = [
  ["lines", "Line by line"],
  ["tokens", "Word by word"],
  ["float", "Within a tolerance"],
  ["exact", "Byte for byte"],
  ["kattis", "As Kattis does"],
];

function limits(program: Program): Child[] {
  const { language } = program;
  return [
    field(`${LABELS.timeout_ms} (ms, up to ${language.max_timeout_ms})`,
      numberBox(program.timeoutMs, language.timeout_ms, (value) => (program.timeoutMs = value))),
    field(`${LABELS.cpu_time_ms} (ms)`,
      numberBox(program.cpuMs, "None", (value) => (program.cpuMs = value))),
    field(`${LABELS.memory_mb} (MiB, up to ${language.max_memory_mb})`,
      numberBox(program.memoryMb, language.memory_mb, (value) => (program.memoryMb = value))),
    field(LABELS.output_files,
      wordsBox(program.outputFiles, "*.png out/*", (words) => (program.outputFiles = words))),
  ];
}

function build(program: Program): Child[] {
  const names = new Set([program.entry, ...program.files.map((file) => file.name)]);
  names.delete("");
  const files: Choices = [...names].map((name) => [name, visibleName(name)]);
  return [
    field(LABELS.compile_args,
      wordsBox(program.compileArgs, "None", (words) => (program.compileArgs = words))),
    field(LABELS.entry, select([["", "Found by its name"], ...files], program.entry,
      (name) => (program.entry = name))),
  ];
}

function grading(program: Program): Child[] {
  const tolerance =
    numberBox(program.tolerance, DEFAULT_TOLERANCE, (value) => (program.tolerance = value));
  const setCompare = (compare: string) => {
    program.compare = compare;
    tolerance.disabled = compare !== "float";
  };
  setCompare(program.compare);
  return [
    field("Tests compare", select(COMPARISONS, program.compare, setCompare)),
    field(LABELS.tolerance, tolerance),
    checkBox(LABELS.ignore_case, program.ignoreCase, (on) => (program.ignoreCase = on)),
    checkBox(LABELS.stop_on_failure, program.stopOnFailure, (on) => (program.stopOnFailure = on)),
  ];
}

export const options = (program: Program) =>
  [...limits(program), ...build(program), ...grading(program)];
