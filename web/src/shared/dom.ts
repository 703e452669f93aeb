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

export const findByKey = (parent: ParentNode, key: string | undefined) => (key === undefined
  ? null : parent.querySelector<HTMLElement>(`[data-key="${CSS.escape(key)}"]`));

/**
 * Replaces the children. A new element takes over the keyboard's focus and the scroll position of
 * the old one with the same `data-key`. Focus that has no such heir goes to `parent`.
 */
export function fill(parent: HTMLElement, ...children: Child[]): void {
  const focused = parent.contains(document.activeElement) && document.activeElement as HTMLElement;
  const scrolled = [...parent.querySelectorAll<HTMLElement>("[data-scrolls]")]
    .map(({ dataset, scrollLeft, scrollTop }) => [dataset.key, scrollLeft, scrollTop] as const);
  parent.replaceChildren(...present(children));
  for (const [key, left, top] of scrolled) findByKey(parent, key)?.scrollTo(left, top);
  if (!focused || focused === parent) return;
  const heir = focused.isConnected ? focused : findByKey(parent, focused.dataset.key);
  if (!heir) parent.tabIndex = -1;
  (heir ?? parent).focus({ preventScroll: true });
}

/** For an action that must happen once, or that moves something else under the pointer. */
export function ignoreRestOfDoubleClick(): void {
  const done = new AbortController();
  const ignore = (event: MouseEvent) => {
    if (event.detail < 2) {
      done.abort();
    } else {
      event.preventDefault();
      event.stopPropagation();
    }
  };
  for (const type of ["mousedown", "click"] as const) {
    addEventListener(type, ignore, { capture: true, signal: done.signal });
  }
}

export function download(name: string, data: BlobPart): void {
  // An opaque type, so that no browser renders a job's file as a page of this origin.
  const href = URL.createObjectURL(new Blob([data], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
