// The lists of jobs and of dead letters.
import { get } from "../shared/api";
import { fill, h } from "../shared/dom";
import { moment, nanoseconds, size, visibleName } from "../shared/format";
import { apiTitle } from "../shared/other-apis";
import { type JobRecord, type Language, STATUSES, VERDICTS } from "../shared/types";
import { badge, stateLabel } from "../shared/verdict";
import { button, type Choices, empty, field, select } from "../shared/widgets";
import { type Column, heading, href, table, type View, whenChanged } from "./view";

const PAGE_SIZE = 25;
const FILTERS = ["status", "verdict", "language", "tenant"] as const;
type Filters = Partial<Record<(typeof FILTERS)[number], string>>;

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

function filterBar(filters: Filters, languages: Language[], operator: boolean): HTMLElement[] {
  const apply = (name: string, value: string) => {
    location.hash = href("#/jobs", { ...filters, [name]: value });
  };
  const menu = (name: keyof Filters, label: string, choices: Choices) => {
    const control = select([["", "Any"], ...choices], filters[name] ?? "", (v) => apply(name, v));
    control.dataset.key = name;
    return field(label, control);
  };
  const tenant: HTMLInputElement = h("input", {
    type: "search", value: filters.tenant, placeholder: "Any", "data-key": "tenant",
    onchange: () => apply("tenant", tenant.value),
  });
  return [
    menu("status", "Status", STATUSES.map((status) => [status, stateLabel(status)])),
    menu("verdict", "Outcome", VERDICTS.map((verdict) => [verdict, stateLabel(verdict)])),
    menu("language", "Language", languages.map(({ id, name }) => [id, name])),
    ...(operator ? [field("Tenant", tenant)] : []),
  ];
}

/** `trail` holds the last job of every page before this one, so that paging can go back. */
function pager(filters: Filters, trail: string[], next: string | undefined): HTMLElement {
  const step = (label: string, to: string[] | false) => {
    const control = button(label, () => {
      if (to) location.hash = href("#/jobs", { ...filters, after: to.join(",") });
    });
    control.disabled = !to;
    return control;
  };
  return h("div", { class: "pager" }, h("span", { class: "muted" }, `Page ${trail.length + 1}`),
    step("Newer", trail.length > 0 && trail.slice(0, -1)),
    step("Older", !!next && [...trail, next]));
}

function noJobs(narrowed: boolean): HTMLElement {
  return narrowed
    ? empty("No job matches", h("a", { href: "#/jobs" }, "Clear the filters"), " to see all jobs.")
    : empty("No jobs yet", "Submit one with ", h("code", {}, "cee run FILE"),
      ", the playground or the API, and it appears here.");
}

export function jobs(query: URLSearchParams, languages: Language[], operator: boolean): View {
  const filters: Filters = Object.fromEntries(FILTERS.map((name) => [name, query.get(name) ?? ""]));
  const trail = query.get("after")?.split(",") ?? [];
  const list = h("div", { class: "card" });
  const draw = whenChanged((records: JobRecord[]) => {
    const page = records.slice(0, PAGE_SIZE);
    const { id, state, language, tenant, api, time, memory, created } = COLUMNS;
    const byApi = page.some((job) => (job.api ?? "cee") !== "cee") && api;
    const next = records.length > PAGE_SIZE ? page.at(-1)?.id : undefined;
    fill(list,
      page.length
        ? table("Jobs", [id, state, language, operator && tenant, byApi, time, memory, created],
          page)
        : noJobs(query.size > 0),
      (!!next || trail.length > 0) && pager(filters, trail, next));
  });
  const path = href("dashboard/jobs",
    { ...filters, before: trail.at(-1), limit: String(PAGE_SIZE + 1) });
  return {
    title: "Jobs",
    element: h("div", { class: "view" }, heading("Jobs"),
      h("div", { class: "filters" }, ...filterBar(filters, languages, operator)), list),
    refresh: async () => draw(await get(path)),
  };
}

export function deadLetters(): View {
  const list = h("div", { class: "card" });
  const draw = whenChanged((records: JobRecord[]) => {
    const { id, language, tenant, attempts, cause, created } = COLUMNS;
    fill(list, records.length
      ? table("Dead letters", [id, language, tenant, cause, attempts, created], records)
      : empty("No dead letters", "Every accepted job has reached a result of its own."));
  });
  const about = h("p", { class: "muted" },
    "These jobs lost their worker on every attempt. Retry or purge them with ",
    h("code", {}, "cee dead-letters"), ".");
  return {
    title: "Dead letters",
    element: h("div", { class: "view" }, heading("Dead letters"), about, list),
    refresh: async () => draw(await get("dashboard/dead-letters")),
  };
}
