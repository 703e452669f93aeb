// What the dashboard's views have in common.
import { type Child, fill, h } from "../shared/dom";
import type { Stats } from "../shared/types";

export interface View {
  title: string;
  element: HTMLElement;
  /** Fetches and redraws. Called at once, then every few seconds while the page is visible. */
  refresh(stats: Stats): Promise<void> | void;
  /** Whether it would show nothing new for a long while, and is costly to fetch. */
  slow?: boolean;
  close?(): void;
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
export function whenChanged<T>(draw: (data: T) => void): (data: T) => void {
  let drawn: string | undefined;
  return (data) => {
    const json = JSON.stringify(data);
    if (json !== drawn) draw(data);
    drawn = json;
  };
}

/** Like `fill`, but leaves equal links alone: one replaced under the pointer loses its click. */
export function update(parent: Element, ...links: Child[]): void {
  const wanted = h("div", {}, ...links).childNodes;
  const shown = parent.childNodes;
  const same = wanted.length === shown.length &&
    Array.from(wanted).every((node, i) => node.isEqualNode(shown.item(i)));
  if (!same) fill(parent, ...wanted);
}

export interface Column<T> {
  title: string;
  cell(row: T): Child;
  /** `number` aligns right; `wide` is left out on a phone. */
  kind?: string;
}

export function table<T>(label: string, columns: (Column<T> | false)[], rows: T[]): HTMLElement {
  const shown = columns.filter((column) => column !== false);
  const head = shown.map(({ title, kind }) => h("th", { scope: "col", class: kind }, title));
  const line = (row: T) =>
    h("tr", {}, ...shown.map((column) => h("td", { class: column.kind }, column.cell(row))));
  const names = { "aria-label": label, "data-key": label };
  return h("div", { class: "table", role: "group", tabindex: 0, ...names },
    h("table", {}, h("thead", {}, h("tr", {}, ...head)), h("tbody", {}, ...rows.map(line))));
}

export function meter(label: string, value: number, max: number, text: string): HTMLElement {
  return h("span", { class: "gauge" }, h("progress", { value, max, "aria-label": label }), text);
}
