// The terminal that a person answers a program in. It is loaded when it is first needed.
import { FitAddon } from "@xterm/addon-fit";
import { Terminal } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";
import { h } from "../shared/dom";
import { withoutEscapes } from "../shared/escapes";
import { button } from "../shared/widgets";
import { openTerminal } from "./terminal-styles";
import "./terminal.css";

/** The commands that name the window (0 to 2), make a link (8) and set the clipboard (52). */
const IGNORED_COMMANDS = [0, 1, 2, 8, 52];
const MAX_SPOKEN_CHARS = 500;
const MAX_SPOKEN_PIECES = 20;
const HIDE_CURSOR = "\x1b[?25l";

const hasTouchScreen = () => matchMedia("(pointer: coarse)").matches;

export class TerminalView {
  private readonly terminal = new Terminal({
    fontSize: 13, lineHeight: 1.2, scrollback: 10_000, minimumContrastRatio: 4.5, logLevel: "off",
  });
  private readonly screen = h("div", { class: "screen", onclick: () => this.terminal.focus() });
  private readonly keys = h("div", { class: "terminal-keys" },
    this.key("Ctrl+C", "\x03"), this.key("Ctrl+D", "\x04"), this.key("Tab", "\t"),
    this.key("Esc", "\x1b"));
  /** For screen readers. xterm.js's own mode for them drops what some phone keyboards send. */
  private readonly spoken = h("div", { class: "unseen", role: "log" });
  readonly element = h("div", { class: "terminal-view" }, this.screen, this.keys, this.spoken);
  /** Where the focus goes when the program ends. */
  private focusAfter = document.activeElement;
  private readonly disposed = new AbortController();

  /** Fills `parent`, and keeps the size that it has then. */
  constructor(parent: HTMLElement, typed: (text: string) => void) {
    const { terminal } = this;
    const fitter = new FitAddon();
    parent.replaceChildren(this.element);
    terminal.options.fontFamily = getComputedStyle(this.screen).fontFamily;
    this.takeColours();
    addEventListener("themechange", () => this.takeColours(), { signal: this.disposed.signal });
    for (const command of IGNORED_COMMANDS) terminal.parser.registerOscHandler(command, () => true);
    terminal.attachCustomKeyEventHandler((event) => !this.isForBrowser(event));
    terminal.onData((text) => {
      // A key too many must not land in the editor, or press Run.
      this.focusAfter = parent;
      typed(text);
    });
    terminal.loadAddon(fitter);
    openTerminal(terminal, this.screen);
    fitter.fit();
    this.screen.style.flexBasis = `${terminal.element?.offsetHeight ?? 0}px`;
    terminal.textarea?.setAttribute("aria-label", "Terminal. Shift+Tab leaves it.");
    if (!hasTouchScreen()) terminal.focus();
  }

  get size(): { rows: number; columns: number } {
    return { rows: this.terminal.rows, columns: this.terminal.cols };
  }

  write(text: string): void {
    this.terminal.write(text);
    this.spoken.append(withoutEscapes(text.slice(-MAX_SPOKEN_CHARS)));
    if (this.spoken.childNodes.length > MAX_SPOKEN_PIECES) this.spoken.firstChild?.remove();
  }

  clear(): void {
    this.terminal.write("\x1bc");
  }

  /** A phone's keyboard covers half of the page, so it comes up only when it is wanted. */
  askForInput(): void {
    if (hasTouchScreen() && document.activeElement === this.focusAfter) this.terminal.focus();
  }

  /** Takes no more keys, and gives up the focus. */
  end(): void {
    const hadFocus = this.element.contains(document.activeElement);
    this.terminal.options.disableStdin = true;
    this.terminal.attachCustomKeyEventHandler(() => false);
    this.terminal.write(HIDE_CURSOR);
    this.keys.remove();
    if (hadFocus) innermost(this.focusAfter)?.focus({ preventScroll: true });
  }

  dispose(): void {
    this.disposed.abort();
    this.terminal.dispose();
  }

  private key(label: string, text: string): HTMLElement {
    return button(label, () => {
      this.terminal.input(text);
      this.terminal.focus();
    });
  }

  /** Shift+Tab leaves, Ctrl+V pastes, and Ctrl+C copies if there is a selection. */
  private isForBrowser({ key, ctrlKey, shiftKey }: KeyboardEvent): boolean {
    return (key === "Tab" && shiftKey)
      || (ctrlKey && (key === "v" || (key === "c" && this.terminal.hasSelection())));
  }

  private takeColours(): void {
    const { color, backgroundColor } = getComputedStyle(this.screen);
    this.terminal.options.theme = {
      foreground: color, cursor: color, background: backgroundColor, cursorAccent: backgroundColor,
      selectionBackground: "#5b9bf560",
    };
  }
}

/** The editor takes the focus inside its shadow root. */
const innermost = (element: Element | null) =>
  element?.shadowRoot?.querySelector<HTMLElement>("[contenteditable]")
    ?? (element as HTMLElement | null);
