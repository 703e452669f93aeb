import { get, request } from "../shared/api";
import { download, fill, h } from "../shared/dom";
import { count, duration, size, sum, visibleName } from "../shared/format";
import { messageOf } from "../shared/problem";
import { type TenantUsage, type UsageDay, VERDICTS } from "../shared/types";
import { stateLabel } from "../shared/verdict";
import { button, card, empty, switcher, toast } from "../shared/widgets";
import { heading, href, meter, table, type View, whenChanged } from "./view";

const cpu = (seconds: number) => duration(seconds * 1000);

function against(label: string, value: number, quota: number, format = count) {
  if (!quota) return format(value);
  return meter(label, value, quota, `${format(value)} of ${format(quota)}`);
}

function cpuToday({ days }: TenantUsage): number {
  const today = new Date().toISOString().slice(0, 10);
  return days.find((day) => day.date === today)?.cpu_seconds ?? 0;
}

function tenantTable(tenants: TenantUsage[], days: string): HTMLElement {
  const link = ({ tenant }: TenantUsage) => h("a", {
    href: href("#/usage", { days, tenant }), "data-key": `tenant:${tenant}`,
  }, visibleName(tenant));
  const rate = ({ quotas }: TenantUsage) =>
    quotas.rate_limit_rpm ? `${count(quotas.rate_limit_rpm)} a minute` : "None";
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
    { title: "Rate limit", cell: rate },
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

export function usage(query: URLSearchParams): View {
  const days = query.get("days") ?? "30";
  const chosen = query.get("tenant") ?? undefined;
  const body = h("div", { class: "view" });
  const draw = whenChanged((tenants: TenantUsage[]) => {
    const shown = tenants.find(({ tenant }) => tenant === chosen) ?? tenants[0];
    fill(body, h("div", { class: "card" }, shown
      ? tenantTable(tenants, days)
      : empty("No usage yet", "Each job is counted here when it ends.")), shown && dayCard(shown));
  });
  const saveCsv = () => {
    request(href("usage", { days, format: "csv" }))
      .then(async (response) => download("cee-usage.csv", await response.blob()))
      .catch((error: unknown) => toast(messageOf(error)));
  };
  const periods = switcher("Period", [["1", "Today"], ["7", "7 days"], ["30", "30 days"]], days,
    (period) => (location.hash = href("#/usage", { days: period, tenant: chosen })));
  return {
    title: "Usage",
    slow: true,
    element: h("div", { class: "view" },
      heading("Usage", periods, button("CSV", saveCsv, "download")), body),
    async refresh() {
      draw((await get<{ tenants: TenantUsage[] }>(href("usage", { days }))).tenants);
    },
  };
}
