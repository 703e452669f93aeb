// Chooses the view from the address, and keeps it fresh.
import { mountShell } from "../shared/shell";
import { get } from "../shared/api";
import { fill, h } from "../shared/dom";
import { messageOf, problem } from "../shared/problem";
import type { Language, Stats } from "../shared/types";
import { job } from "./job";
import { deadLetters, jobs } from "./jobs";
import { overview, rangeOf } from "./overview";
import { usage } from "./usage";
import { href, update, type View } from "./view";
import "./dashboard.css";

const REFRESH_MS = 3000;
const SLOW_REFRESH_MS = 15_000;

const sections = h("nav", { class: "sections", "aria-label": "Dashboard" });
const alerts = h("div", { class: "alerts" });
const content = h("div");

let languages: Language[] | undefined;
let view: View | undefined;
let shownHash: string | undefined;
let timer: number | undefined;
/** Rises with each refresh, so that a slow answer to an earlier one is dropped. */
let turn = 0;

function address() {
  const [path = "", ...query] = location.hash.replace(/^#\/?/, "").split("?");
  const [section = "", id] = path.split("/");
  return { section, id, query: new URLSearchParams(query.join("?")) };
}

function makeView(known: Language[], operator: boolean): View {
  const { section, id, query } = address();
  if (section === "jobs") return id ? job(id, known) : jobs(query, known, operator);
  if (section === "dead-letters") return deadLetters();
  return section === "usage" ? usage(query) : overview(query);
}

function drawSections({ operator, dead_letters: dead }: Stats): void {
  const link = (section: string, label: string, total?: number) => h("a", {
    href: `#/${section}`, "data-key": label,
    "aria-current": section === address().section && "page",
  }, label, !!total && h("span", { class: "badge bad" }, String(total)));
  update(sections, link("", "Overview"), link("jobs", "Jobs"),
    operator && link("dead-letters", "Dead letters", dead), link("usage", "Usage"));
}

function show(next: View): void {
  const hadFocus = content.contains(document.activeElement);
  view?.close?.();
  view = next;
  shownHash = location.hash;
  document.title = `${next.title} · cee`;
  fill(content, next.element);
  if (hadFocus && !content.contains(document.activeElement)) content.querySelector("h1")?.focus();
}

function report(error: unknown): void {
  // Drawn anew each time, an alert would be read aloud every few seconds.
  if (alerts.hasChildNodes() && alerts.dataset.message === messageOf(error)) return;
  alerts.dataset.message = messageOf(error);
  fill(alerts, problem(error, () => void refresh()));
}

async function refresh(): Promise<void> {
  const mine = ++turn;
  clearTimeout(timer);
  try {
    const range = rangeOf(address().query);
    const stats = await get<Stats>(href("dashboard/stats", { range }));
    languages ??= await get<Language[]>("languages");
    if (mine !== turn) return;
    document.body.classList.toggle("no-playground", stats.playground === false);
    drawSections(stats);
    if (shownHash !== location.hash) show(makeView(languages, stats.operator));
    await view?.refresh(stats);
    if (mine === turn) fill(alerts);
  } catch (error) {
    if (mine === turn) report(error);
  }
  if (mine !== turn) return;
  timer = window.setTimeout(refreshIfVisible, view?.slow ? SLOW_REFRESH_MS : REFRESH_MS);
}

function refreshIfVisible(): void {
  if (!document.hidden) void refresh();
}

mountShell("dashboard", h("main", {}, sections, alerts, content));
addEventListener("hashchange", () => void refresh());
document.addEventListener("visibilitychange", refreshIfVisible);
void refresh();
