import { type Child, h, ignoreRestOfDoubleClick } from "./dom";
import { icon, type IconName } from "./icons";

export function button(label: string, onclick: () => void, glyph?: IconName, kind = "") {
  return h("button", { type: "button", class: `button ${kind}`, "data-key": label, onclick },
    glyph && icon(glyph), h("span", {}, label));
}

export function iconButton(label: string, onclick: () => void, glyph: IconName) {
  const names = { "aria-label": label, title: label, "data-key": label };
  return h("button", { type: "button", class: "button quiet square", ...names, onclick },
    icon(glyph));
}

export function field(label: string, control: HTMLElement, hint?: string) {
  control.dataset.key ??= label;
  return h("label", { class: "field" }, h("span", {}, label), control,
    hint && h("small", {}, hint));
}

export type Choices = (readonly [value: string, label: string])[];

export function select(choices: Choices, value: string, change: (value: string) => void) {
  const element: HTMLSelectElement = h("select", { onchange: () => change(element.value) },
    ...choices.map(([choice, label]) => h("option", { value: choice }, label)));
  element.value = value;
  return element;
}

/** A row of buttons of which one is pressed. */
export function switcher(
  label: string, choices: Choices, value: string, change: (value: string) => void,
) {
  const buttons = choices.map(([choice, text]) => h("button", {
    type: "button",
    "aria-pressed": String(choice === value),
    "data-key": `${label}:${choice}`,
    onclick: () => change(choice),
  }, text));
  return h("div", { class: "switcher", role: "group", "aria-label": label }, ...buttons);
}

export function card(title: string, aside: Child, ...body: Child[]) {
  return h("section", { class: "card" },
    h("div", { class: "card-head" }, h("h2", {}, title), aside), ...body);
}

export function empty(title: string, ...advice: Child[]) {
  return h("div", { class: "empty" }, h("strong", {}, title), h("p", {}, ...advice));
}

type Tone = "bad" | "warn" | "busy";

export function notice(tone: Tone, title: string, detail: Child, ...actions: Child[]) {
  return h("div", { class: `notice ${tone}`, role: tone === "busy" ? "status" : "alert" },
    icon("alert"), h("div", {}, h("strong", {}, title), h("p", {}, detail)), ...actions);
}

export const remark = (...text: Child[]) => h("p", { class: "remark" }, ...text);

/** A bar, and the same in words. */
export function gauge(label: string, value: number, max: number, format: (n: number) => string) {
  return h("span", { class: value >= max ? "gauge full" : "gauge" },
    h("progress", { value, max, "aria-label": label }), `${format(value)} of ${format(max)}`);
}

/** Unlike a disabled button, it keeps the keyboard's focus. Its action must do nothing. */
export function setUsable(control: HTMLElement, usable: boolean): void {
  control.ariaDisabled = String(!usable);
}

/** Opens a modal form. `accept` returns whether to close it; the promise says if it did. */
export function dialog(
  title: string, body: Child[], action: string, accept: () => boolean, dismiss = "Cancel",
): Promise<boolean> {
  const form = h("form", {}, h("h2", {}, title), ...body, h("div", { class: "actions" },
    button(dismiss, () => element.close()), h("button", { class: "button primary" }, action)));
  const element = h("dialog", { "aria-label": title }, form);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (accept()) element.close("accepted");
  });
  document.body.append(element);
  element.showModal();
  return new Promise((resolve) => {
    element.addEventListener("close", () => {
      element.remove();
      resolve(element.returnValue === "accepted");
    });
  });
}

export function toast(message: string, undo?: () => void): HTMLElement {
  document.querySelector(".toast")?.remove();
  const element = h("div", { class: "toast", role: "status" }, h("span", {}, message),
    undo && button("Undo", () => {
      ignoreRestOfDoubleClick();
      element.remove();
      undo();
    }),
    iconButton("Dismiss", () => element.remove(), "cross"));
  document.body.append(element);
  setTimeout(() => element.remove(), 12_000);
  return element;
}
