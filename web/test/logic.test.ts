import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { findFamilies, likeliest } from "../src/playground/language-search";
import { findPlaces } from "../src/playground/places";
import { pack, unpack } from "../src/playground/share";
import { asPlainOutput, cssColour, EscapeReader, withoutEscapes } from "../src/shared/escapes";
import { duration, size, visibleName, visibleText } from "../src/shared/format";
import { fromRequest, lostFields, toRequest, toSaved } from "../src/shared/program";
import type { Language, TestResult } from "../src/shared/types";
import { explainRun } from "../src/shared/verdict";
import { joinWords, quote, splitWords } from "../src/shared/words";

const python: Language = {
  id: "python", name: "Python", family: "Python", version: "3", aliases: ["py"],
  extensions: [".py"], filename: "solution.py", timeout_ms: 5000, memory_mb: 128,
  max_timeout_ms: 60000, max_memory_mb: 2048, available: true,
};
const roundTrip = (request: unknown): unknown =>
  JSON.parse(JSON.stringify(toRequest(fromRequest(request, [python]))));

function randomWords(seed: number): string[] {
  const alphabet = ["a", " ", "'", '"', "\\", "$", "*", "\t", "é", "😀", "`", ";"];
  let state = seed;
  const below = (n: number) => (state = (state * 48271) % 2147483647) % n;
  const word = () => Array.from({ length: below(6) }, () => alphabet[below(12)]).join("");
  return Array.from({ length: below(5) }, word);
}

void test("words survive being joined and split, here and in a shell", () => {
  const all = Array.from({ length: 500 }, (_, seed) => randomWords(seed + 1));
  for (const words of all) assert.deepEqual(splitWords(joinWords(words)), words);
  const printed = execFileSync("sh", ["-c", `printf '%s\\n' ${all.flat().map(quote).join(" ")}`]);
  assert.equal(printed.toString(), all.flat().join("\n") + "\n");
});

void test("arguments are split as a shell splits them", () => {
  assert.deepEqual(splitWords(String.raw` a "b \"c" 'd\' e\ f "" $x "open`),
    ["a", 'b "c', "d\\", "e f", "", "$x", "open"]);
});

void test("each toolchain's way to name a place is found", () => {
  const cases: [string, string, number, number][] = [
    ["./solution.c:3:14: error: expected ';'", "solution.c", 3, 14],
    ['  File "/app/lib/util.py", line 12, in f', "lib/util.py", 12, 0],
    ["    at Object.<anonymous> (/app/solution.js:2:7)", "solution.js", 2, 7],
    ["    at file:///app/solution.ts:4:1", "solution.ts", 4, 1],
    ["\tat Solution.main(Solution.java:5)", "Solution.java", 5, 0],
    [" --> solution.rs:2:5", "solution.rs", 2, 5],
    ["solution.sh: line 7: x: command not found", "solution.sh", 7, 0],
    ["Died at solution.pl line 9.", "solution.pl", 9, 0],
    ["Parse error in /app/solution.php on line 3", "solution.php", 3, 0],
    ["#0 /app/solution.php(8): f()", "solution.php", 8, 0],
    ["solution.hs:(4,1)-(5,9): warning", "solution.hs", 4, 1],
    ["a+(1).c:2: error", "a+(1).c", 2, 0],
  ];
  const files = cases.map(([, file]) => file);
  for (const [text, ...place] of cases) {
    assert.deepEqual(findPlaces(text, files).map((p) => [p.file, p.line, p.column]), [place]);
  }
  assert.deepEqual(findPlaces("/usr/lib/util.py:3 mysolution.c:4 solutionxc:5", files), []);
});

void test("a request keeps every field through the playground", () => {
  const request: unknown = JSON.parse(`{
    "language": "python", "code": "x", "files": {"__proto__": "y", "b": {"base64": "/w=="}},
    "stdin": {"base64": "/wA="}, "args": ["a b"], "compare": "float", "tolerance": 0,
    "tests": [{"name": "t", "stdin": "1", "args": [], "expected_stdout": ""}, {}],
    "stop_on_failure": true, "output_files": ["*.png"], "timeout_ms": 9, "memory_mb": 32,
    "cpu_time_ms": 5, "compile_args": ["-O"], "ignore_case": true, "problem": "p",
    "run_with": "input"}`);
  assert.deepEqual(JSON.parse(JSON.stringify(toSaved(fromRequest(request, [python])))), request);
});

void test("a run is sent only the input that was chosen", () => {
  const all = { language: "py", code: "x", stdin: "s", tests: [{}], problem: "p", memory_mb: 9 };
  const sent = (run_with?: string) => Object.keys(roundTrip({ ...all, run_with }) as object).join();
  assert.equal(sent("input"), "language,code,stdin,memory_mb");
  assert.equal(sent("tests"), "language,code,tests,memory_mb");
  assert.equal(sent(), "language,code,problem");
  assert.deepEqual(roundTrip({ language: "py", code: "x", entry: "a.py", stdin: { blob: "0" } }),
    { language: "python", files: { "a.py": "x" }, entry: "a.py", stdin: { blob: "0" } });
});

void test("loose and wrongly typed requests are read without harm", () => {
  assert.deepEqual(
    roundTrip({ language: "PY", code: "", files: { "solution.py": "x" }, timeout_ms: "20" }),
    { language: "python", code: "x", timeout_ms: 20 });
  assert.deepEqual(roundTrip({ language: "py", code: 1, files: [2], tests: [3], args: {} }),
    { language: "python", code: "", tests: [{}] });
  assert.throws(() => fromRequest({ language: "cobol" }, [python]), /no language “cobol”/);
  assert.throws(() => fromRequest({ language: "py", archive: "x" }, [python]), /an archive/);
  assert.throws(() => fromRequest(null, [python]), /names no language/);
});

void test("a share link holds any text, and a bad one is explained", async () => {
  const request = { code: "é😀\0\r\n".repeat(1000) };
  const packed = await pack(request);
  assert.match(packed, /^[\w-]+$/);
  assert.deepEqual(await unpack(packed), request);
  await assert.rejects(unpack(packed.slice(0, -8)), /cut short/);
  await assert.rejects(unpack(await pack({ code: " ".repeat(17 << 20) })), /more than 16 MiB/);
});

void test("figures and control characters read plainly", () => {
  assert.deepEqual([0.42, 12.6, 999.7, 9e4].map(duration), ["0.4 ms", "13 ms", "1 s", "1.5 min"]);
  assert.deepEqual([12, 1536, 5 << 20].map(size), ["12 B", "1.5 KiB", "5 MiB"]);
  assert.equal(visibleText("\x1b[31m\0\té\n"), "\\x1b[31m\\x00\té\n");
  assert.equal(visibleName("a\n\u202egnp.sh"), "a\\x0a\\u202egnp.sh");
});

const run: TestResult = {
  verdict: "ok", stdout: "", stderr: "", exit_code: 0, time_used: 1, memory_used_bytes: 1,
  output_truncated: false,
};

void test("a run's explanation names the limit that it passed", () => {
  assert.match(explainRun({ ...run, verdict: "timeout" }), /its time limit/);
  assert.match(explainRun({ ...run, verdict: "timeout", limit: "wall" }), /its time limit/);
  assert.match(explainRun({ ...run, verdict: "timeout", limit: "cpu" }), /CPU time/);
  assert.match(explainRun({ ...run, verdict: "timeout", limit: "job" }), /tests together/);
  assert.match(explainRun({ ...run, verdict: "output_limit", limit: "output" }), /printed more/);
});

void test("the fields that the playground would drop are named", () => {
  assert.deepEqual(lostFields({ language: "py", code: "1", env: null, tests: [{ args: [] }] }), []);
  assert.deepEqual(lostFields({ stack_mb: 1, tests: [{ files: {} }, { files: {} }] }),
    ["stack_mb", "tests[].files"]);
});

void test("the menu groups languages by family, and finds them by the start of any name", () => {
  const language = (id: string, name: string, family: string, available = true): Language =>
    ({ ...python, id, name, family, available, aliases: [], extensions: [] });
  const all = [
    python, language("ada", "Ada", "Ada", false), language("bash", "Bash", "Bash"),
    language("csharp", "C# (.NET)", "C#", false), language("csharp-mono", "C# (Mono)", "C#"),
    language("objective-c", "Objective-C", "Objective-C"), language("c", "C", "C", false),
    language("python3.14", "Python 3.14 (NumPy)", "Python"),
  ];
  const shown = (query: string) => findFamilies(all, query).flatMap((family) => family.languages);
  const ids = (query: string) => shown(query).map(({ id }) => id).join(" ");
  assert.equal(ids(" "), "bash csharp csharp-mono objective-c python python3.14 ada c");
  assert.deepEqual(["NUM", "py 3.14", ".py", "net", "ash", "(*"].map(ids),
    ["python3.14", "python3.14", "python", "csharp", "", ""]);
  assert.deepEqual(["c", "C#", "py", "zzz"].map((query) => likeliest(shown(query), query)?.id),
    ["c", "csharp-mono", "python", undefined]);
});

void test("a line is written over, however the output is cut into pieces", () => {
  const cases = [
    ["10%\r20%\r100%\ndone\r\n", "100%\ndone\n"],
    ["kept\r", "kept"],
    ["a\n\x1b[31mb\x1b[0mc\r\x1b[Kd\r\r\n", "a\nd\n"],
    ["\x1b[?25lold\x1b[2K\x1b[?25h", ""],
    ["\x1b[01mbold\x1b[K\x1b[m.", "bold."],
    ["\x1b]0;title\x07\x1b[2A", "\x1b]0;title\x07\x1b[2A"],
  ] as const;
  for (const [output, shown] of cases) {
    assert.equal(withoutEscapes(output), shown);
    for (let cut = 0; cut < output.length; cut++) {
      const reader = new EscapeReader();
      let text = "";
      for (const { erased, stretches } of
        [reader.read(output.slice(0, cut), true), reader.read(output.slice(cut))]) {
        if (erased) text = text.slice(0, text.lastIndexOf("\n") + 1);
        text += stretches.map((stretch) => stretch.text).join("");
      }
      assert.equal(text, shown, `cut at ${cut}`);
    }
  }
});

void test("colours last until they are reset", () => {
  const output = "\x1b[91ma\x1b[1mb\x1b[38;5;208mc\x1b[38;5;244md\x1b[38;2;1;2;3me\x1b[0mf";
  const colours = new EscapeReader().read(output).stretches
    .map(({ look }) => look && cssColour(look.fg, look.fg_truecolor));
  assert.deepEqual(colours, ["var(--bad)", "var(--bad)", "rgb(255, 135, 0)", "rgb(128, 128, 128)",
    "rgb(1, 2, 3)", undefined]);
});

void test("a terminal's output is plain unless it draws on the screen", () => {
  assert.equal(asPlainOutput("? a😀b\b \b\b \bl\r\n\x1b[1mHi\r\n"), "? al\r\n\x1b[1mHi\r\n");
  assert.equal(asPlainOutput("\x1b[H\x1b[2Jboard"), undefined);
});
