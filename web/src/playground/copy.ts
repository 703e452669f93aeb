import { h } from "../shared/dom";
import { dialog } from "../shared/widgets";

/** Shows text, and copies it. Over plain HTTP a page has no clipboard, so the user must. */
export function offerCopy(title: string, about: string, text: string, rows: number): void {
  const area = h("textarea", { readonly: true, rows, "aria-label": title }, text);
  const status = h("p", { class: "muted", role: "status" }, "\u00a0");
  const copy = async () => {
    area.select();
    area.scrollTop = 0;
    try {
      await navigator.clipboard.writeText(text);
      status.textContent = "Copied to the clipboard.";
    } catch {
      status.textContent = "Press Ctrl+C to copy the selected text.";
    }
  };
  void dialog(title, [h("p", {}, about), area, status], "Copy", () => {
    void copy();
    return false;
  }, "Close");
  void copy();
}
