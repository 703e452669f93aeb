import "./editor.css";
import { h } from "../shared/dom";
import { visibleName } from "../shared/format";
import type { SourceFile } from "../shared/program";

export function fileTabs(files: SourceFile[], shown: SourceFile, open: (file: SourceFile) => void) {
  const tabs = files.map((file) => h("button", {
    type: "button",
    "aria-pressed": String(file === shown),
    "data-key": `file:${file.name}`,
    onclick: () => open(file),
  }, visibleName(file.name)));
  const names = { "aria-label": "Files", "data-key": "Files", "data-scrolls": true };
  return h("div", { class: "file-tabs", role: "group", ...names }, ...tabs);
}
