// One run of a program: sends it, follows it and stops it, also while the server does not answer.
import * as api from "../shared/api";
import { asPlainOutput } from "../shared/escapes";
import { messageOf, problem } from "../shared/problem";
import { fields, fromRequest, type Program, runsTests, toRequest } from "../shared/program";
import { load, save } from "../shared/storage";
import type { Accepted, JobRecord, Language } from "../shared/types";
import type { Phase } from "../shared/verdict";
import { empty, notice, toast } from "../shared/widgets";
import { InputSender } from "./input-sender";
import type { Source } from "./links";
import { OutputPanel } from "./output-panel";
import { faultOf, inPageWords } from "./wording";

/** After this long, the page says that the server does not answer. */
const PATIENCE_MS = 2000;

let serverHasTerminals = true;

interface SavedJob {
  id: string;
  testCount: number;
}

/** The job that this tab last ran for a draft. */
export function lastJob(draftName: string): SavedJob | undefined {
  const saved = load(`job:${draftName}`, "sessionStorage");
  return saved === null ? undefined : JSON.parse(saved) as SavedJob;
}

export class Run {
  readonly panel: OutputPanel;
  /** Whether there is something to stop. */
  active = false;
  private readonly input = new InputSender();
  private id: string | undefined;
  /** The last that the server said of the job. */
  private phase: Phase = "queued";
  private stopping = false;
  private retired = false;
  private silence: number | undefined;

  constructor(
    private readonly draftName: string, source: Source, private readonly changed: () => void,
  ) {
    this.panel = new OutputPanel(source);
  }

  async submit(program: Program, testCount: number): Promise<void> {
    const fault = faultOf(program);
    this.remember(null);
    if (fault) {
      this.panel.showInstead(notice("warn", "Nothing was run", fault));
      return;
    }
    this.active = true;
    this.panel.begin(program, testCount);
    await this.attend(program, async () => {
      const { id, warnings } = await this.send(program);
      this.remember({ id, testCount });
      this.input.start(id, 0);
      await this.follow(id, warnings);
    });
  }

  /** The server has the job's request and its output, so the browser need only keep its id. */
  async resume({ id, testCount }: SavedJob, language: Language): Promise<void> {
    await this.attend(undefined, async () => {
      const path = api.jobPath(id);
      const [{ result, warnings, result_abridged }, request] =
        await Promise.all([api.get<JobRecord>(path), api.get(`${path}/request`)]);
      const inTerminal = !!fields(request).terminal;
      const isPlain = result && asPlainOutput(result.stdout) !== undefined;
      this.active = !result;
      this.changed();
      this.panel.begin(fromRequest(request, [language]), testCount);
      this.panel.showJob(id);
      if (result && (result_abridged || (inTerminal && isPlain))) {
        this.panel.showResult(result, { warnings, inTerminal, abridged: result_abridged });
        return;
      }
      if (inTerminal) await this.panel.openTerminal((text) => this.input.send(text));
      if (!result) this.input.start(id);
      await this.follow(id, warnings);
    });
  }

  stop(): void {
    if (this.stopping) return;
    this.stopping = true;
    this.panel.showPhase("stopping");
    this.waitForAnswer(() => {
      this.panel.showPhase("silent",
        "The server does not answer. The job is cancelled when it does, if this page is open.");
      this.setActive(false);
    });
    if (this.id) void this.cancel(this.id);
  }

  /** Another run takes this one's place. */
  retire(): void {
    this.retired = true;
    this.panel.closeTerminal();
  }

  private setActive(active: boolean): void {
    this.active = active;
    this.changed();
  }

  private remember(job: SavedJob | null): void {
    if (!this.retired) save(`job:${this.draftName}`, job && JSON.stringify(job), "sessionStorage");
  }

  private waitForAnswer(giveUp: () => void): void {
    clearTimeout(this.silence);
    this.silence = window.setTimeout(giveUp, PATIENCE_MS);
  }

  private showPhase(phase: Phase, text?: string): void {
    if (this.stopping) return;
    clearTimeout(this.silence);
    this.panel.showPhase(phase, text);
    if (phase === "sending") this.waitForAnswer(() => this.panel.showPhase("silent"));
  }

  /** Shows whatever goes wrong in `work`. Without a `program`, the job is an earlier one. */
  private async attend(program: Program | undefined, work: () => Promise<void>): Promise<void> {
    this.showPhase("sending");
    try {
      await work();
    } catch (error) {
      this.panel.showInstead(!program && api.hasStatus(error, 404)
        ? empty("The last output is no longer kept", "Run the program again to see it.")
        : problem(error, { reword: program && ((message) => inPageWords(message, program)) }));
    } finally {
      clearTimeout(this.silence);
      this.id = undefined;
      this.input.stop();
      this.setActive(false);
    }
  }

  /** In a terminal, if the program has no other input and a terminal can be had. */
  private async send(program: Program): Promise<Accepted> {
    const request = { ...toRequest(program), live: true };
    const hasInput = program.stdin !== "" || runsTests(program) || program.runWith === "problem";
    const terminal = serverHasTerminals && !hasInput
      && await this.panel.openTerminal((text) => this.input.send(text));
    if (!terminal) return api.submit(request);
    try {
      // The time limit is on the program's computing, not on the person's thinking.
      const limits = { timeout_ms: undefined, cpu_time_ms: program.cpuMs ?? program.timeoutMs };
      return await api.submit({ ...request, ...limits, terminal });
    } catch (error) {
      if (!api.hasStatus(error, 400) || !messageOf(error).includes("MAX_INTERACTIVE_JOBS")) {
        throw error;
      }
      serverHasTerminals = false;
      this.panel.closeTerminal();
      return api.submit(request);
    }
  }

  private async follow(id: string, warnings?: string[]): Promise<void> {
    this.id = id;
    this.panel.showJob(id);
    if (this.stopping) void this.cancel(id);
    void this.watchWhileQueued();
    const result = await api.follow(id, {
      event: (name, data) => {
        this.panel.showEvent(name, data);
        if (name !== "status") return;
        this.phase = (data as { status: Phase }).status;
        this.showPhase(this.phase);
      },
      connected: (state) => (state
        ? this.showPhase(this.phase)
        : this.showPhase("silent", "The connection broke. Reconnecting…")),
    });
    if (!this.retired) this.panel.showResult(result, { warnings });
  }

  /** A stream is silent both when its job waits and when the server hangs. */
  private async watchWhileQueued(): Promise<void> {
    const isQueued = () => this.id !== undefined && this.phase === "queued";
    for (await api.pause(PATIENCE_MS); isQueued(); await api.pause(PATIENCE_MS)) {
      const hangs = await api.get(api.jobPath(this.id ?? ""), AbortSignal.timeout(PATIENCE_MS))
        .then(() => false, (error: unknown) => api.isPassing(error) && !api.hasStatus(error, 429));
      if (isQueued()) this.showPhase(hangs ? "silent" : "queued");
    }
  }

  private async cancel(id: string): Promise<void> {
    try {
      await api.cancel(id);
      clearTimeout(this.silence);
    } catch (error) {
      if (api.isPassing(error)) {
        setTimeout(() => void this.cancel(id), PATIENCE_MS);
        return;
      }
      this.stopping = false;
      this.showPhase(this.phase);
      toast(`The job could not be stopped. ${messageOf(error)}`);
    }
  }
}
