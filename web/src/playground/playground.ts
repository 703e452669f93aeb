// The toolbar, and the choice of which draft is on show.
import { apiUrl } from "../shared/api";
import { fill, h, ignoreRestOfDoubleClick } from "../shared/dom";
import { plural } from "../shared/format";
import { icon } from "../shared/icons";
import { currentKey } from "../shared/key";
import { type Program, runsTests, toRequest, toSaved } from "../shared/program";
import type { Language } from "../shared/types";
import { button, iconButton, notice, setUsable } from "../shared/widgets";
import { offerCopy } from "./copy";
import { curlCommand } from "./curl";
import {
  linkDraftName, noteEditedLink, ownDraftName, rememberLanguage, starter,
} from "./draft-names";
import { acceptDrops } from "./drop";
import { LanguageMenu } from "./language-menu";
import { pack } from "./share";
import { Workspace } from "./workspace";

/** Where Ctrl+Z and Ctrl+Y mean something else. */
const OWN_KEYS = ".terminal-view, .language-menu, .cm-panels";

export class Playground {
  readonly element: HTMLElement;
  private readonly menu: LanguageMenu;
  private readonly runButton = button("Run", () => this.runOrStop(), "play", "run primary");
  private readonly undoButton =
    iconButton("Undo the last change", () => this.shown.draft.undo(), "undo");
  private readonly redoButton = iconButton("Redo", () => this.shown.draft.redo(), "redo");
  private readonly warning = h("div", { class: "warning" });
  private readonly stage = h("div", { class: "stage" });
  private readonly workspaces = new Map<string, Workspace>();
  private shown!: Workspace;

  /** It is hidden until a draft is opened. `language` is that of the user's own. */
  constructor(languages: Language[], private language: Language) {
    this.menu = new LanguageMenu(languages, (chosen) => this.leaveFor(chosen));
    const bars = h("div", { class: "bars" },
      h("div", { class: "toolbar" }, this.menu.element, this.runButton),
      h("div", { class: "tools" }, this.undoButton, this.redoButton,
        button("Share", () => void this.share(), "link", "tool"),
        button("Copy as curl", () => this.copyAsCurl(), "terminal", "tool"),
        button("Reset", () => this.reset(), "reset", "tool")));
    this.element = h("div", { class: "playground", hidden: true }, bars, this.warning, this.stage);
    addEventListener("keydown", (event) => this.onKey(event), { capture: true });
    acceptDrops((files) => void this.shown.source.addFiles(files));
  }

  openOwn(): void {
    const { language } = this;
    const workspace = this.workspace(ownDraftName(language), starter(language),
      () => this.leaveFor(language));
    this.show(workspace);
  }

  /** `lost` has the fields of the link's request that the playground does not hold. */
  openLinked(fragment: string, program: Program, lost: string[]): void {
    const { language } = program;
    const reopen = () => {
      if (location.hash !== fragment) history.pushState(null, "", fragment);
      this.openLinked(fragment, program, lost);
    };
    const workspace = this.workspace(linkDraftName(fragment), program, reopen);
    const adopt = () => {
      this.leaveFor(language);
      this.shown.draft.apply(`This is now your ${language.name} draft.`,
        () => structuredClone(workspace.draft.program));
    };
    this.show(workspace,
      notice("busy", fragment.startsWith("#job=") ? "A job’s program" : "A shared program",
        `Your changes to it are kept apart from your own ${language.name} draft.`,
        button("Make it my draft", adopt),
        button("Back to my draft", () => this.leaveFor(language))),
      lost.length > 0 && notice("warn", "The program may run differently here",
        `The playground leaves out these fields of its request: ${lost.join(", ")}.`));
  }

  private workspace(name: string, original: Program, reveal: () => void): Workspace {
    const workspace = this.workspaces.get(name) ?? new Workspace(name, original, {
      reveal,
      saved: () => {
        if (name !== ownDraftName(original.language)) noteEditedLink(name);
        this.drawButtons();
      },
      runChanged: () => this.drawButtons(),
    });
    this.workspaces.set(name, workspace);
    return workspace;
  }

  private show(workspace: Workspace, ...notices: (HTMLElement | false)[]): void {
    const { language } = workspace.draft.program;
    this.element.hidden = false;
    this.shown = workspace;
    this.menu.show(language);
    if (!workspace.element.isConnected) fill(this.stage, workspace.element);
    fill(this.warning, ...notices,
      !language.available && notice("warn", `No worker runs ${language.name} now`,
        `The operator can add it with “cee images build ${language.id}”, or start a worker.`));
    workspace.restoreRun();
    this.drawButtons();
  }

  /** Shows the user's own draft. The browser's Back button leads to the link again. */
  private leaveFor(language: Language): void {
    if (location.hash) history.pushState(null, "", location.pathname);
    this.language = language;
    rememberLanguage(language);
    this.openOwn();
  }

  private reset(): void {
    const { draft } = this.shown;
    draft.apply(location.hash ? "Back to the program in the link." : "Back to the starter program.",
      () => structuredClone(draft.original));
  }

  private drawButtons(): void {
    const { running, draft } = this.shown;
    const { program } = draft;
    setUsable(this.undoButton, draft.canUndo);
    setUsable(this.redoButton, draft.canRedo);
    const verb = running ? "Stop" : program.runWith === "problem" ? "Submit" : "Run";
    const object = !running && runsTests(program) ? ` ${plural(program.tests.length, "test")}` : "";
    const label = h("span", {}, verb, h("span", { class: "tests" }, object));
    if (this.runButton.textContent === label.textContent) return;
    this.runButton.className = `button run ${running ? "danger" : "primary"}`;
    fill(this.runButton, icon(running ? "stop" : "play"), label);
  }

  private onKey(event: KeyboardEvent): void {
    const isPlain = !(event.ctrlKey || event.metaKey) || event.altKey;
    if (isPlain || this.element.hidden || document.querySelector("dialog")) return;
    const { draft, running } = this.shown;
    // On a layout without Latin letters, the key's place tells.
    const key = /^[ -~]+$/.test(event.key) ? event.key.toLowerCase()
      : event.code.replace("Key", "").toLowerCase();
    const hasOwnKeys = event.composedPath()
      .some((target) => target instanceof Element && target.matches(OWN_KEYS));
    if (key === "enter") {
      if (!running) this.runOrStop();
    } else if (hasOwnKeys || (key !== "z" && key !== "y")) {
      return;
    } else if (key === "y" || event.shiftKey) {
      draft.redo();
    } else {
      draft.undo();
    }
    event.preventDefault();
    event.stopPropagation();
  }

  private runOrStop(): void {
    ignoreRestOfDoubleClick();
    if (this.shown.running) this.shown.stop();
    else this.shown.start();
    this.drawButtons();
  }

  private async share(): Promise<void> {
    const link = `${apiUrl("playground/")}#v1=${await pack(toSaved(this.shown.draft.program))}`;
    offerCopy("Share this program",
      "The link holds the files, the input and the tests. Nothing is stored on the server.",
      link, 4);
  }

  private copyAsCurl(): void {
    const needsKey = currentKey() !== "";
    offerCopy("Copy as curl",
      `This runs the same job from a shell.${needsKey ? " Set CEE_API_KEY to your key." : ""}`,
      curlCommand(apiUrl("submit?wait=true"), toRequest(this.shown.draft.program), needsKey), 12);
  }
}
