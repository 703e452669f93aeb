// Ties the toolbar and the three panels to the program that is open.
import { apiUrl } from "../shared/api";
import { fill, h } from "../shared/dom";
import { plural } from "../shared/format";
import { icon } from "../shared/icons";
import { currentKey } from "../shared/key";
import { type Program, toRequest } from "../shared/program";
import type { Language } from "../shared/types";
import { button, notice, toast } from "../shared/widgets";
import { offerCopy } from "./copy";
import { curlCommand } from "./curl";
import { loadDraft, rememberLanguage, saveDraft, starter } from "./drafts";
import { InputPanel } from "./input-panel";
import { LanguageMenu } from "./language-menu";
import { OutputPanel } from "./output-panel";
import { pack } from "./share";
import { SourcePanel } from "./source-panel";

/** Run turns into Stop, and the second half of a double click must not press that. */
const DOUBLE_CLICK_MS = 300;

/** Once the program differs from what a link held, a reload must not bring that back. */
function dropLink(): void {
  if (location.hash) history.replaceState(null, "", location.pathname);
}

export class Playground {
  readonly element: HTMLElement;
  private readonly menu: LanguageMenu;
  private readonly runButton = button("Run", () => this.runOrStop(), "play", "run primary");
  private readonly warning = h("div", { class: "warning" });
  private readonly panels = h("div", { class: "panels" });
  private program!: Program;
  private input!: InputPanel;
  private output!: OutputPanel;
  private saved = true;
  private startedAtMs = 0;

  constructor(languages: Language[], program: Program) {
    this.menu = new LanguageMenu(languages, (language) => this.switchTo(language));
    const toolbar = h("div", { class: "toolbar" }, this.menu.element, this.runButton,
      h("span", { class: "spacer" }),
      button("Share", () => void this.share(), "link", "tool"),
      button("Copy as curl", () => this.copyAsCurl(), "terminal", "tool"),
      button("Reset", () => this.reset(), "reset", "tool"));
    this.element = h("div", { class: "playground" }, toolbar, this.warning, this.panels);
    this.open(program);
    addEventListener("keydown", (event) => this.onKey(event), { capture: true });
  }

  /** Shows a program. It replaces the saved draft of its language only once it is edited. */
  open(program: Program): void {
    const { language } = program;
    if (this.panels.hasChildNodes()) this.output.close();
    const source = new SourcePanel(program, () => this.changed());
    this.program = program;
    this.input = new InputPanel(program, () => this.changed());
    this.input.element.addEventListener("tabchange", () => this.drawRunButton());
    this.output = new OutputPanel({
      goTo: (place) => source.goTo(place),
      mark: (marks) => source.editor.mark(marks),
    });
    this.menu.show(language);
    fill(this.panels, source.element, this.input.element, this.output.element);
    fill(this.warning, !language.available && notice("warn", `No worker runs ${language.name} now`,
      `The operator can add it with “cee images build ${language.id}”, or start a worker.`));
    this.drawRunButton();
  }

  private switchTo(language: Language): void {
    dropLink();
    rememberLanguage(language);
    this.open(loadDraft(language));
  }

  private changed(): void {
    if (location.hash) this.offerOldDraft();
    dropLink();
    rememberLanguage(this.program.language);
    const saved = saveDraft(this.program);
    if (this.saved && !saved) toast("This browser cannot save your work. Use Share to keep it.");
    this.saved = saved;
    this.drawRunButton();
  }

  private offerOldDraft(): void {
    const { language } = this.program;
    const old = loadDraft(language);
    if (JSON.stringify(old) === JSON.stringify(starter(language))) return;
    toast(`This replaces your earlier ${language.name} draft.`, () => this.replace(old));
  }

  private replace(program: Program): void {
    dropLink();
    this.open(program);
    this.changed();
  }

  private reset(): void {
    const old = this.program;
    this.replace(starter(old.language));
    toast("Back to the starter program.", () => this.replace(old));
  }

  private drawRunButton(): void {
    const { running } = this.output;
    const tests = this.input.selection().tests.length;
    const object = !running && tests ? ` ${plural(tests, "test")}` : "";
    const label = h("span", {}, running ? "Stop" : "Run", h("span", { class: "tests" }, object));
    if (this.runButton.textContent === label.textContent) return;
    this.runButton.className = `button run ${running ? "danger" : "primary"}`;
    fill(this.runButton, icon(running ? "stop" : "play"), label);
  }

  private onKey(event: KeyboardEvent): void {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    event.stopPropagation();
    if (!this.output.running && !document.querySelector("dialog")) this.runOrStop();
  }

  private runOrStop(): void {
    if (this.output.running) {
      if (performance.now() - this.startedAtMs > DOUBLE_CLICK_MS) this.output.stop();
      return;
    }
    this.startedAtMs = performance.now();
    // A copy, so that the result is held against the tests that ran, whatever is edited since.
    void this.output.run(structuredClone(this.input.selection())).then(() => this.drawRunButton());
    this.drawRunButton();
    this.output.element.scrollIntoView({ block: "nearest" });
  }

  private async share(): Promise<void> {
    const link = `${apiUrl("playground/")}#v1=${await pack(toRequest(this.program))}`;
    offerCopy("Share this program",
      "The link holds the files, the input and the tests. Nothing is stored on the server.",
      link, 4);
  }

  private copyAsCurl(): void {
    const needsKey = currentKey() !== "";
    const request = toRequest(this.input.selection());
    offerCopy("Copy as curl",
      `This runs the same job from a shell.${needsKey ? " Set CEE_API_KEY to your key." : ""}`,
      curlCommand(apiUrl("submit?wait=true"), request, needsKey), 12);
  }
}
