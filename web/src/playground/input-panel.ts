// What the program is given: stdin and arguments, test cases, or a stored problem; and its options.
import { type Child, fill, findByKey, h } from "../shared/dom";
import { type Program, runsTests } from "../shared/program";
import type { Test } from "../shared/types";
import { button, type Choices, field, iconButton, switcher } from "../shared/widgets";
import { contentBox, wordsBox } from "./boxes";
import type { Draft } from "./draft";
import { options } from "./options";
import { problemPicker, testCountOf } from "./problem-picker";
import { LABELS } from "./wording";

type Tab = Program["runWith"] | "options";

const fileNames = (program: Program) => JSON.stringify(program.files.map((file) => file.name));

export class InputPanel {
  readonly element = h("section", { class: "card input", "aria-label": "Input" });
  private showsOptions = false;
  private drawnNames = "";

  constructor(private readonly draft: Draft) {
    // These bubble up from the controls, after their own listeners have stored the value.
    for (const type of ["input", "change"]) {
      this.element.addEventListener(type,
        ({ target }) => draft.commit((target as HTMLElement).dataset.key));
    }
    this.draw();
  }

  /** After a change of the draft. The options name the files, which are changed elsewhere. */
  update(replaced: boolean): void {
    const hasOtherFiles = this.showsOptions && this.drawnNames !== fileNames(this.draft.program);
    if (replaced || hasOtherFiles) this.draw();
  }

  /** How many a run will have, as far as is known. */
  testCount(): number {
    const { program } = this.draft;
    if (program.runWith === "problem") return testCountOf(program.problem);
    return runsTests(program) ? program.tests.length : 0;
  }

  chooseReturnedFiles(): void {
    this.choose("options");
    findByKey(this.element, LABELS.output_files)?.focus();
  }

  private choose(tab: Tab): void {
    this.showsOptions = tab === "options";
    if (tab !== "options" && tab !== this.draft.program.runWith) {
      this.draft.program.runWith = tab;
      this.draft.commitChoice();
    }
    this.draw();
  }

  private draw(): void {
    const { program } = this.draft;
    const tab = this.showsOptions ? "options" : program.runWith;
    const total = program.tests.length;
    const tabs: Choices = [
      ["input", "Input"], ["tests", total ? `Tests (${total})` : "Tests"], ["problem", "Problem"],
      ["options", "Options"],
    ];
    const body = {
      input: () => this.input(),
      tests: () => this.tests(),
      problem: () => [problemPicker(program)],
      options: () => options(program),
    }[tab]();
    this.drawnNames = fileNames(program);
    fill(this.element,
      h("div", { class: "card-head" },
        switcher("Kind of input", tabs, tab, (chosen) => this.choose(chosen as Tab)),
        tab === "tests" && button("Add test", () => this.addTest(), "plus", "quiet tool")),
      h("div", { class: `input-body ${tab}-tab`, "data-key": tab, "data-scrolls": true }, ...body));
  }

  private argumentsBox(): HTMLElement {
    const { program } = this.draft;
    return wordsBox(program.args, '--name "two words"', (words) => (program.args = words));
  }

  private input(): Child[] {
    const { program } = this.draft;
    return [
      field(LABELS.stdin,
        contentBox(program.stdin, "Empty, to answer as it runs", (text) => (program.stdin = text))),
      field(LABELS.args, this.argumentsBox()),
    ];
  }

  private addTest(): void {
    this.draft.program.tests.push({ stdin: "", expected_stdout: "" });
    this.draft.commit();
    this.draw();
    this.element.querySelector<HTMLElement>(".case:last-child textarea")?.focus();
  }

  private removeTest(index: number): void {
    this.draft.apply(`Deleted test ${index + 1}.`, (program) => {
      program.tests.splice(index, 1);
      return program;
    });
    const left = this.draft.program.tests.length;
    findByKey(this.element, left ? `Delete Test ${Math.min(index + 1, left)}` : "Add test")
      ?.focus({ preventScroll: true });
  }

  private tests(): Child[] {
    const { tests, args } = this.draft.program;
    if (!tests.length) {
      return [h("p", { class: "muted" }, "No tests yet. Each test runs the program on its own " +
        "input, and compares what it prints with what you expect.")];
    }
    return [
      args.length > 0 && field("Arguments of every test", this.argumentsBox(),
        "The same as under “Input”."),
      ...tests.map((test, index) => this.testCase(test, index)),
    ];
  }

  private testCase(test: Test, index: number): HTMLElement {
    const label = `Test ${index + 1}`;
    const own = (title: string, control: HTMLElement) => {
      control.dataset.key = `${title} of ${label}`;
      return field(title, control);
    };
    const name: HTMLInputElement = h("input", {
      value: test.name, placeholder: label, "aria-label": `Name of ${label}`, "data-key": label,
      oninput: () => (test.name = name.value || undefined),
    });
    const unchecked = test.expected_stdout === undefined ? "Not checked" : "";
    return h("div", { class: "case", role: "group", "aria-label": label },
      h("div", { class: "case-head" }, name,
        iconButton(`Delete ${label}`, () => this.removeTest(index), "trash")),
      own("Input", contentBox(test.stdin ?? "", "", (text) => (test.stdin = text))),
      own(LABELS.expected_stdout,
        contentBox(test.expected_stdout ?? "", unchecked, (text) => (test.expected_stdout = text))),
      test.args && own("Its own arguments", wordsBox(test.args, "", (args) => (test.args = args))));
  }
}
