// What the program is given: stdin and arguments, or test cases; and its limits.
import { describeBinary } from "../shared/content";
import { type Child, fill, h } from "../shared/dom";
import type { Program } from "../shared/program";
import type { Content, Test } from "../shared/types";
import { button, type Choices, field, iconButton, select, switcher } from "../shared/widgets";
import { joinWords, splitWords } from "../shared/words";

const COMPARISONS: Choices = [
  ["lines", "Line by line"],
  ["tokens", "Word by word"],
  ["float", "Within a tolerance"],
  ["exact", "Byte for byte"],
];

function contentBox(value: Content, placeholder: string, set: (text: string) => void) {
  const box: HTMLTextAreaElement = h("textarea", {
    rows: 2, spellcheck: "false", wrap: "off", placeholder, oninput: () => set(box.value),
  });
  if (typeof value === "string") box.value = value;
  else box.placeholder = `${describeBinary(value)}; typing replaces it`;
  return box;
}

function wordsBox(words: string[], placeholder: string, set: (words: string[]) => void) {
  const box: HTMLInputElement = h("input", {
    class: "mono", value: joinWords(words), spellcheck: "false", autocapitalize: "off", placeholder,
    oninput: () => set(splitWords(box.value)),
  });
  return box;
}

function numberBox(value: number | undefined, usual: number, set: (value?: number) => void) {
  const box: HTMLInputElement = h("input", {
    type: "number", min: 0, step: "any", value, placeholder: usual,
    oninput: () => set(box.value ? box.valueAsNumber : undefined),
  });
  return box;
}

export class InputPanel {
  readonly element = h("section", { class: "card input", "aria-label": "Input" });
  private testsChosen: boolean;

  constructor(private readonly program: Program, private readonly changed: () => void) {
    this.testsChosen = program.tests.length > 0;
    // These bubble up from the controls, after their own listeners have stored the value.
    this.element.addEventListener("input", changed);
    this.element.addEventListener("change", changed);
    this.show(this.testsChosen ? "tests" : "input");
  }

  /** The program as it is to run: with its stdin or with its tests, whichever was shown last. */
  selection(): Program {
    const { program } = this;
    return this.testsChosen && program.tests.length
      ? { ...program, stdin: "" }
      : { ...program, tests: [], compare: "lines", stopOnFailure: false };
  }

  private show(tab: string): void {
    if (tab !== "options") this.testsChosen = tab === "tests";
    const total = this.program.tests.length;
    const tabs: Choices = [
      ["input", "Input"], ["tests", total ? `Tests (${total})` : "Tests"], ["options", "Options"],
    ];
    const body = tab === "input" ? this.input() : tab === "tests" ? this.tests() : this.options();
    const choose = (chosen: string) => {
      this.show(chosen);
      this.element.dispatchEvent(new Event("tabchange"));
    };
    fill(this.element,
      h("div", { class: "card-head" }, switcher("Kind of input", tabs, tab, choose),
        tab === "tests" && button("Add test", () => this.addTest(), "plus", "quiet tool")),
      h("div", { class: `input-body ${tab}-tab` }, ...body));
  }

  private input(): Child[] {
    const { program } = this;
    return [
      field("Standard input",
        contentBox(program.stdin, "Empty, to answer as it runs", (text) => (program.stdin = text))),
      field("Arguments",
        wordsBox(program.args, '--name "two words"', (words) => (program.args = words))),
    ];
  }

  private addTest(): void {
    this.program.tests.push({ stdin: "", expected_stdout: "" });
    this.show("tests");
    this.element.querySelector<HTMLElement>(".case:last-child textarea")?.focus();
    this.changed();
  }

  private tests(): Child[] {
    const { tests } = this.program;
    if (tests.length) return tests.map((test, index) => this.testCase(test, index));
    return [h("p", { class: "muted" }, "No tests yet. Each test runs the program on its own " +
      "input, and compares what it prints with what you expect.")];
  }

  private testCase(test: Test, index: number): HTMLElement {
    const label = `Test ${index + 1}`;
    const name: HTMLInputElement = h("input", {
      value: test.name, placeholder: label, "aria-label": `Name of ${label}`,
      oninput: () => (test.name = name.value || undefined),
    });
    const remove = () => {
      this.program.tests.splice(index, 1);
      this.show("tests");
      this.changed();
    };
    const unchecked = test.expected_stdout === undefined ? "Not checked" : "";
    return h("div", { class: "case", role: "group", "aria-label": label },
      h("div", { class: "case-head" }, name, iconButton(`Delete ${label}`, remove, "trash")),
      field("Input", contentBox(test.stdin ?? "", "", (text) => (test.stdin = text))),
      field("Expected output",
        contentBox(test.expected_stdout ?? "", unchecked, (text) => (test.expected_stdout = text))),
      test.args && field("Arguments", wordsBox(test.args, "", (words) => (test.args = words))));
  }

  private options(): Child[] {
    const { program } = this;
    const { language } = program;
    const tolerance = numberBox(program.tolerance, 1e-6, (value) => (program.tolerance = value));
    const setCompare = (compare: string) => {
      program.compare = compare;
      tolerance.disabled = compare !== "float";
    };
    setCompare(program.compare);
    const stop: HTMLInputElement = h("input", {
      type: "checkbox", checked: program.stopOnFailure,
      onchange: () => (program.stopOnFailure = stop.checked),
    });
    return [
      field(`Time limit (ms, up to ${language.max_timeout_ms})`,
        numberBox(program.timeoutMs, language.timeout_ms, (value) => (program.timeoutMs = value))),
      field(`Memory (MiB, up to ${language.max_memory_mb})`,
        numberBox(program.memoryMb, language.memory_mb, (value) => (program.memoryMb = value))),
      field("Tests compare", select(COMPARISONS, program.compare, setCompare)),
      field("Tolerance", tolerance),
      field("Files to return",
        wordsBox(program.outputFiles, "*.png out/*", (words) => (program.outputFiles = words))),
      h("label", { class: "check" }, stop, "Stop at the first failed test"),
    ];
  }
}
