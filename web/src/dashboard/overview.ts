import { type Child, fill, h } from "../shared/dom";
import { count, duration, mebibytes, plural, size, sum, visibleName } from "../shared/format";
import { icon } from "../shared/icons";
import { sentence } from "../shared/problem";
import { type Samples, type Stats, type Verdict, VERDICTS, type Worker } from "../shared/types";
import { stateLabel } from "../shared/verdict";
import { card, empty, gauge, notice, switcher } from "../shared/widgets";
import { Plot } from "./plot";
import { table } from "./table";
import { heading, href, loading, navigate, update, type View } from "./view";

const [TEAL, BLUE, AMBER, RED] = ["#17a589", "#3f86e8", "#e0a020", "#e0525c"];
const COLOURS: Record<Verdict, string> = {
  ok: TEAL, wrong_answer: BLUE, runtime_error: RED, compile_error: "#a070e0",
  timeout: AMBER, oom: "#e878b8", output_limit: "#8aa62c", cancelled: "#8c98a8",
  internal_error: "#9a5b2e", checker_error: "#c47f5a",
};

const peak = (samples: Samples) => Math.max(0, ...samples.map((value) => value ?? 0));

function makePlots() {
  return {
    throughput: new Plot({
      title: "Throughput", about: "", kind: "stack", format: count,
      caption: "Total", series: [{ label: "Jobs", colour: TEAL }],
    }),
    latency: new Plot({
      title: "Latency", about: "From submit to result", kind: "lines", format: duration,
      caption: "Of all",
      series: [
        { label: "Median", colour: BLUE }, { label: "p95", colour: AMBER },
        { label: "p99", colour: RED },
      ],
    }),
    queue: new Plot({
      title: "Queue depth", about: "Waiting for a slot", kind: "area", format: count,
      caption: "Peak",
      series: [{ label: "Jobs waiting", colour: BLUE }],
    }),
    outcomes: new Plot({
      title: "Outcomes", about: "Jobs by verdict", kind: "stack", format: count,
      caption: "Total",
      series: VERDICTS.map((verdict) => ({ label: stateLabel(verdict), colour: COLOURS[verdict] })),
    }),
  };
}

function updatePlots(plots: ReturnType<typeof makePlots>, stats: Stats): void {
  const { series, latency_ms: latency } = stats;
  const { time } = series;
  const verdicts = VERDICTS.map((name) => series.verdicts[name] ?? time.map(() => 0));
  plots.throughput.describe(`Jobs finished in each ${duration(stats.step_seconds * 1000)}`);
  plots.throughput.update(time, [series.finished], [sum(series.finished)]);
  plots.latency.update(time, [series.latency_p50_ms, series.latency_p95_ms, series.latency_p99_ms],
    latency ? [latency.p50, latency.p95, latency.p99] : []);
  plots.queue.update(time, [series.queue_depth], [peak(series.queue_depth)]);
  plots.outcomes.update(time, verdicts, verdicts.map(sum));
}

function tile(label: string, value: number, detail: string, link: string): HTMLElement {
  return h("a", { class: "card tile", href: link, "data-key": label },
    h("span", {}, label), h("strong", {}, count(value)), h("small", {}, detail));
}

function tiles(stats: Stats, range: string, lacksHistory: boolean): Child[] {
  const finished = sum(stats.series.finished);
  const share = Math.floor((100 * sum(stats.series.verdicts.ok ?? [])) / finished);
  return [
    tile("Waiting", stats.queue_depth, "in the queue now", href("#/jobs", { status: "queued" })),
    tile("Running", stats.running, stats.slots ? `on ${plural(stats.slots.total, "slot")}` : "now",
      href("#/jobs", { status: "running" })),
    tile("Finished", finished, `last ${range}${finished ? `, ${share}% OK` : ""}`, "#/jobs"),
    stats.dead_letters !== undefined && tile("Dead letters", stats.dead_letters,
      lacksHistory ? "without the history’s" : stats.dead_letters ? "need a look" : "nothing to do",
      "#/dead-letters"),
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

/** A job is counted with its whole limit, used or not, as the worker counts it. */
const workerMemory = ({ memory_taken_mb: taken, memory_mb: total }: Worker) =>
  (taken === undefined || !total ? "–" : gauge("Memory", taken, total, mebibytes));

const workerLanguages = ({ languages }: Worker) => (languages.length > 8
  ? h("span", { title: languages.join(", ") }, plural(languages.length, "language"))
  : languages.join(", "));

function workerTable(workers: Worker[]): HTMLElement {
  if (!workers.length) {
    return empty("No worker is alive", "Start one with ", h("code", {}, "cee worker"), ".");
  }
  return table("Workers", [
    { title: "Worker", kind: "prose mono", cell: ({ id }) => visibleName(id) },
    { title: "State", kind: "prose", cell: workerState },
    { title: "Backend", cell: (w) => (w.runtime ? `${w.backend} (${w.runtime})` : w.backend) },
    { title: "Busy slots", cell: (w) => gauge("Busy", w.busy, w.slots, count) },
    { title: "Memory in use", cell: workerMemory },
    { title: "Languages", kind: "prose wide", cell: workerLanguages },
  ], workers);
}

export const rangeOf = (query: URLSearchParams) => (query.get("range") === "day" ? "day" : "hour");

function capacity({ storage, workers = [] }: Stats): Child {
  const line = (label: string, value: number, max: number, note: string) => h("div", {},
    h("dt", {}, label), h("dd", {}, max ? gauge(label, value, max, size) : size(value)),
    h("dd", { class: "muted" }, note));
  const memory = (pick: (worker: Worker) => number | undefined) =>
    sum(workers.map((worker) => pick(worker) ?? 0)) * 1024 ** 2;
  return storage && h("dl", { class: "card capacity" },
    line("Memory in use", memory((w) => w.memory_taken_mb), memory((w) => w.memory_mb),
      "Running jobs’ limits, and the warm pool"),
    line("Job storage", storage.stored_bytes, storage.max_stored_bytes, "In Redis"),
    line("Blob storage", storage.blob_bytes, storage.max_blob_bytes,
      plural(storage.blobs, "blob")));
}

function noWorkerReady(workers: Worker[]): Child {
  const reasons = new Set(workers.map((worker) => sentence(worker.reason ?? "")));
  return !workers.some((worker) => worker.ready) && notice("warn", "No worker is ready",
    `${[...reasons].join(" ")} Jobs wait until one is. “cee doctor” tells more.`);
}

export function overview(): View {
  const plots = makePlots();
  const [ranges, alert, room, workers] = [h("div"), h("div"), h("div"), h("div")];
  const figures = h("div", { class: "tiles" }, loading());
  const charts =
    h("div", { class: "plots" }, ...Object.values(plots).map((plot) => plot.element));
  let range = "";
  return {
    title: "Overview",
    element: h("div", { class: "view" }, heading("Overview", ranges), alert, figures, room, charts,
      workers),
    go(query) {
      range = rangeOf(query);
      fill(ranges, switcher("Range", [["hour", "Last hour"], ["day", "Last day"]], range,
        (chosen) => navigate({ range: chosen })));
    },
    showStats(stats, lacksHistory) {
      update(figures, ...tiles(stats, range, lacksHistory));
      update(room, capacity(stats));
      updatePlots(plots, stats);
      update(workers, stats.workers && card("Workers", false, workerTable(stats.workers)));
      update(alert, stats.workers && noWorkerReady(stats.workers));
    },
    close() {
      for (const plot of Object.values(plots)) plot.close();
    },
  };
}
