// The program's files: their tabs and the editor.
import { Editor, type Mark } from "../editor/editor";
import { fileTabs } from "../editor/tabs";
import { fill, h } from "../shared/dom";
import { visibleName } from "../shared/format";
import type { Program, SourceFile } from "../shared/program";
import { dialog, field, iconButton, toast } from "../shared/widgets";

function nameFault(name: string, others: SourceFile[]): string {
  if (name.split("/").some((part) => ["", ".", ".."].includes(part))) {
    return "Give a path inside the work folder, such as util.py or data/input.txt.";
  }
  return others.some((file) => file.name === name) ? "A file already has this name." : "";
}

function askName(title: string, value: string, others: SourceFile[], use: (name: string) => void) {
  const input: HTMLInputElement = h("input", {
    value, required: true, maxlength: 255, spellcheck: "false", autocapitalize: "off",
    oninput: () => input.setCustomValidity(nameFault(input.value.trim(), others)),
  });
  const body = field("File name", input, "A slash makes a folder.");
  void dialog(title, [body], "Save", () => true).then((accepted) => {
    if (accepted) use(input.value.trim());
  });
  input.select();
}

export class SourcePanel {
  readonly element: HTMLElement;
  readonly editor: Editor;
  private readonly bar = h("div", { class: "file-bar" });

  constructor(private readonly program: Program, private readonly changed: () => void) {
    this.editor = new Editor(program.language.family, changed);
    this.element = h("section", { class: "card source", "aria-label": "Source" },
      this.bar, this.editor.element,
      h("p", { class: "keys" }, h("span", {}, "Ctrl+Enter runs"), h("span", {}, "Ctrl+F finds"),
        h("span", {}, "Esc, then Tab, leaves the editor")));
    this.open(program.files[0]);
  }

  goTo(place: Mark): void {
    const file = this.program.files.find(({ name }) => name === place.file);
    if (!file) return;
    this.open(file);
    this.element.scrollIntoView({ block: "nearest" });
    this.editor.goTo(place);
  }

  private open(file: SourceFile): void {
    const { files } = this.program;
    this.editor.open(file);
    fill(this.bar,
      fileTabs(files, file, (chosen) => this.open(chosen)),
      iconButton("Add a file", () => this.add(), "plus"),
      h("span", { class: "spacer" }),
      iconButton("Rename this file", () => this.rename(file), "pencil"),
      files.length > 1 && iconButton("Delete this file", () => this.remove(file), "trash"));
    this.bar.querySelector("[aria-pressed=true]")?.scrollIntoView({ block: "nearest" });
  }

  private commit(file: SourceFile): void {
    this.open(file);
    this.editor.focus();
    this.changed();
  }

  private add(): void {
    askName("Add a file", "", this.program.files, (name) => {
      const file = { name, content: "" };
      this.program.files.push(file);
      this.commit(file);
    });
  }

  private rename(file: SourceFile): void {
    const others = this.program.files.filter((other) => other !== file);
    askName("Rename the file", file.name, others, (name) => {
      file.name = name;
      this.commit(file);
    });
  }

  private remove(file: SourceFile): void {
    const { files } = this.program;
    const index = files.indexOf(file);
    files.splice(index, 1);
    this.commit(files[index - 1] ?? files[0]);
    toast(`Deleted ${visibleName(file.name)}.`, () => {
      while (files.some(({ name }) => name === file.name)) {
        file.name += "~";
      }
      files.splice(index, 0, file);
      this.commit(file);
    });
  }
}
