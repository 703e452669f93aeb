// Chooses the view from the address, keeps it fresh, and says so when it is not.
import { mountShell } from "../shared/shell";
import { ApiError, get, getAnswer, hasStatus, isPassing } from "../shared/api";
import { fill, h } from "../shared/dom";
import { moment } from "../shared/format";
import { messageOf, problem } from "../shared/problem";
import type { Language, Stats } from "../shared/types";
import { notice } from "../shared/widgets";
import { job } from "./job";
import { deadLetters, jobs } from "./jobs";
import { overview, rangeOf } from "./overview";
import { problems } from "./problems";
import { arriveAtPlace, leavePlace } from "./reading-place";
import { usage } from "./usage";
import { address, href, type Server, update, type View } from "./view";
import "./dashboard.css";

const REFRESH_MS = 2500;
const SLOW_REFRESH_MS = 15_000;
/** An answer that takes longer leaves the figures marked as stale until it comes. */
const PATIENCE_MS = 2000;
const VIEWS: Partial<Record<string, () => View>> =
  { jobs, problems, usage, "dead-letters": deadLetters };

const sections = h("nav", { class: "sections", "aria-label": "Dashboard" });
const alerts = h("div", { class: "alerts" });
const staleness = h("div", { class: "alerts" });
const content = h("div");

let server: Server | undefined;
let deadLetterCount = 0;
let view: View | undefined;
let viewPath: string | undefined;
/** When the view was last whole and true, or 0 if it has never been. */
let drawnAt = 0;
let viewDueAt = 0;
let timer: number | undefined;
let refreshing = new AbortController();

function drawSections(): void {
  const link = (section: string, label: string, total?: number) => h("a", {
    href: `#/${section}`, "data-key": label,
    "aria-current": section === address().section && "page",
  }, label, !!total && h("span", { class: "badge bad" }, String(total)));
  update(sections, link("", "Overview"), link("jobs", "Jobs"), link("problems", "Problems"),
    server?.operator && link("dead-letters", "Dead letters", deadLetterCount),
    link("usage", "Usage"));
}

function showAddress(): void {
  const { section, id, query } = address();
  const path = `${section}/${id ?? ""}`;
  leavePlace();
  drawSections();
  if (path !== viewPath) {
    view?.close?.();
    view = section === "jobs" && id ? job(id)
      : ((Object.hasOwn(VIEWS, section) ? VIEWS[section] : undefined) ?? overview)();
    viewPath = path;
    drawnAt = 0;
    document.title = `${view.title} · cee`;
    fill(content, view.element);
    if (document.activeElement === content) content.querySelector("h1")?.focus();
    scrollTo(0, 0);
  }
  view?.go?.(query);
  viewDueAt = 0;
  if (staleness.hasChildNodes()) markStale();
  void refresh();
}

function markStale(): void {
  content.classList.add("stale");
  update(staleness, notice("warn", drawnAt ? "These figures are stale" : "Nothing is known yet",
    drawnAt ? `They are from ${moment(drawnAt)}. The server has not answered since.`
      : "The server has not answered."));
}

function markFresh(): void {
  content.classList.remove("stale");
  fill(staleness);
}

function wayBack(): HTMLElement | undefined {
  const { section, id, query } = address();
  const [to, label] = id ? [section, "All jobs"]
    : query.size ? [section, "Clear the filters"] : ["", "Overview"];
  return section || query.size ? h("a", { class: "button", href: `#/${to}` }, label) : undefined;
}

function report(error: unknown): void {
  if (isPassing(error) && drawnAt) markStale();
  else markFresh();
  if (!isPassing(error)) view?.refused?.();
  // What a key that no longer holds had fetched is not for whoever comes next.
  content.hidden = hasStatus(error, 401);
  // Drawn anew each time, an alert would be read aloud every few seconds.
  const message = location.hash + messageOf(error);
  if (alerts.hasChildNodes() && alerts.dataset.message === message) return;
  alerts.dataset.message = message;
  fill(alerts, problem(error, {
    retry: () => void refresh(),
    wayBack: error instanceof ApiError || address().query.size ? wayBack() : undefined,
  }));
}

async function loadStats(signal: AbortSignal): Promise<Server> {
  const path = href("dashboard/stats", { range: rangeOf(address().query) });
  const { value: stats, lacksHistory } = await getAnswer<Stats>(path, signal);
  server ??= { operator: stats.operator, languages: await get<Language[]>("languages", signal) };
  deadLetterCount = stats.dead_letters ?? 0;
  document.body.classList.toggle("no-playground", stats.playground === false);
  drawSections();
  view?.showStats?.(stats, lacksHistory);
  return server;
}

async function refresh(): Promise<void> {
  clearTimeout(timer);
  refreshing.abort();
  const { signal } = (refreshing = new AbortController());
  const slow = setTimeout(() => !signal.aborted && !document.querySelector("dialog") && markStale(),
    PATIENCE_MS);
  const refreshView = async (known: Server) => {
    if (Date.now() < viewDueAt) return;
    await view?.refresh?.(known, signal);
    signal.throwIfAborted();
    drawnAt = Date.now();
    viewDueAt = view?.slow ? drawnAt + SLOW_REFRESH_MS : 0;
    arriveAtPlace();
  };
  try {
    const stats = loadStats(signal);
    await (server && view?.refresh
      ? Promise.all([stats, refreshView(server)]) : refreshView(await stats));
    signal.throwIfAborted();
    markFresh();
    fill(alerts);
  } catch (error) {
    if (!signal.aborted) report(error);
  }
  clearTimeout(slow);
  if (!signal.aborted) timer = window.setTimeout(refreshIfVisible, REFRESH_MS);
}

function refreshIfVisible(): void {
  if (!document.hidden) void refresh();
}

mountShell("dashboard", h("main", {}, sections, alerts, staleness, content));
addEventListener("hashchange", showAddress);
document.addEventListener("visibilitychange", refreshIfVisible);
addEventListener("keychange", () => {
  // Nothing that the last key fetched may stay on the page.
  if (server) location.reload();
});
showAddress();
