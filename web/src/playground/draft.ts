// A program that is being worked on: where the browser keeps it, and its one history of changes.
import { ignoreRestOfDoubleClick } from "../shared/dom";
import { fromRequest, list, type Program, toSaved } from "../shared/program";
import { load, save } from "../shared/storage";
import { toast } from "../shared/widgets";

/** Changes of one kind with shorter pauses than this are one step. */
const PAUSE_MS = 1000;
const MAX_HISTORY_CHARS = 20_000_000;
/** What outlasts a reload. A browser gives a page about five times as much. */
const MAX_KEPT_CHARS = 1_000_000;
const OTHER_TAB = "other tab";

export interface DraftListener {
  /** `replaced`: `program` is now another object, which the page has yet to show. */
  changed(replaced: boolean): void;
  /** The user has asked for something of this draft, which may not be the one on show. */
  reveal(): void;
}

const serialise = (program: Program) => JSON.stringify(toSaved(program));

/** The last of the steps that fit. The very last always stays. */
function latest(steps: string[], maxChars: number): string[] {
  let [first, chars] = [steps.length, 0];
  while (first > 0 && (chars += steps[first - 1]?.length ?? 0) <= maxChars) first--;
  return steps.slice(Math.min(first, steps.length - 1));
}

export class Draft {
  /** Change it in place, and then call `commit`. */
  program: Program;
  private text: string;
  private past: string[] = [];
  private future: string[] = [];
  /** What the storage held when this tab last looked. */
  private stored: string | null;
  private isSaved = true;
  private lastChange = { kind: "", atMs: 0 };
  private offer: HTMLElement | undefined;

  /** `name` is its name in the storage, and `original` what it is until it is first changed. */
  constructor(
    readonly name: string, readonly original: Program, private readonly listener: DraftListener,
  ) {
    this.stored = load(name);
    this.program = this.parse(this.stored) ?? structuredClone(original);
    this.text = serialise(this.program);
    this.restoreHistory();
    addEventListener("pagehide", () => this.keepHistory());
    // A tab that the browser had put to sleep has missed its `storage` events.
    for (const type of ["storage", "focus", "pageshow"]) {
      addEventListener(type, () => this.takeOtherTabsWork());
    }
  }

  get canUndo(): boolean {
    return this.past.length > 0;
  }

  get canRedo(): boolean {
    return this.future.length > 0;
  }

  /** Saves what was changed in `program`. Typing has a `kind`, so that a burst is one step. */
  commit(kind = ""): void {
    if (this.record(kind)) this.store(false);
  }

  /** Saves a choice that changes no work, and so is no step to undo. */
  commitChoice(): void {
    this.text = serialise(this.program);
    this.store(false);
  }

  /** For a change that removes work: says what was done, and offers to undo it. */
  apply(done: string, change: (program: Program) => Program): void {
    ignoreRestOfDoubleClick();
    const before = this.program;
    this.program = change(structuredClone(before));
    if (!this.record("")) this.program = before;
    else if (this.store(true)) this.offerUndo(done);
  }

  undo(): void {
    this.step(this.past, this.future);
  }

  redo(): void {
    this.step(this.future, this.past);
  }

  private parse(text: string | null): Program | undefined {
    try {
      return fromRequest(JSON.parse(text ?? ""), [this.original.language]);
    } catch {
      return undefined;
    }
  }

  private step(from: string[], to: string[]): void {
    const program = this.parse(from.pop() ?? null);
    if (!program) return;
    to.push(this.text);
    this.program = program;
    this.text = serialise(program);
    this.lastChange.kind = "";
    this.offer?.remove();
    this.store(true);
  }

  /** Makes `program` the newest step, unless it is that already. */
  private record(kind: string): boolean {
    const text = serialise(this.program);
    if (text === this.text) return false;
    const now = performance.now();
    const goesOn = kind !== "" && kind === this.lastChange.kind
      && (kind === OTHER_TAB || now - this.lastChange.atMs < PAUSE_MS);
    if (!goesOn) this.past = latest([...this.past, this.text], MAX_HISTORY_CHARS);
    this.future = [];
    this.text = text;
    this.lastChange = { kind, atMs: now };
    this.offer?.remove();
    return true;
  }

  /** False if another tab had saved newer work, which is then shown in place of this. */
  private store(replaced: boolean): boolean {
    if (this.takeOtherTabsWork()) return false;
    const isSaved = save(this.name, this.text);
    if (isSaved) this.stored = this.text;
    const isNews = this.isSaved && !isSaved;
    this.isSaved = isSaved;
    this.listener.changed(replaced);
    if (isNews) toast("This browser cannot save your work. Use Share to keep it.");
    return !isNews;
  }

  private takeOtherTabsWork(): boolean {
    const stored = load(this.name);
    const program = stored === this.stored ? undefined : this.parse(stored);
    this.stored = stored;
    if (!program || serialise(program) === this.text) return false;
    this.program = program;
    this.record(OTHER_TAB);
    this.listener.changed(true);
    this.offerUndo(`Another tab has changed this ${program.language.name} program.`);
    return true;
  }

  private offerUndo(done: string): void {
    this.offer = toast(done, () => {
      this.listener.reveal();
      this.undo();
    });
  }

  private keepHistory(): void {
    const steps = latest([...this.past, this.text], MAX_KEPT_CHARS);
    save(`history:${this.name}`, this.canUndo ? JSON.stringify(steps) : null, "sessionStorage");
  }

  private restoreHistory(): void {
    const kept: unknown = JSON.parse(load(`history:${this.name}`, "sessionStorage") ?? "[]");
    this.past = list(kept).filter((step) => typeof step === "string");
    if (this.past.at(-1) === this.text) this.past.pop();
  }
}
