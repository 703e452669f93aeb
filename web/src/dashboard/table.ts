import { type Child, h } from "../shared/dom";

export interface Column<T> {
  title: string;
  cell(row: T): Child;
  /** `number` aligns right; `prose` wraps; `wide` is left out on a phone. */
  kind?: string;
}

const MAX_NARROW_COLUMNS = 3;

/** On a narrow screen, a table with too many columns shows each row as a list. */
export function table<T>(label: string, columns: (Column<T> | false)[], rows: T[]): HTMLElement {
  const shown = columns.filter((column) => column !== false);
  const head = shown.map(({ title, kind }) => h("th", { scope: "col", class: kind }, title));
  const line = (row: T) => h("tr", {}, ...shown.map((column) =>
    h("td", { class: column.kind, "data-title": column.title }, column.cell(row))));
  const stacks = shown.filter(({ kind }) => !kind?.includes("wide")).length > MAX_NARROW_COLUMNS;
  const names = { "aria-label": label, "data-key": label, "data-scrolls": true };
  const kind = stacks ? "table stacks" : "table";
  return h("div", { class: kind, role: "group", tabindex: 0, ...names },
    h("table", {}, h("thead", {}, h("tr", {}, ...head)), h("tbody", {}, ...rows.map(line))));
}
