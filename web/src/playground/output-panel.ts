// Runs a job and shows it, from the queue to the result.
import type { Mark } from "../editor/editor";
import * as api from "../shared/api";
import { type Child, fill, h } from "../shared/dom";
import { type Decorate, OutputView } from "../shared/output";
import { messageOf, problem } from "../shared/problem";
import { type Program, toRequest } from "../shared/program";
import { compilerOutput, type Piece, resultBody } from "../shared/result-view";
import { testRow } from "../shared/tests-view";
import type { Accepted, Result, TestResult } from "../shared/types";
import { badge, summary } from "../shared/verdict";
import { card, empty, toast } from "../shared/widgets";
import { findPlaces, type Place } from "./places";

const PHASES = {
  queued: "Waiting for a free worker…",
  compiling: "Compiling the program…",
  running: "Output appears as it is printed.",
};
const MAX_LINKS = 1000;

export interface Source {
  goTo(place: Mark): void;
  mark(marks: Mark[]): void;
}

/** The server gives a lone source file the language's file name, so messages use that one. */
function placesIn(text: string, { files, language }: Program): Place[] {
  const names = files.map((file) => file.name);
  const entry = names.includes(language.filename) ? language.filename
    : names.find((name) => language.extensions.some((extension) => name.endsWith(extension)));
  return findPlaces(text, [...names, language.filename]).map((place) =>
    place.file === language.filename && entry ? { ...place, file: entry } : place);
}

function linker(program: Program, source: Source): Decorate {
  let links = 0;
  return (text) => {
    const nodes: Child[] = [];
    let done = 0;
    for (const place of links < MAX_LINKS ? placesIn(text, program) : []) {
      const link = h("a", { href: "#", title: "Go to this line" },
        text.slice(place.start, place.end));
      link.addEventListener("click", (event) => {
        event.preventDefault();
        source.goTo(place);
      });
      nodes.push(text.slice(done, place.start), link);
      done = place.end;
      links++;
    }
    return [...nodes, text.slice(done)];
  };
}

export class OutputPanel {
  readonly element: HTMLElement;
  private readonly link = h("a", { hidden: true }, "View on the dashboard");
  private readonly status = h("div", { role: "status" });
  private readonly body = h("div", { class: "result" });
  private job: Promise<Accepted> | undefined;
  private phase: keyof typeof PHASES = "queued";
  private attempt = 0;
  private live: Piece[] = [];
  private view = new OutputView("Output");
  private scrollPending = false;

  constructor(private readonly source: Source) {
    this.element = card("Output", this.link, this.status, this.body);
    this.element.classList.add("outcome");
    fill(this.body, empty("Nothing has run yet",
      "Press Run, or ", h("kbd", {}, "Ctrl"), " ", h("kbd", {}, "Enter"), "."));
  }

  get running(): boolean {
    return this.job !== undefined;
  }

  /** Resolves when the job has ended, or failed to start. */
  async run(program: Program): Promise<void> {
    this.startAttempt(0);
    this.showPhase("queued");
    this.source.mark([]);
    this.link.hidden = true;
    try {
      this.job = api.submit({ ...toRequest(program), live: true });
      const { id, warnings } = await this.job;
      this.link.href = `../dashboard/#/jobs/${id}`;
      this.link.hidden = false;
      const result = await api.follow(id, {
        event: (name, data) => this.onEvent(program, name, data),
        connected: (state) =>
          this.showPhase(this.phase, state ? undefined : "The connection broke. Reconnecting…"),
      });
      this.showResult(program, result, warnings);
    } catch (error) {
      fill(this.status);
      fill(this.body, problem(error));
    } finally {
      this.job = undefined;
    }
  }

  stop(): void {
    this.job?.then(({ id }) => api.cancel(id), () => undefined).catch((error: unknown) => {
      toast(`The job could not be stopped. ${messageOf(error)}`);
    });
  }

  private showPhase(phase: keyof typeof PHASES, text = PHASES[phase]): void {
    this.phase = phase;
    fill(this.status, h("div", { class: "summary" }, h("p", {}, badge(phase), " ", text)));
  }

  private startAttempt(attempt: number): void {
    this.attempt = attempt;
    this.live = [];
    this.view = new OutputView("Output");
    fill(this.body);
  }

  private onEvent(program: Program, name: string, data: unknown): void {
    if (name === "status") {
      const { status, attempt } = data as { status: "compiling" | "running"; attempt: number };
      if (attempt > this.attempt) this.startAttempt(attempt);
      this.showPhase(status, status === "running" && program.tests.length
        ? "Each test appears as it ends." : undefined);
    } else if (name === "test") {
      const test = data as TestResult & { index: number };
      this.body.append(testRow(test, test.index, program));
    } else if ((name === "stdout" || name === "stderr") && !program.tests.length) {
      this.print(name, (data as { text: string }).text);
    }
  }

  private print(stream: Piece["stream"], text: string): void {
    const last = this.live.at(-1);
    if (last?.stream === stream) last.text += text;
    else this.live.push({ stream, text });
    if (!last) fill(this.body, this.view.element);
    this.keepAtEnd(() => this.view.append(stream, text));
  }

  /** Follows the output, unless the reader has scrolled up. Measures once a frame at most. */
  private keepAtEnd(change: () => void): void {
    const { body } = this;
    if (!this.scrollPending) {
      const atEnd = body.scrollHeight - body.scrollTop - body.clientHeight < 40;
      this.scrollPending = true;
      requestAnimationFrame(() => {
        this.scrollPending = false;
        if (atEnd) body.scrollTop = body.scrollHeight;
      });
    }
    change();
  }

  private showResult(program: Program, result: Result, warnings?: string[]): void {
    const context = { program, warnings, live: this.live, decorate: linker(program, this.source) };
    const draw = () => {
      fill(this.status, summary(result));
      fill(this.body, ...resultBody(result, context));
    };
    if (this.live.length) this.keepAtEnd(draw);
    else draw();
    const errors = result.verdict === "runtime_error" ? result.stderr : "";
    this.source.mark(placesIn(compilerOutput(result) + errors, program));
  }
}
