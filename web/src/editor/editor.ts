import { closeBrackets, closeBracketsKeymap, insertBracket } from "@codemirror/autocomplete";
import { defaultKeymap, indentWithTab } from "@codemirror/commands";
import { bracketMatching, indentOnInput, indentUnit } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { Compartment, EditorState, type Extension, findColumn } from "@codemirror/state";
import * as cm from "@codemirror/view";
import { asText } from "../shared/content";
import { h } from "../shared/dom";
import type { SourceFile } from "../shared/program";
import { modeFor } from "./modes";
import { theme } from "./theme";

export interface Mark {
  file: string;
  line: number;
  column: number;
  severity: "error" | "warning";
  message: string;
}

const mode = new Compartment();

const reading: Extension = [
  theme,
  cm.lineNumbers(),
  cm.highlightSpecialChars(),
  cm.keymap.of([...closeBracketsKeymap, ...defaultKeymap, ...searchKeymap]),
  cm.EditorView.contentAttributes.of({ "aria-label": "Source code", tabindex: "0" }),
  mode.of([]),
];

// Left to replace a selection itself, Chromium tries an inline style, and logs a policy error.
const typeOverSelection = cm.EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    const { state } = view;
    if (inputType !== "insertText" || !data || state.selection.main.empty) return false;
    view.dispatch(insertBracket(state, data) ?? state.update(state.replaceSelection(data),
      { userEvent: "input.type", scrollIntoView: true }));
    return true;
  },
});

/** GCC and GHC count a tab up to the next multiple of eight columns; the others count one. */
const tabColumns = (file: string) => (/\.(c|cc|cpp|cxx|h|hh|hpp|hs)$/.test(file) ? 8 : 1);

const writing: Extension = [
  typeOverSelection,
  indentOnInput(),
  bracketMatching(),
  closeBrackets(),
  cm.highlightActiveLine(),
  cm.highlightActiveLineGutter(),
  cm.keymap.of([indentWithTab]),
];

/** Shows one file at a time. Each keeps its own cursor. Undoing is left to the owner. */
export class Editor {
  readonly element = h("div", { class: "editor" });
  private readonly view: cm.EditorView;
  private readonly states = new Map<string, EditorState>();
  private file: SourceFile | undefined;
  private marks: Mark[] = [];

  /** Edits are written into the file's `content`. Without `changed`, it is read-only. */
  constructor(private readonly family: string, private readonly changed?: () => void) {
    // In a document CodeMirror adds a <style>, which the Content-Security-Policy forbids.
    // In a shadow root it uses a constructed style sheet instead.
    const root = this.element.attachShadow({ mode: "open" });
    this.view = new cm.EditorView({ root, parent: root });
  }

  /** If it has shown a file of this name with other text, the cursor goes to the change. */
  open(file: SourceFile): void {
    if (this.file) this.states.set(this.file.name, this.view.state);
    this.file = undefined;
    const known = this.states.get(file.name);
    if (known && !known.readOnly && typeof file.content === "string") {
      if (known !== this.view.state) this.view.setState(known);
      this.changeTo(file.content);
    } else {
      this.view.setState(this.newState(file));
    }
    this.file = file;
    this.drawMarks();
    void modeFor(file.name, this.family).then((extension) => {
      if (this.file === file) this.view.dispatch({ effects: mode.reconfigure(extension) });
    });
  }

  focus(): void {
    this.view.focus();
  }

  goTo(place: Mark): void {
    this.view.dispatch({ selection: { anchor: this.range(place).from }, scrollIntoView: true });
    this.focus();
  }

  /** Underlines the places that messages name, until the next edit. */
  mark(marks: Mark[]): void {
    this.marks = marks;
    this.drawMarks();
  }

  private changeTo(content: string): void {
    const { state } = this.view;
    const [old, text] = [state.doc.toString(), state.toText(content).toString()];
    if (old === text) return;
    const shorter = Math.min(old.length, text.length);
    let [from, tail] = [0, 0];
    while (from < shorter && old[from] === text[from]) from++;
    while (from + tail < shorter && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
    const end = text.length - tail;
    this.marks = [];
    this.view.dispatch({
      changes: { from, to: old.length - tail, insert: text.slice(from, end) },
      selection: { anchor: end },
      effects: cm.EditorView.scrollIntoView(end),
    });
  }

  private range(place: Mark): { from: number; to: number } {
    const { doc } = this.view.state;
    const line = doc.line(Math.min(Math.max(place.line, 1), doc.lines));
    const offset = place.column
      ? findColumn(line.text, place.column - 1, tabColumns(place.file))
      : line.text.search(/\S|$/);
    return { from: line.from + offset, to: line.to };
  }

  private drawMarks(): void {
    const diagnostics = this.marks
      .filter((mark) => mark.file === this.file?.name)
      .map((mark) => ({ ...this.range(mark), severity: mark.severity, message: mark.message }));
    this.view.dispatch(setDiagnostics(this.view.state, diagnostics));
  }

  private newState(file: SourceFile): EditorState {
    const doc = asText(file.content);
    const { changed } = this;
    if (!changed || typeof file.content !== "string") {
      return EditorState.create({ doc, extensions: [reading, EditorState.readOnly.of(true)] });
    }
    const onEdit = cm.EditorView.updateListener.of((update) => {
      if (!update.docChanged || !this.file) return;
      this.file.content = update.state.doc.toString();
      if (this.marks.length) queueMicrotask(() => this.mark([]));
      changed();
    });
    const indent = indentUnit.of(/^(\t| {2}(?=\S)| {4})/m.exec(doc)?.[0] ?? "    ");
    return EditorState.create({ doc, extensions: [reading, writing, indent, onEdit] });
  }
}
