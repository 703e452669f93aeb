import { get, request } from "../shared/api";
import { type Child, download, fill, h } from "../shared/dom";
import { count, duration, size, sum, visibleName } from "../shared/format";
import { messageOf } from "../shared/problem";
import { type TenantUsage, type Usage, type UsageDay, VERDICTS } from "../shared/types";
import { stateLabel } from "../shared/verdict";
import { button, card, empty, gauge, switcher, toast } from "../shared/widgets";
import { findTenant } from "./filters";
import { table } from "./table";
import { heading, href, loading, navigate, update, type View } from "./view";

const cpu = (seconds: number) => duration(seconds * 1000);

function against(label: string, value: number, quota: number, format = count) {
  return quota ? gauge(label, value, quota, format) : format(value);
}

function cpuToday({ days }: TenantUsage): number {
  const today = new Date().toISOString().slice(0, 10);
  return days.find((day) => day.date === today)?.cpu_seconds ?? 0;
}

function tenantTable(tenants: TenantUsage[], days: string, defaultRate: number): HTMLElement {
  const link = ({ tenant }: TenantUsage) => h("a", {
    href: href("#/usage", { days, tenant }), "data-key": `tenant:${tenant}`,
  }, visibleName(tenant));
  const rate = ({ tenant, quotas }: TenantUsage) => {
    const limit = quotas.rate_limit_rpm || defaultRate;
    const holder = tenant === "default" ? " from each address" : "";
    return limit ? `${count(limit)} a minute${holder}` : "None";
  };
  return table("Tenants", [
    { title: "Tenant", kind: "prose", cell: link },
    { title: "Jobs", kind: "number", cell: (t) => count(sum(t.days.map((day) => day.jobs))) },
    { title: "CPU", kind: "number", cell: (t) => cpu(sum(t.days.map((day) => day.cpu_seconds))) },
    {
      title: "CPU today",
      cell: (t) => against("CPU today", cpuToday(t), t.quotas.cpu_seconds_per_day, cpu),
    },
    { title: "Waiting", cell: (t) => against("Waiting", t.queued, t.quotas.max_queued) },
    { title: "Running", cell: (t) => against("Running", t.running, t.quotas.max_running) },
    {
      title: "Stored",
      cell: (t) => against("Stored", t.stored_bytes, t.quotas.max_stored_mb * 2 ** 20, size),
    },
    { title: "Rate limit", kind: "prose", cell: rate },
  ], tenants);
}

function outcomes({ verdicts }: UsageDay): string {
  return VERDICTS.filter((name) => verdicts[name])
    .map((name) => `${stateLabel(name)} ${count(verdicts[name] ?? 0)}`).join(" · ");
}

function dayCard({ tenant, days }: TenantUsage): HTMLElement {
  const active = days.filter((day) => day.jobs).sort((a, b) => b.date.localeCompare(a.date));
  return card(`${visibleName(tenant)}, by day`,
    h("a", { href: href("#/jobs", { tenant }), "data-key": "jobs" }, "Jobs"),
    active.length ? table("Days", [
      { title: "Day (UTC)", cell: (day) => day.date },
      { title: "Jobs", kind: "number", cell: (day) => count(day.jobs) },
      { title: "CPU", kind: "number", cell: (day) => cpu(day.cpu_seconds) },
      { title: "Outcomes", kind: "prose wide", cell: outcomes },
    ], active) : empty("No jobs in this period", "Choose a longer one, or another tenant."));
}

function draw(answer: Usage, days: string, typed: string, chosen?: TenantUsage): Child[] {
  const { tenants, default_rate_limit_rpm: rate } = answer;
  const all = h("a", { href: href("#/usage", { days }), "data-key": "all" }, "All tenants");
  if (typed && !chosen) {
    return [h("div", { class: "card" },
      empty(`No tenant is called “${visibleName(typed)}”`, "See ", all, "."))];
  }
  if (!tenants.length) {
    return [h("div", { class: "card" }, empty("No usage yet", "A job is counted when it ends."))];
  }
  const only = tenants.length === 1 ? tenants[0] : chosen;
  return [
    card(chosen ? "Quotas" : "Tenants", chosen && tenants.length > 1 && all,
      tenantTable(chosen ? [chosen] : tenants, days, rate)),
    only && dayCard(only),
  ];
}

export function usage(): View {
  const [periods, body] = [h("div"), h("div", { class: "view" })];
  let [days, typed, tenant] = ["", "", ""];
  const saveCsv = () => {
    request(href("usage", { days, tenant: tenant || typed, format: "csv" }))
      .then(async (response) => download("cee-usage.csv", await response.blob()))
      .catch((error: unknown) => toast(messageOf(error)));
  };
  return {
    title: "Usage",
    slow: true,
    element: h("div", { class: "view" },
      heading("Usage", periods, button("CSV", saveCsv, "download")), body),
    go(query) {
      [days, typed, tenant] = [query.get("days") ?? "30", query.get("tenant") ?? "", ""];
      fill(periods, switcher("Period", [["1", "Today"], ["7", "7 days"], ["30", "30 days"]], days,
        (period) => navigate({ days: period })));
      fill(body, loading());
    },
    async refresh(_, signal) {
      const answer = await get<Usage>(href("usage", { days }), signal);
      tenant = findTenant(typed, answer.tenants.map((each) => each.tenant)) ?? "";
      const chosen = answer.tenants.find((each) => each.tenant === tenant);
      update(body, ...draw(answer, days, typed, chosen));
    },
    refused: () => fill(body),
  };
}
