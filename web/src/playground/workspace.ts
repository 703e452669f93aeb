// One draft with its panels and its last run. It lives on while another one is shown.
import { h } from "../shared/dom";
import type { Program } from "../shared/program";
import { card, empty } from "../shared/widgets";
import { Draft, type DraftListener } from "./draft";
import { InputPanel } from "./input-panel";
import { lastJob, Run } from "./run";
import { SourcePanel } from "./source-panel";

function noOutput(): HTMLElement {
  const element = card("Output", false, h("div", { class: "result" }, empty("Nothing has run yet",
    "Press Run, or ", h("kbd", {}, "Ctrl"), " ", h("kbd", {}, "Enter"), ".")));
  element.classList.add("outcome");
  return element;
}

export interface WorkspaceListener extends Pick<DraftListener, "reveal"> {
  saved(): void;
  runChanged(): void;
}

export class Workspace {
  readonly element: HTMLElement;
  readonly draft: Draft;
  readonly source: SourcePanel;
  private readonly input: InputPanel;
  private output = noOutput();
  private run: Run | undefined;

  constructor(name: string, original: Program, private readonly listener: WorkspaceListener) {
    this.draft = new Draft(name, original, {
      reveal: () => listener.reveal(),
      changed: (replaced) => {
        if (replaced) this.source.show();
        this.input.update(replaced);
        listener.saved();
      },
    });
    this.source = new SourcePanel(this.draft);
    this.input = new InputPanel(this.draft);
    this.element =
      h("div", { class: "panels" }, this.source.element, this.input.element, this.output);
  }

  get running(): boolean {
    return this.run?.active ?? false;
  }

  /** Brings back the output that this tab had before it was reloaded. It must be on the page. */
  restoreRun(): void {
    const job = this.run ? undefined : lastJob(this.draft.name);
    if (job) void this.newRun().resume(job, this.draft.program.language);
  }

  start(): void {
    this.source.mark([], this.draft.program);
    // A copy, so that the result is held against what ran, whatever is edited since.
    void this.newRun().submit(structuredClone(this.draft.program), this.input.testCount());
    this.output.scrollIntoView({ block: "nearest" });
  }

  stop(): void {
    this.run?.stop();
  }

  private newRun(): Run {
    this.run?.retire();
    this.run = new Run(this.draft.name, {
      goTo: (place, ran) => this.source.goTo(place, ran),
      mark: (marks, ran) => this.source.mark(marks, ran),
      chooseReturnedFiles: () => this.input.chooseReturnedFiles(),
    }, () => this.listener.runChanged());
    this.output.replaceWith(this.run.panel.element);
    this.output = this.run.panel.element;
    return this.run;
  }
}
