import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { fill, h } from "../shared/dom";
import { moment } from "../shared/format";
import type { Samples } from "../shared/types";
import { card } from "../shared/widgets";

interface Series {
  label: string;
  colour: string;
}

interface PlotSpec {
  title: string;
  about: string;
  kind: "area" | "lines" | "stack";
  series: Series[];
  format: (value: number) => string;
  /** What the legend's figures are while the pointer is elsewhere. */
  caption: string;
}

const HEIGHT = 180;
const WHOLE_STEPS = [0, 1, 2, 3, 4, 5, 6, 7].flatMap((e) => [1, 2, 5].map((m) => m * 10 ** e));

/** Running totals: where each series' bar ends, and the next one's begins. */
function stack(columns: Samples[]): Samples[] {
  let total: Samples = [];
  return columns.map((column) => (total = column.map((n, i) => (n ?? 0) + (total[i] ?? 0))));
}

// uPlot's types name this unit, "a value on the scale", by an enum that has no value at run time.
// eslint-disable-next-line @typescript-eslint/no-unsafe-enum-assignment
const unit: uPlot.Series.BarsPathBuilderFacetUnit = 1;

function stackedBars(): uPlot.Series.PathBuilder | undefined {
  const totals = (plot: uPlot, series: number) =>
    Array.from(plot.data[0], (_, i) => (series > 0 ? plot.data[series]?.[i] ?? 0 : 0));
  return uPlot.paths.bars?.({
    size: [0.8, 24, 1],
    disp: {
      y0: { unit, values: (plot, series) => totals(plot, series - 1) },
      y1: { unit, values: totals },
    },
  });
}

function seriesOptions({ kind, series }: PlotSpec): uPlot.Series[] {
  if (kind === "stack") {
    const paths = stackedBars();
    const points = { show: false };
    return series.map(({ colour }) => ({ fill: colour, width: 0, paths, points }));
  }
  return series.map(({ colour }) => ({
    stroke: colour,
    width: 1.75,
    fill: kind === "area" ? `${colour}26` : undefined,
    // A sample with no neighbour has no line, so it needs a dot.
    points: { show: false, size: 5, fill: colour, filter: loneSamples },
  }));
}

function loneSamples(plot: uPlot, series: number): number[] {
  const samples = Array.from<number | null | undefined>(plot.data[series] ?? []);
  return samples.flatMap((value, i) =>
    value != null && samples[i - 1] == null && samples[i + 1] == null ? i : []);
}

/** A chart in a card, with a legend that reads out the samples under the pointer. */
export class Plot {
  readonly element: HTMLElement;
  private readonly canvas = h("div", { class: "plot", role: "img" });
  private readonly legend = h("ul", { class: "legend" });
  private readonly chart: uPlot;
  private readonly resizes: ResizeObserver;
  private readonly repaint = () => this.chart.redraw(false, true);
  private readonly about = h("span", { class: "muted" });
  private columns: Samples[] = [];
  private summaries: Samples = [];

  constructor(private readonly spec: PlotSpec) {
    this.element = card(spec.title, this.about, this.canvas, this.legend);
    this.describe(spec.about);
    this.canvas.setAttribute("aria-label", `${spec.title} over time; the figures follow`);
    this.chart = new uPlot(this.options(), [[], ...spec.series.map(() => [])], this.canvas);
    this.resizes = new ResizeObserver(() => {
      this.chart.setSize({ width: this.canvas.clientWidth, height: HEIGHT });
    });
    this.resizes.observe(this.canvas);
    addEventListener("themechange", this.repaint);
  }

  describe(about: string): void {
    this.about.textContent = about;
  }

  /** `summaries` has one figure for each series, over all of the time. */
  update(time: number[], columns: Samples[], summaries: Samples): void {
    this.summaries = summaries;
    this.columns = columns;
    this.chart.setData([time, ...(this.spec.kind === "stack" ? stack(columns) : columns)]);
    this.drawLegend(this.chart.cursor.idx);
  }

  close(): void {
    removeEventListener("themechange", this.repaint);
    this.resizes.disconnect();
    this.chart.destroy();
  }

  private options(): uPlot.Options {
    const { spec } = this;
    // A canvas knows no CSS variables; the element carries the theme's colours for it.
    const style = getComputedStyle(this.canvas);
    const axis = { stroke: () => style.color, font: "11px system-ui", ticks: { show: false } };
    const clock = (seconds: number) => new Date(seconds * 1000).toTimeString().slice(0, 5);
    return {
      width: 400,
      height: HEIGHT,
      padding: [14, 20, 0, 0],
      legend: { show: false },
      cursor: { y: false, points: { show: false }, drag: { x: false }, sync: { key: "overview" } },
      scales: {
        x: { range: (_plot, min, max) => [min, max + (max - min) / 200] },
        y: { range: (_plot, _min, max) => [0, Math.max(max * 1.1, 2)] },
      },
      axes: [
        {
          ...axis, size: 28, gap: 9, space: 60, grid: { show: false },
          values: (_, at) => at.map(clock),
        },
        {
          ...axis, size: 60, space: 24, incrs: WHOLE_STEPS,
          grid: { stroke: () => style.borderTopColor, width: 1 },
          values: (_, at) => at.map(spec.format),
        },
      ],
      series: [{}, ...seriesOptions(spec)],
      hooks: { setCursor: [(plot) => this.drawLegend(plot.cursor.idx)] },
    };
  }

  private drawLegend(index: number | null | undefined): void {
    const { spec } = this;
    const time = index == null ? undefined : this.chart.data[0][index];
    const caption = time === undefined ? spec.caption : moment(time * 1000);
    fill(this.legend, h("li", {}, caption), ...spec.series.map(({ label, colour }, i) => {
      const samples = this.columns[i] ?? [];
      if (spec.kind === "stack" && i > 0 && !samples.some(Boolean)) return false;
      const value = index == null ? this.summaries[i] : samples[index];
      const swatch = h("i");
      swatch.style.background = colour;
      return h("li", {}, swatch, `${label} `, h("b", {}, value == null ? "–" : spec.format(value)));
    }));
  }
}
