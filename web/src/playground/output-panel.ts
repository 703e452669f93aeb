// Runs a job and shows it, from the queue to the result.
import * as api from "../shared/api";
import { fill, h } from "../shared/dom";
import { asPlainOutput, withoutEscapes } from "../shared/escapes";
import { OutputView } from "../shared/output";
import { messageOf, problem } from "../shared/problem";
import { type Program, toRequest } from "../shared/program";
import { compilerOutput, type Piece, resultBody } from "../shared/result-view";
import { testRow } from "../shared/tests-view";
import type { Accepted, Result, TestResult } from "../shared/types";
import { badge, summary } from "../shared/verdict";
import { card, empty, toast } from "../shared/widgets";
import { InputSender } from "./input-sender";
import { linker, linkList, placesIn, type Source } from "./links";
import type { TerminalView } from "./terminal";

const PHASES = {
  queued: "Waiting for a free worker…",
  compiling: "Compiling the program…",
  running: "Output appears as it is printed.",
  waiting: "Type your answer below.",
};
type Phase = keyof typeof PHASES;

let serverHasTerminals = true;

export class OutputPanel {
  readonly element: HTMLElement;
  private readonly link = h("a", { hidden: true }, "View on the dashboard");
  private readonly status = h("div", { role: "status" });
  private readonly body = h("div", { class: "result", tabindex: -1 });
  private job: Promise<Accepted> | undefined;
  private phase: Phase = "queued";
  private attempt = 0;
  private live: Piece[] = [];
  private view = new OutputView("Output");
  private terminal: TerminalView | undefined;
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
    const input = new InputSender();
    this.closeTerminal();
    this.startAttempt(0);
    this.showPhase("queued");
    this.source.mark([]);
    this.link.hidden = true;
    try {
      this.job = this.submit(program, input);
      const { id, warnings } = await this.job;
      input.start(id);
      this.link.href = `../dashboard/#/jobs/${id}`;
      this.link.hidden = false;
      const result = await api.follow(id, {
        event: (name, data) => this.onEvent(program, name, data),
        connected: (state) =>
          this.showPhase(this.phase, state ? undefined : "The connection broke. Reconnecting…"),
      });
      this.showResult(program, result, warnings);
    } catch (error) {
      this.closeTerminal();
      fill(this.status);
      fill(this.body, problem(error));
    } finally {
      input.stop();
      this.job = undefined;
    }
  }

  /** For when the panel leaves the page. */
  close(): void {
    this.stop();
    this.closeTerminal();
  }

  stop(): void {
    this.job?.then(({ id }) => api.cancel(id), () => undefined).catch((error: unknown) => {
      toast(`The job could not be stopped. ${messageOf(error)}`);
    });
  }

  /** In a terminal, if the program has no other input and a terminal can be had. */
  private async submit(program: Program, input: InputSender): Promise<Accepted> {
    const request = { ...toRequest(program), live: true };
    const wanted = serverHasTerminals && !program.stdin && !program.tests.length;
    const loaded = wanted && await import("./terminal").catch(() => undefined);
    if (!loaded || !this.element.isConnected) return api.submit(request);
    this.terminal = new loaded.TerminalView(this.body, (text) => input.send(text));
    try {
      // The time limit is on the program's computing, not on the person's thinking.
      const limits = { timeout_ms: undefined, cpu_time_ms: program.timeoutMs };
      return await api.submit({ ...request, ...limits, terminal: this.terminal.size });
    } catch (error) {
      if (!api.hasStatus(error, 400) || !messageOf(error).includes("MAX_INTERACTIVE_JOBS")) {
        throw error;
      }
      serverHasTerminals = false;
      this.closeTerminal();
      return api.submit(request);
    }
  }

  private closeTerminal(): void {
    this.terminal?.end();
    this.terminal?.dispose();
    this.terminal = undefined;
  }

  private showPhase(phase: Phase, text = PHASES[phase]): void {
    this.phase = phase;
    fill(this.status, h("div", { class: "summary" }, h("p", {}, badge(phase), " ", text)));
  }

  private startAttempt(attempt: number): void {
    if (!this.terminal) fill(this.body);
    else if (this.live.length) this.terminal.clear();
    this.attempt = attempt;
    this.live = [];
    this.view = new OutputView("Output");
  }

  private onEvent(program: Program, name: string, data: unknown): void {
    if (name === "status") {
      const { status, attempt } = data as { status: Phase; attempt: number };
      if (attempt > this.attempt) this.startAttempt(attempt);
      if (status === "waiting") this.terminal?.askForInput();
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
    this.terminal?.write(text);
    if (this.terminal) return;
    if (!last) fill(this.body, this.view.element);
    this.keepAtEnd(() => this.view.append(stream, text, true));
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

  /**
   * Plain output can be searched, wraps, and is whole, so it takes the terminal's place.
   * A terminal stays only if the program drew on it.
   */
  private endTerminal(terminal: TerminalView, { stdout }: Result) {
    const seen = this.live.map((piece) => piece.text).join("");
    const plain = asPlainOutput(stdout);
    if (plain !== undefined) {
      this.closeTerminal();
      return plain ? new OutputView("Output").append("stdout", plain).element : undefined;
    }
    if (stdout.startsWith(seen)) terminal.write(stdout.slice(seen.length));
    terminal.end();
    return terminal.element;
  }

  private showResult(program: Program, result: Result, warnings?: string[]): void {
    const { terminal, source, live } = this;
    const errors = result.verdict !== "runtime_error" ? ""
      : terminal ? result.stdout : result.stderr;
    const places = placesIn(withoutEscapes(errors), program);
    const drawn = terminal && this.endTerminal(terminal, result);
    const context = { program, warnings, live, drawn, decorate: linker(program, source) };
    const draw = () => {
      fill(this.status, summary(result));
      fill(this.body, ...resultBody(result, context), terminal && linkList(places, source));
    };
    if (live.length) this.keepAtEnd(draw);
    else draw();
    source.mark([...placesIn(withoutEscapes(compilerOutput(result)), program), ...places]);
  }
}
