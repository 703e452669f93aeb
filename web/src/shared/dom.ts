// The only way the pages make elements. A string is always a text node, never markup.

export type Child = Node | string | false | null | undefined;
type Attributes = Record<string, string | number | boolean | undefined | (() => void)>;

const present = (children: Child[]) => children.filter((child): child is Node | string => !!child);

/** An attribute whose value is a function is a listener: `{ onclick: run }`. */
export function h<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[K] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value !== undefined) element.setAttribute(name, String(value));
  }
  element.append(...present(children));
  return element;
}

/** Replaces the children. Keyboard focus moves to the new element with the same `data-key`. */
export function fill(parent: Element, ...children: Child[]): void {
  const focused = document.activeElement;
  const key = parent.contains(focused) ? focused?.getAttribute("data-key") : null;
  parent.replaceChildren(...present(children));
  if (key == null) return;
  const twin = parent.querySelector<HTMLElement>(`[data-key="${CSS.escape(key)}"]`);
  twin?.focus({ preventScroll: true });
}

export function download(name: string, data: BlobPart): void {
  // An opaque type, so that no browser renders a job's file as a page of this origin.
  const href = URL.createObjectURL(new Blob([data], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
