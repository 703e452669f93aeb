// What surrounds both pages: the top bar, and the theme.
import "./base.css";
import "./result.css";
import { h } from "./dom";
import { icon } from "./icons";
import { changeKey } from "./key";
import { load, save } from "./storage";
import { iconButton } from "./widgets";

const systemDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = () => (systemDark.matches ? "dark" : "light");

function setTheme(theme: string): void {
  document.documentElement.dataset.theme = theme;
  dispatchEvent(new Event("themechange"));
}

function toggleTheme(): void {
  const theme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  save("theme", theme === systemTheme() ? null : theme);
  setTheme(theme);
}

export function mountShell(page: "playground" | "dashboard", main: HTMLElement): void {
  const applyTheme = () => setTheme(load("theme") ?? systemTheme());
  systemDark.addEventListener("change", applyTheme);
  applyTheme();
  const link = (name: string, label: string) => h("a", {
    href: `../${name}/`, class: `to-${name}`, "aria-current": name === page && "page",
  }, label);
  document.body.append(
    h("header", { class: "top" },
      h("span", { class: "brand" }, icon("logo"), h("span", {}, "cee")),
      h("nav", { "aria-label": "Pages" },
        link("playground", "Playground"), link("dashboard", "Dashboard")),
      iconButton("API key", changeKey, "key"),
      iconButton("Switch theme", toggleTheme, "theme")),
    main);
}
