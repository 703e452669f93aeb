// A program as the pages hold it, and its conversions from and to the API's request.
import { preferText } from "./content";
import type { Content, Language, Test } from "./types";

export interface SourceFile {
  name: string;
  content: Content;
}

const INPUTS = ["input", "tests", "problem"] as const;

export interface Program {
  language: Language;
  files: [SourceFile, ...SourceFile[]];
  /** The main file's name, or "" to let the server find it. */
  entry: string;
  compileArgs: string[];
  /** Which of `stdin`, `tests` and `problem` a run uses. The others are kept for later. */
  runWith: (typeof INPUTS)[number];
  problem: string;
  stdin: Content;
  args: string[];
  tests: Test[];
  compare: string;
  tolerance: number | undefined;
  ignoreCase: boolean;
  stopOnFailure: boolean;
  outputFiles: string[];
  timeoutMs: number | undefined;
  cpuMs: number | undefined;
  memoryMb: number | undefined;
}

type Fields = Partial<Record<string, unknown>>;

export const fields = (value: unknown): Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value) ? value : {};
export const list = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const strings = (value: unknown) => list(value).filter((item) => typeof item === "string");

const text = (value: unknown) => (typeof value === "string" ? value : "");

function amount(value: unknown): number | undefined {
  const number = typeof value === "string" ? parseFloat(value) : value;
  return typeof number === "number" && number >= 0 ? number : undefined;
}

function content(value: unknown): Content | undefined {
  if (typeof value === "string") return value;
  const { base64, blob } = fields(value);
  if (typeof blob === "string") return { blob };
  return typeof base64 === "string" ? preferText({ base64 }) : undefined;
}

function test(value: unknown): Test {
  const given = fields(value);
  return {
    name: typeof given.name === "string" ? given.name : undefined,
    stdin: content(given.stdin),
    args: Array.isArray(given.args) ? strings(given.args) : undefined,
    expected_stdout: content(given.expected_stdout ?? given.expected_output),
  };
}

function findLanguage(name: unknown, languages: Language[]): Language {
  if (typeof name !== "string") throw new Error("It names no language.");
  const wanted = name.trim().toLowerCase();
  const found = languages.find((language) =>
    [language.id, ...language.aliases].some((known) => known.toLowerCase() === wanted));
  if (!found) throw new Error(`This server has no language “${name}”.`);
  return found;
}

/** Reads a request from a share link, a saved draft or a job. None of them is trusted. */
export function fromRequest(request: unknown, languages: Language[]): Program {
  const given = fields(request);
  const language = findLanguage(given.language, languages);
  const files = Object.entries(fields(given.files)).flatMap(([name, value]) =>
    value == null ? [] : { name, content: content(value) ?? "" });
  const code = content(given.code) ?? "";
  if (given.archive && code === "" && !files.length) {
    throw new Error("Its files came as an archive, which this page cannot open.");
  }
  const main = { name: text(given.entry) || language.filename, content: code };
  const others = files.filter((file) => file.name !== main.name);
  const [first = main, ...rest] = files;
  const hasMain = code !== "" || (given.code === "" && others.length === files.length);
  const isOneTest = content(given.expected_stdout ?? given.expected_output) !== undefined;
  const tests = (isOneTest ? [{ ...given, args: undefined }] : list(given.tests)).map(test);
  const problem = text(given.problem);
  return {
    language,
    files: hasMain ? [main, ...others] : [first, ...rest],
    entry: text(given.entry),
    compileArgs: strings(given.compile_args),
    runWith: INPUTS.find((name) => name === given.run_with)
      ?? (problem ? "problem" : tests.length ? "tests" : "input"),
    problem,
    stdin: content(given.stdin) ?? "",
    args: strings(given.args),
    tests,
    compare: text(given.compare) || "lines",
    ignoreCase: given.ignore_case === true,
    tolerance: amount(given.tolerance),
    stopOnFailure: given.stop_on_failure === true,
    outputFiles: strings(given.output_files),
    timeoutMs: amount(given.timeout_ms) || undefined,
    cpuMs: amount(given.cpu_time_ms) || undefined,
    memoryMb: amount(given.memory_mb) || undefined,
  };
}

const KEPT_FIELDS = ["language", "code", "files", "stdin", "args", "tests", "compare", "tolerance",
  "stop_on_failure", "output_files", "timeout_ms", "memory_mb", "live", "entry", "compile_args",
  "cpu_time_ms", "ignore_case", "problem", "run_with", "expected_stdout", "expected_output",
  "terminal"];
const KEPT_TEST_FIELDS = ["name", "stdin", "args", "expected_stdout", "expected_output"];

/** The names of the request's fields that a Program cannot hold, and so would run without. */
export function lostFields(request: unknown): string[] {
  const others = (value: unknown, kept: string[]) => Object.entries(fields(value))
    .flatMap(([name, given]) => (given === null || kept.includes(name) ? [] : name));
  const ofTests = list(fields(request).tests).flatMap((item) => others(item, KEPT_TEST_FIELDS));
  return [...others(request, KEPT_FIELDS), ...new Set(ofTests.map((name) => `tests[].${name}`))];
}

const unlessEmpty = <T>(items: T[]) => (items.length ? items : undefined);

/** The fields that say what is run. Whatever is at its default is left out of the JSON. */
function sourceFields({ files, entry, language, compileArgs }: Program): Fields {
  const main = entry ? undefined : files.find((file) => file.name === language.filename);
  const others = files.filter((file) => file !== main);
  const entries = others.map((file) => [file.name, file.content] as const);
  return {
    language: language.id,
    code: main?.content,
    files: others.length ? Object.fromEntries(entries) : undefined,
    entry: entry || undefined,
    compile_args: unlessEmpty(compileArgs),
  };
}

const runFields = (program: Program): Fields => ({
  args: unlessEmpty(program.args),
  output_files: unlessEmpty(program.outputFiles),
  timeout_ms: program.timeoutMs,
  cpu_time_ms: program.cpuMs,
  memory_mb: program.memoryMb,
});

const testFields = (program: Program): Fields => ({
  tests: unlessEmpty(program.tests),
  compare: program.compare === "lines" ? undefined : program.compare,
  tolerance: program.compare === "float" ? program.tolerance : undefined,
  ignore_case: program.ignoreCase || undefined,
  stop_on_failure: program.stopOnFailure || undefined,
});

export const runsTests = (program: Program) =>
  program.runWith === "tests" && program.tests.length > 0;

/** What the server is sent. */
export function toRequest(program: Program): Fields {
  const source = sourceFields(program);
  if (program.runWith === "problem") return { ...source, problem: program.problem };
  const given = runsTests(program) ? testFields(program) : { stdin: program.stdin || undefined };
  return { ...source, ...given, ...runFields(program) };
}

/** All of the program, for a draft or a link. `fromRequest` reads it. */
export const toSaved = (program: Program): Fields => ({
  ...sourceFields(program),
  stdin: program.stdin || undefined,
  ...testFields(program),
  ...runFields(program),
  problem: program.problem || undefined,
  run_with: program.runWith,
});
