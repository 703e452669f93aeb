// The controls of the input panel. Each calls `set` as it is changed.
import { describeBinary } from "../shared/content";
import { h } from "../shared/dom";
import type { Content } from "../shared/types";
import { joinWords, splitWords } from "../shared/words";

export function contentBox(value: Content, placeholder: string, set: (text: string) => void) {
  const box: HTMLTextAreaElement = h("textarea", {
    rows: 2, spellcheck: "false", wrap: "off", placeholder, oninput: () => set(box.value),
  });
  if (typeof value === "string") box.value = value;
  else box.placeholder = `${describeBinary(value)}; typing replaces it`;
  return box;
}

export function wordsBox(words: string[], placeholder: string, set: (words: string[]) => void) {
  const box: HTMLInputElement = h("input", {
    class: "mono", value: joinWords(words), spellcheck: "false", autocapitalize: "off", placeholder,
    oninput: () => set(splitWords(box.value)),
  });
  return box;
}

export function numberBox(
  value: number | undefined, usual: number | string, set: (value?: number) => void,
) {
  const box: HTMLInputElement = h("input", {
    type: "number", min: 0, step: "any", value, placeholder: usual,
    oninput: () => set(box.value ? box.valueAsNumber : undefined),
  });
  return box;
}

export function checkBox(label: string, checked: boolean, set: (checked: boolean) => void) {
  const box: HTMLInputElement = h("input", {
    type: "checkbox", checked, "data-key": label, oninput: () => set(box.checked),
  });
  return h("label", { class: "check" }, box, label);
}
