// A button that names the language, and opens a list of them all with a field to search it.
import { fill, h } from "../shared/dom";
import { plural } from "../shared/format";
import { icon } from "../shared/icons";
import type { Language } from "../shared/types";
import { type Family, findFamilies, likeliest } from "./language-search";
import "./language-menu.css";

const STEPS: Partial<Record<string, number>> =
  { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10 };

const versionNumber = ({ version }: Language) => /\d+(\.\d+)+|\d+/.exec(version)?.[0] ?? "";
const noteOn = (language: Language) =>
  (language.available ? versionNumber(language) : "unavailable");
const optionId = (language: Language) => `language-option-${language.id}`;

export class LanguageMenu {
  private readonly opener = h("button", {
    type: "button", class: "button", "aria-haspopup": "dialog", "aria-expanded": "false",
    onclick: () => (this.panel.hidden ? this.open() : this.close()),
  });
  private readonly search = h("input", {
    role: "combobox", "aria-label": "Search the languages", placeholder: "Name or extension",
    "aria-controls": "language-list", "aria-expanded": "true", "aria-autocomplete": "list",
    autocomplete: "off", autocapitalize: "off", spellcheck: "false", oninput: () => this.draw(),
  });
  private readonly list = h("div", {
    id: "language-list", role: "listbox", "aria-label": "Languages", tabindex: -1,
  });
  private readonly status = h("p", { role: "status" });
  private readonly panel = h("div", {
    class: "language-panel", role: "dialog", "aria-label": "Choose a language", hidden: true,
  }, this.search, this.list, this.status);
  readonly element = h("div", { class: "language-menu" }, this.opener, this.panel);
  private current: Language | undefined;
  private shown: Language[] = [];
  private active: Language | undefined;

  constructor(
    private readonly languages: Language[], private readonly chosen: (language: Language) => void,
  ) {
    this.search.addEventListener("keydown", (event) => this.onKey(event));
    // The focus stays in the field, so that its leaving can mean that the menu is done with.
    this.element.addEventListener("mousedown", (event) => {
      if (!this.panel.hidden && event.target !== this.search) event.preventDefault();
    });
    this.search.addEventListener("blur", () => this.setOpen(false));
  }

  show(language: Language): void {
    this.current = language;
    this.opener.title = language.version;
    this.opener.ariaLabel = `Language: ${language.name} ${noteOn(language)}`.trim();
    fill(this.opener, h("span", {}, language.name), " ", h("small", {}, noteOn(language)));
  }

  private setOpen(open: boolean): void {
    this.panel.hidden = !open;
    this.opener.ariaExpanded = String(open);
  }

  private open(): void {
    this.setOpen(true);
    this.search.value = "";
    this.draw();
    this.search.focus();
  }

  private close(): void {
    this.opener.focus();
    this.setOpen(false);
  }

  private choose(language: Language): void {
    this.close();
    if (language !== this.current) this.chosen(language);
  }

  private option(language: Language): HTMLElement {
    return h("div", {
      id: optionId(language), role: "option", "aria-selected": "false",
      "aria-current": language === this.current && "true", onclick: () => this.choose(language),
    }, icon("check"), h("span", {}, language.name), " ", h("small", {}, noteOn(language)));
  }

  /** A family of one needs no heading. */
  private group({ name, languages }: Family): HTMLElement[] {
    const options = languages.map((language) => this.option(language));
    if (this.languages.filter((each) => each.family === name).length === 1) return options;
    return [h("div", { role: "group", "aria-label": name },
      h("div", { class: "family", "aria-hidden": "true" }, name), ...options)];
  }

  private draw(): void {
    const query = this.search.value;
    const families = findFamilies(this.languages, query);
    this.shown = families.flatMap((family) => family.languages);
    fill(this.list, ...families.flatMap((family) => this.group(family)));
    this.list.hidden = !this.shown.length;
    this.search.ariaExpanded = String(!this.list.hidden);
    const count = this.shown.length;
    fill(this.status, count ? plural(count, "language") : "No language matches");
    this.activate(query.trim() ? likeliest(this.shown, query) : this.current, "center");
  }

  private activate(language: Language | undefined, block: ScrollLogicalPosition): void {
    this.active = language;
    this.list.querySelector("[aria-selected=true]")?.setAttribute("aria-selected", "false");
    const option = language && document.getElementById(optionId(language));
    this.search.removeAttribute("aria-activedescendant");
    if (!option) return;
    option.ariaSelected = "true";
    this.search.setAttribute("aria-activedescendant", option.id);
    const pageTop = scrollY;
    option.scrollIntoView({ block });
    scrollTo(scrollX, pageTop);
  }

  private onKey(event: KeyboardEvent): void {
    const step = STEPS[event.key];
    if (event.isComposing) return;
    if (step) {
      const index = this.shown.findIndex((language) => language === this.active) + step;
      this.activate(this.shown[Math.max(0, Math.min(index, this.shown.length - 1))], "nearest");
    } else if (event.key === "Enter") {
      if (this.active) this.choose(this.active);
    } else if (event.key === "Escape") {
      this.close();
    } else {
      return;
    }
    event.preventDefault();
  }
}
