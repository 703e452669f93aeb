import { type Child, fill, h } from "../shared/dom";
import { count, duration, plural, sum, visibleName } from "../shared/format";
import { icon } from "../shared/icons";
import { type Samples, type Stats, type Verdict, VERDICTS, type Worker } from "../shared/types";
import { stateLabel } from "../shared/verdict";
import { card, empty, notice, switcher } from "../shared/widgets";
import { Plot } from "./plot";
import { heading, href, meter, table, update, type View, whenChanged } from "./view";

const [TEAL, BLUE, AMBER, RED] = ["#17a589", "#3f86e8", "#e0a020", "#e0525c"];
const COLOURS: Record<Verdict, string> = {
  ok: TEAL, wrong_answer: BLUE, runtime_error: RED, compile_error: "#a070e0",
  timeout: AMBER, oom: "#e878b8", output_limit: "#8aa62c", cancelled: "#8c98a8",
  internal_error: "#9a5b2e", checker_error: "#c47f5a",
};

const peak = (samples: Samples) => Math.max(0, ...samples.map((value) => value ?? 0));
const latest = (samples: Samples) => samples.filter((value) => value !== null).at(-1) ?? null;

function makePlots() {
  return {
    throughput: new Plot({
      title: "Throughput", about: "Jobs finished", kind: "area", format: count,
      summarise: peak, caption: "Peak",
      series: [{ label: "Jobs a minute", colour: TEAL }],
    }),
    latency: new Plot({
      title: "Latency", about: "From submit to result", kind: "lines", format: duration,
      summarise: latest, caption: "Latest",
      series: [
        { label: "Median", colour: BLUE }, { label: "p95", colour: AMBER },
        { label: "p99", colour: RED },
      ],
    }),
    queue: new Plot({
      title: "Queue depth", about: "Waiting for a slot", kind: "area", format: count,
      summarise: peak, caption: "Peak",
      series: [{ label: "Jobs waiting", colour: BLUE }],
    }),
    outcomes: new Plot({
      title: "Outcomes", about: "Jobs by verdict", kind: "stack", format: count,
      summarise: sum, caption: "Total",
      series: VERDICTS.map((verdict) => ({ label: stateLabel(verdict), colour: COLOURS[verdict] })),
    }),
  };
}

function updatePlots(plots: ReturnType<typeof makePlots>, { series, step_seconds }: Stats): void {
  const { time } = series;
  plots.throughput.update(time, [series.finished.map((n) => ((n ?? 0) * 60) / step_seconds)]);
  plots.latency.update(time, [series.latency_p50_ms, series.latency_p95_ms, series.latency_p99_ms]);
  plots.queue.update(time, [series.queue_depth]);
  plots.outcomes.update(time, VERDICTS.map((name) => series.verdicts[name] ?? time.map(() => 0)));
}

function tile(label: string, value: number, detail: string, link: string): HTMLElement {
  return h("a", { class: "card tile", href: link, "data-key": label },
    h("span", {}, label), h("strong", {}, count(value)), h("small", {}, detail));
}

function tiles(stats: Stats, range: string): Child[] {
  const finished = sum(stats.series.finished);
  const share = Math.floor((100 * sum(stats.series.verdicts.ok ?? [])) / finished);
  return [
    tile("Waiting", stats.queue_depth, "in the queue now", href("#/jobs", { status: "queued" })),
    tile("Running", stats.running, stats.slots ? `on ${plural(stats.slots.total, "slot")}` : "now",
      href("#/jobs", { status: "running" })),
    tile("Finished", finished, `last ${range}${finished ? `, ${share}% OK` : ""}`, "#/jobs"),
    stats.dead_letters !== undefined && tile("Dead letters", stats.dead_letters,
      stats.dead_letters ? "need a look" : "nothing to do", "#/dead-letters"),
  ];
}

function workerState({ ready, reason, withdrawn_languages }: Worker): HTMLElement {
  const withdrawals = Object.entries(withdrawn_languages ?? {})
    .map(([id, why]) => `${id} is withdrawn: ${why}`).join("; ");
  return h("span", {},
    h("span", { class: `badge ${ready ? "good" : "bad"}` },
      icon(ready ? "check" : "alert"), ready ? "Ready" : "Not ready"),
    (!ready || withdrawals !== "") && h("small", { class: "prose" }, ready ? withdrawals : reason));
}

function workerTable(workers: Worker[]): HTMLElement {
  if (!workers.length) {
    return empty("No worker is alive", "Start one with ", h("code", {}, "cee worker"), ".");
  }
  return table("Workers", [
    { title: "Worker", cell: ({ id }) => h("span", { class: "mono" }, visibleName(id)) },
    { title: "State", cell: workerState },
    { title: "Backend", cell: (w) => (w.runtime ? `${w.backend} (${w.runtime})` : w.backend) },
    { title: "Busy slots", cell: (w) => meter("Busy", w.busy, w.slots, `${w.busy} of ${w.slots}`) },
    { title: "Languages", kind: "prose wide", cell: (w) => w.languages.join(", ") },
  ], workers);
}

export const rangeOf = (query: URLSearchParams) => (query.get("range") === "day" ? "day" : "hour");

export function overview(query: URLSearchParams): View {
  const range = rangeOf(query);
  const plots = makePlots();
  const [alert, figures, workers] = [h("div"), h("div", { class: "tiles" }), h("div")];
  const drawWorkers = whenChanged((list: Worker[] | undefined) => {
    fill(workers, list && card("Workers", false, workerTable(list)));
    fill(alert, list && !list.some((worker) => worker.ready) && notice("warn",
      "No worker is ready", "Jobs wait until one is. “cee doctor” finds the cause."));
  });
  const ranges = switcher("Range", [["hour", "Last hour"], ["day", "Last day"]], range,
    (chosen) => (location.hash = href("#/", { range: chosen })));
  return {
    title: "Overview",
    element: h("div", { class: "view" }, heading("Overview", ranges), alert, figures,
      h("div", { class: "plots" }, ...Object.values(plots).map((plot) => plot.element)), workers),
    refresh(stats) {
      update(figures, ...tiles(stats, range));
      updatePlots(plots, stats);
      drawWorkers(stats.workers);
    },
    close() {
      for (const plot of Object.values(plots)) plot.close();
    },
  };
}
