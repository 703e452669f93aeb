// What the dashboard's views have in common.
import { type Child, fill, h } from "../shared/dom";
import type { Language, Stats } from "../shared/types";
import { notice } from "../shared/widgets";

/** What every view may need to know, and what seldom changes. */
export interface Server {
  operator: boolean;
  languages: Language[];
}

export interface View {
  title: string;
  element: HTMLElement;
  /** Called at once, and whenever the address's parameters change. The view stays on the page. */
  go?(query: URLSearchParams): void;
  /** Fetches and redraws. Called after `go`, then every few seconds while the page is visible. */
  refresh?(server: Server, signal: AbortSignal): Promise<void>;
  /** The server has refused what the address asks for, so what is shown is not that. */
  refused?(): void;
  showStats?(stats: Stats, lacksHistory: boolean): void;
  /** Whether it would show nothing new for a long while, and is costly to fetch. */
  slow?: boolean;
  close?(): void;
}

export function address() {
  const [path = "", ...query] = location.hash.replace(/^#\/?/, "").split("?");
  const [section = "", id] = path.split("/");
  return { section, id, query: new URLSearchParams(query.join("?")) };
}

/** Changes these parameters of the address, and keeps the others as they are at this moment. */
export function navigate(changes: Record<string, string | undefined>): void {
  const { section, query } = address();
  location.hash = href(`#/${section}`, { ...Object.fromEntries(query), ...changes });
}

/** The address of a view. Parameters without a value are left out. */
export function href(path: string, parameters: Record<string, string | undefined> = {}): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(parameters)) if (value) query.set(name, value);
  return query.size ? `${path}?${query.toString()}` : path;
}

export function heading(title: Child, ...tools: Child[]): HTMLElement {
  return h("div", { class: "heading" }, h("h1", { tabindex: -1 }, title),
    h("div", { class: "actions" }, ...tools));
}

/** Wraps `draw` to skip data that it has just drawn, which keeps the reader's selection. */
export function whenChanged<T extends unknown[]>(draw: (...data: T) => void): (...data: T) => void {
  let drawn: string | undefined;
  return (...data) => {
    const json = JSON.stringify(data);
    if (json !== drawn) draw(...data);
    drawn = json;
  };
}

/** Like `fill`, but leaves equal links alone: one replaced under the pointer loses its click. */
export function update(parent: HTMLElement, ...links: Child[]): void {
  const wanted = h("div", {}, ...links).childNodes;
  const shown = parent.childNodes;
  const same = wanted.length === shown.length &&
    Array.from(wanted).every((node, i) => node.isEqualNode(shown.item(i)));
  if (!same) fill(parent, ...wanted);
}

export const loading = () => h("p", { class: "remark" }, "Loading…");

export const historyIsAway = (what: string) => notice("warn", "The history cannot be read",
  `Postgres is away, so older ${what} are missing here. “cee doctor” finds the cause.`);
