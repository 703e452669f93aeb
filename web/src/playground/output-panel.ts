// Shows one job, from its first output to its result.
import { fill, h } from "../shared/dom";
import { asPlainOutput, withoutEscapes } from "../shared/escapes";
import { OutputView } from "../shared/output";
import { sentence } from "../shared/problem";
import { type Program, runsTests } from "../shared/program";
import { compilerOutput, type Piece, resultBody } from "../shared/result-view";
import { testRow } from "../shared/tests-view";
import type { Result, TestResult } from "../shared/types";
import { badge, isGraded, type Phase, summary } from "../shared/verdict";
import { button, card } from "../shared/widgets";
import { joinWords } from "../shared/words";
import { linker, linkList, placesIn, type Source } from "./links";
import type { TerminalView } from "./terminal";
import { TestGrid } from "./test-grid";
import { inPageWords } from "./wording";

const PHASES: Record<Phase, string> = {
  sending: "Waiting for the server…",
  silent: "The server does not answer. Still trying…",
  queued: "Waiting for a free worker…",
  compiling: "Compiling the program…",
  running: "Output appears as it is printed.",
  waiting: "Type your answer below.",
  stopping: "Asking the server to stop the job…",
};

interface Ending {
  warnings?: string[];
  inTerminal?: boolean;
  abridged?: boolean;
}

export class OutputPanel {
  readonly element: HTMLElement;
  private readonly link = h("a", { hidden: true }, "View on the dashboard");
  private readonly status = h("div", { role: "status" });
  private readonly body = h("div", { class: "result", tabindex: -1 });
  private program!: Program;
  private testCount = 0;
  private attempt = 0;
  private live: Piece[] = [];
  private view = new OutputView("Output");
  private grid: TestGrid | undefined;
  private rows: Partial<HTMLDetailsElement[]> = [];
  private terminal: TerminalView | undefined;
  private scrollPending = false;

  constructor(private readonly source: Source) {
    this.element = card("Output", this.link, this.status, this.body);
    this.element.classList.add("outcome");
  }

  /** Comes before any event or result. */
  begin(program: Program, testCount: number): void {
    // The input that the run does not use must not be shown as its tests'.
    this.program = runsTests(program) ? program : { ...program, tests: [] };
    this.testCount = testCount;
    this.startAttempt(0);
  }

  showJob(id: string): void {
    this.link.href = `../dashboard/#/jobs/${id}`;
    this.link.hidden = false;
  }

  showPhase(phase: Phase, text?: string): void {
    const usual =
      phase === "running" && this.grid ? "Each test appears as it ends." : PHASES[phase];
    const line = h("div", { class: "summary" }, h("p", {}, badge(phase), " ", text ?? usual));
    if (line.textContent !== this.status.textContent) fill(this.status, line);
  }

  /** For a run that has no result. */
  showInstead(explanation: HTMLElement): void {
    this.closeTerminal();
    fill(this.status);
    fill(this.body, explanation);
  }

  /** Gives the terminal's size, or nothing if its code cannot be loaded. */
  async openTerminal(typed: (text: string) => void): Promise<object | undefined> {
    const loaded = await import("./terminal").catch(() => undefined);
    if (!loaded || !this.element.isConnected) return undefined;
    this.terminal = new loaded.TerminalView(this.body, typed);
    return this.terminal.size;
  }

  closeTerminal(): void {
    this.terminal?.end();
    this.terminal?.dispose();
    this.terminal = undefined;
  }

  showEvent(name: string, data: unknown): void {
    if (name === "status") {
      const { status, attempt } = data as { status: Phase; attempt: number };
      if (attempt > this.attempt) this.startAttempt(attempt);
      if (status === "waiting") this.terminal?.askForInput();
    } else if (name === "test") {
      const test = data as TestResult & { index: number };
      this.grid?.show(test, test.index);
      this.rows[test.index] = this.body.appendChild(testRow(test, test.index, this.program));
    } else if ((name === "stdout" || name === "stderr") && !this.grid) {
      this.print(name, (data as { text: string }).text);
    }
  }

  showResult(result: Result, { warnings, abridged, inTerminal = !!this.terminal }: Ending): void {
    const { program, source, live } = this;
    const errors = result.verdict !== "runtime_error" ? ""
      : inTerminal ? result.stdout : result.stderr;
    const places = placesIn(withoutEscapes(errors), program);
    const body = resultBody(result, {
      program, live, abridged,
      warnings: warnings?.map((warning) => sentence(inPageWords(warning, program))),
      drawn: inTerminal ? this.endTerminal(result) : undefined,
      decorate: linker(program, source),
    });
    const draw = () => {
      fill(this.status, summary(result));
      fill(this.body, isGraded(result) && this.finalGrid(result), ...body,
        inTerminal && linkList(places, program, source));
      this.element.append(this.filesHint(result) || "");
      this.rows = [...this.body.querySelectorAll("details")];
      // The first test that failed is open, and gets its body with this event.
      const failed = this.rows.find((row) => row?.open);
      failed?.addEventListener("toggle", () => this.scrollTo(failed), { once: true });
    };
    if (live.length) this.keepAtEnd(draw);
    else draw();
    source.mark([...placesIn(withoutEscapes(compilerOutput(result)), program), ...places], program);
  }

  /** Only the panel scrolls, and not the page. */
  private scrollTo(row: HTMLElement): void {
    const [wanted, box] = [row.getBoundingClientRect(), this.body.getBoundingClientRect()];
    this.body.scrollBy(0, Math.max(0, Math.min(wanted.top - box.top, wanted.bottom - box.bottom)));
  }

  private newGrid(total: number): TestGrid {
    return new TestGrid(total, (index) => {
      const row = this.rows[index];
      row?.setAttribute("open", "");
      row?.scrollIntoView({ block: "nearest" });
    });
  }

  private finalGrid({ tests = [] }: Result): HTMLElement {
    const grid = this.newGrid(tests.length);
    tests.forEach((test, index) => grid.show(test, index));
    return grid.element;
  }

  /** The server does not say what else the program wrote, so the page says what it asked for. */
  private filesHint({ verdict }: Result) {
    const { outputFiles, runWith } = this.program;
    if (runWith === "problem" || verdict === "compile_error") return false;
    const wanted = outputFiles.length ? `only ${joinWords(outputFiles)}` : "none";
    return h("p", { class: "files-hint" },
      h("span", {}, `Files returned: ${wanted}`),
      button("Choose", () => this.source.chooseReturnedFiles(), undefined, "quiet"));
  }

  private startAttempt(attempt: number): void {
    this.grid = this.testCount ? this.newGrid(this.testCount) : undefined;
    if (!this.terminal) fill(this.body, this.grid?.element);
    else if (this.live.length) this.terminal.clear();
    this.attempt = attempt;
    this.live = [];
    this.rows = [];
    this.view = new OutputView("Output");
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
  private endTerminal({ stdout }: Result): HTMLElement | undefined {
    const { terminal } = this;
    const seen = this.live.map((piece) => piece.text).join("");
    const plain = asPlainOutput(stdout);
    if (plain !== undefined || !terminal) {
      this.closeTerminal();
      return plain ? new OutputView("Output").append("stdout", plain).element : undefined;
    }
    if (stdout.startsWith(seen)) terminal.write(stdout.slice(seen.length));
    terminal.end();
    return terminal.element;
  }
}
