// The program's files: their tabs and the editor.
import { Editor, type Mark } from "../editor/editor";
import { fileTabs } from "../editor/tabs";
import { fill, h } from "../shared/dom";
import { plural, visibleName } from "../shared/format";
import { messageOf } from "../shared/problem";
import type { Program, SourceFile } from "../shared/program";
import { dialog, field, iconButton, toast } from "../shared/widgets";
import type { Draft } from "./draft";
import { isInsideFolder, MAX_FILES, readFiles, TOO_MANY_FILES } from "./drop";
import { followEdits } from "./follow-edits";

function nameFault(name: string, others: SourceFile[]): string {
  if (!isInsideFolder(name)) {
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

/** A starter that nobody has changed makes way for a program, but not for its data. */
function withFiles(program: Program, added: SourceFile[], original: Program): SourceFile[] {
  const isSource = ({ name }: SourceFile) =>
    program.language.extensions.some((extension) => name.toLowerCase().endsWith(extension));
  const isUntouched = JSON.stringify(program.files) === JSON.stringify(original.files);
  const kept = isUntouched && !location.hash && added.some(isSource) ? [] : program.files;
  return [...new Map([...kept, ...added].map((file) => [file.name, file])).values()];
}

export class SourcePanel {
  readonly element: HTMLElement;
  private readonly editor: Editor;
  private readonly bar = h("div", { class: "file-bar" });
  private readonly picker: HTMLInputElement = h("input", {
    type: "file", multiple: true, hidden: true, "aria-label": "Files to add",
    onchange: () => {
      void this.addFiles([...this.picker.files ?? []]);
      this.picker.value = "";
    },
  });
  private files: SourceFile[] = [];
  private openName = "";

  constructor(private readonly draft: Draft) {
    this.editor = new Editor(draft.program.language.family,
      () => draft.commit(`file:${this.openName}`));
    this.element = h("section", { class: "card source", "aria-label": "Source" },
      this.bar, this.editor.element, this.picker,
      h("p", { class: "keys" }, h("span", {}, "Ctrl+Enter runs"), h("span", {}, "Ctrl+F finds"),
        h("span", {}, "Esc, then Tab, leaves the editor")));
    this.show();
  }

  /** For when the draft has another program. Opens the file that has changed, if one has. */
  show(): void {
    const { files } = this.draft.program;
    const before = new Map(this.files.map((file) => [file.name, JSON.stringify(file.content)]));
    const changed = files.filter((file) => before.get(file.name) !== JSON.stringify(file.content));
    const candidates = changed.length ? changed : files;
    this.files = files;
    this.open(candidates.find(({ name }) => name === this.openName) ?? candidates[0] ?? files[0]);
  }

  goTo(place: Mark, ran: Program): void {
    const moved = followEdits(place, ran.files, this.files);
    const file = this.files.find(({ name }) => name === moved?.file);
    if (!moved || !file) return void toast(`There is no ${visibleName(place.file)} any more.`);
    this.open(file);
    this.element.scrollIntoView({ block: "nearest" });
    this.editor.goTo(moved);
  }

  mark(marks: Mark[], ran: Program): void {
    this.editor.mark(marks.flatMap((mark) => followEdits(mark, ran.files, this.files) ?? []));
  }

  async addFiles(chosen: File[]): Promise<void> {
    const { draft } = this;
    try {
      const added = await readFiles(chosen);
      const [first, ...rest] = withFiles(draft.program, added, draft.original);
      if (!first || rest.length >= MAX_FILES) throw new Error(TOO_MANY_FILES);
      draft.apply(`Added ${plural(added.length, "file")}.`,
        (program) => ({ ...program, files: [first, ...rest] }));
    } catch (error) {
      toast(`No file was added. ${messageOf(error)}`);
    }
  }

  private open(file: SourceFile): void {
    const { files } = this;
    this.openName = file.name;
    this.editor.open(file);
    fill(this.bar,
      fileTabs(files, file, (chosen) => this.open(chosen)),
      iconButton("Add a file", () => this.add(), "plus"),
      h("span", { class: "spacer" }),
      iconButton("Add files or a zip from this device", () => this.picker.click(), "upload"),
      iconButton("Rename this file", () => this.rename(file.name), "pencil"),
      files.length > 1 && iconButton("Delete this file", () => this.remove(file.name), "trash"));
    const tab = this.bar.querySelector<HTMLElement>("[aria-pressed=true]");
    tab?.parentElement?.scrollTo(tab.offsetLeft - tab.parentElement.offsetLeft - 40, 0);
  }

  private commit(file: SourceFile): void {
    this.open(file);
    this.editor.focus();
    this.draft.commit();
  }

  private add(): void {
    askName("Add a file", "", this.files, (name) => {
      const file = { name, content: "" };
      this.files.push(file);
      this.commit(file);
    });
  }

  private rename(oldName: string): void {
    const others = this.files.filter(({ name }) => name !== oldName);
    askName("Rename the file", oldName, others, (newName) => {
      const { program } = this.draft;
      const file = this.files.find(({ name }) => name === oldName);
      if (!file) return;
      if (program.entry === oldName) program.entry = newName;
      file.name = newName;
      this.commit(file);
    });
  }

  private remove(removed: string): void {
    const index = this.files.findIndex(({ name }) => name === removed);
    this.openName = this.files[index - 1]?.name ?? "";
    this.draft.apply(`Deleted ${visibleName(removed)}.`, (program) => {
      program.files.splice(index, 1);
      return { ...program, entry: program.entry === removed ? "" : program.entry };
    });
    this.editor.focus();
  }
}
