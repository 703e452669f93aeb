// The lists of jobs and of dead letters.
import { type Answer, getAnswer } from "../shared/api";
import { fill, h } from "../shared/dom";
import { moment, nanoseconds, size, visibleName } from "../shared/format";
import { apiTitle } from "../shared/other-apis";
import { type JobRecord, VERDICTS } from "../shared/types";
import { badge, stateLabel } from "../shared/verdict";
import { button, type Choices, empty, setUsable } from "../shared/widgets";
import { chosenTenant, menuFilter, textFilter } from "./filters";
import { type Column, table } from "./table";
import {
  heading, historyIsAway, href, loading, navigate, update, type View, whenChanged,
} from "./view";

const PAGE_SIZE = 25;

const STATUSES: Choices = [
  ["queued", "Queued"],
  ["running", "Running"],
  ["completed", "Ran to its end, right or wrong"],
  ["failed", "Cut short: a limit, a cancel or a fault"],
];

const used = (value: number | undefined, format: (value: number) => string) =>
  value ? format(value) : "–";

const COLUMNS = {
  id: {
    title: "Job",
    cell: ({ id }) =>
      h("a", { class: "mono", href: `#/jobs/${id}`, "data-key": id }, id.slice(0, 8)),
  },
  state: { title: "Outcome", cell: (job) => badge(job.result?.verdict ?? job.status) },
  language: { title: "Language", kind: "wide", cell: (job) => job.language },
  tenant: { title: "Tenant", kind: "wide prose", cell: (job) => visibleName(job.tenant ?? "") },
  api: { title: "API", kind: "wide", cell: apiTitle },
  time: {
    title: "Time", kind: "number wide", cell: (job) => used(job.result?.time_used, nanoseconds),
  },
  memory: {
    title: "Memory", kind: "number wide", cell: (job) => used(job.result?.memory_used_bytes, size),
  },
  attempts: { title: "Attempts", kind: "number wide", cell: (job) => String(job.attempts ?? 0) },
  cause: { title: "Cause", kind: "prose", cell: (job) => job.error },
  created: {
    title: "Submitted", kind: "number",
    cell: ({ created_at: time }) => h("time", { datetime: time, title: time }, moment(time)),
  },
} satisfies Record<string, Column<JobRecord>>;

/** A list of jobs, a page at a time. Its pager stays, and so keeps the keyboard's focus. */
class Pages {
  private readonly alert = h("div");
  private readonly rows = h("div", {}, loading());
  private readonly number = h("span", { class: "muted" });
  private readonly newer = button("Newer", () => this.turnTo(this.trail.slice(0, -1)));
  private readonly older =
    button("Older", () => this.turnTo(this.next ? [...this.trail, this.next] : this.trail));
  private readonly pager =
    h("div", { class: "pager", hidden: true }, this.number, this.newer, this.older);
  private readonly list = h("div", { class: "card" }, this.rows, this.pager);
  readonly element = h("div", { class: "view" }, this.alert, this.list);
  /** The last job of every page before this one, so that paging can go back. */
  private trail: string[] = [];
  private next: string | undefined;

  /** `what` is a plural, such as "jobs". */
  constructor(private readonly path: string, private readonly what: string) {}

  go(query: URLSearchParams): void {
    this.trail = query.get("after")?.split(",") ?? [];
    this.next = undefined;
    this.list.ariaBusy = "true";
  }

  /** `draw` is given a page that has jobs, and `none` says that there are none at all. */
  async refresh(filters: Record<string, string>, signal: AbortSignal,
    draw: (page: JobRecord[]) => HTMLElement, none: () => HTMLElement): Promise<void> {
    const path =
      href(this.path, { ...filters, before: this.trail.at(-1), limit: String(PAGE_SIZE + 1) });
    const { value, lacksHistory }: Answer<JobRecord[]> = await getAnswer(path, signal);
    const page = value.slice(0, PAGE_SIZE);
    const nothing = lacksHistory ? empty(`No recent ${this.what}`, "There may be older ones.")
      : this.trail.length ? empty(`No older ${this.what}`) : none();
    this.next = value.length > PAGE_SIZE ? page.at(-1)?.id : undefined;
    update(this.alert, lacksHistory && historyIsAway(this.what));
    update(this.rows, page.length ? draw(page) : nothing);
    this.number.textContent = `Page ${this.trail.length + 1}`;
    setUsable(this.newer, this.trail.length > 0);
    setUsable(this.older, this.next !== undefined);
    this.pager.hidden = !this.next && !this.trail.length;
    this.list.hidden = false;
    this.list.ariaBusy = "false";
  }

  hide(): void {
    fill(this.alert);
    this.list.hidden = true;
  }

  private turnTo(trail: string[]): void {
    navigate({ after: trail.join(",") });
  }
}

function noJobs(narrowed: boolean): HTMLElement {
  return narrowed
    ? empty("No job matches", h("a", { href: "#/jobs" }, "Clear the filters"), " to see all jobs.")
    : empty("No jobs yet", "Submit one with ", h("code", {}, "cee run FILE"),
      ", the playground or the API, and it appears here.");
}

function jobTable(page: JobRecord[], operator: boolean): HTMLElement {
  const { id, state, language, tenant, api, time, memory, created } = COLUMNS;
  const byApi = page.some((job) => (job.api ?? "cee") !== "cee") && api;
  return table("Jobs",
    [id, state, language, operator && tenant, byApi, time, memory, created], page);
}

export function jobs(): View {
  const language = menuFilter("language", "Language", []);
  const tenant = textFilter("tenant", "Tenant", "Any");
  const filters = [
    textFilter("id", "Id", "Or its start"),
    menuFilter("status", "Status", STATUSES),
    menuFilter("verdict", "Outcome", VERDICTS.map((verdict) => [verdict, stateLabel(verdict)])),
    language, tenant,
  ];
  const pages = new Pages("dashboard/jobs", "jobs");
  const offerLanguages = whenChanged((choices: Choices) => language.setChoices(choices));
  let query = new URLSearchParams();
  tenant.element.hidden = true;
  return {
    title: "Jobs",
    element: h("div", { class: "view" }, heading("Jobs"),
      h("div", { class: "filters" }, ...filters.map((filter) => filter.element)), pages.element),
    go(asked) {
      query = asked;
      for (const filter of filters) filter.show(query);
      pages.go(query);
    },
    async refresh({ operator, languages }, signal) {
      tenant.element.hidden = !operator;
      offerLanguages(languages.map(({ id, name }) => [id, name]));
      const wanted = Object.fromEntries(filters.map(({ name }) =>
        [name, query.get(name)?.trim() ?? ""]));
      wanted.tenant = await chosenTenant(query, signal);
      await pages.refresh(wanted, signal, (page) => jobTable(page, operator),
        () => noJobs(query.size > 0));
    },
    refused: () => pages.hide(),
  };
}

export function deadLetters(): View {
  const pages = new Pages("dashboard/dead-letters", "dead letters");
  const { id, language, tenant, attempts, cause, created } = COLUMNS;
  const about = h("p", { class: "muted" },
    "These jobs lost their worker on every attempt. Retry or purge them with ",
    h("code", {}, "cee dead-letters"), ".");
  return {
    title: "Dead letters",
    element: h("div", { class: "view" }, heading("Dead letters"), about, pages.element),
    go: (query) => pages.go(query),
    refresh: (_, signal) => pages.refresh({}, signal,
      (page) => table("Dead letters", [id, language, tenant, cause, attempts, created], page),
      () => empty("No dead letters", "One is listed for as long as its job is kept.")),
    refused: () => pages.hide(),
  };
}
