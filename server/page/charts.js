// Keeps the reports of the last minutes, and charts them.
import { byId, element } from "./elements.js";
import { panelsFor } from "./panels.js";

const SHORTEST_S = 30;
const LONGEST_S = 300;
const HEIGHT = 112;

const history = []; // of { time, report }; one with no report is a gap
let charts = [];

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const ago = (seconds) => (seconds === 0 ? "now" : seconds % 60 === 0 ? `${seconds / 60}m` : `${seconds}s`);

function optionsFor({ unit, lines }) {
  const axis = { stroke: colour("faint"), font: "10px Inter, system-ui, sans-serif", ticks: { show: false } };
  const grid = { stroke: colour("line"), width: 1 };
  return {
    width: 0,
    height: HEIGHT,
    padding: [10, 12, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, sync: { key: "all" }, points: { size: 6 } },
    scales: {
      x: { time: false, range: (_, first) => [Math.min(first, -SHORTEST_S), 0] },
      y: { range: (_, __, highest) => [0, 1.1 * (highest || 1)] },
    },
    axes: [
      {
        ...axis,
        size: 20,
        incrs: [10, 20, 30, 60, 120],
        grid: { show: false },
        values: (_, at) => at.map(ago),
      },
      { ...axis, size: 48, space: 24, grid, values: (_, at) => at.map(unit) },
    ],
    series: [
      {},
      ...lines.map(([, tone, , style]) => ({
        stroke: colour(tone),
        width: style === "bound" ? 1 : 1.6,
        dash: style === "bound" ? [6, 6] : undefined,
        fill: style === "area" ? `${colour(tone)}26` : undefined,
        points: { show: false },
      })),
    ],
  };
}

class Chart {
  constructor(panel) {
    this.panel = panel;
    this.values = panel.lines.map(() => element("b"));
    const keys = panel.lines.map(([label, tone], line) => {
      const key = element("span", {}, `${label} `, this.values[line]);
      key.style.setProperty("--tone", `var(--${tone})`);
      return key;
    });
    const frame = element("div");
    const caption = element("figcaption", {}, `${panel.title} `, element("small", {}, panel.subject));
    const legend = element("div", { className: "legend" }, ...keys);
    this.card = element("figure", { className: "card chart" }, caption, frame, legend);

    const hooks = { setCursor: [(plot) => this.showValues(plot)] };
    this.plot = new uPlot({ ...optionsFor(panel), hooks }, this.columns(), frame);
    this.sizer = new ResizeObserver(() => this.plot.setSize({ width: frame.clientWidth, height: HEIGHT }));
    this.sizer.observe(frame);
  }

  // What is not a number, such as an unbounded capacity, is not drawn.
  columns() {
    const parts = history.map(({ report }) => report && this.panel.partOf(report));
    const column = ([, , read]) =>
      parts.map((part) => part && read(part)).map((y) => (Number.isFinite(y) ? y : null));
    return [history.map(({ time }) => time - history.at(-1).time), ...this.panel.lines.map(column)];
  }

  // Those under the pointer, or else the newest.
  showValues({ data, cursor }) {
    const at = cursor.idx ?? data[0].length - 1;
    for (const [line, value] of this.values.entries()) {
      value.textContent = this.panel.unit(data[line + 1][at] ?? null);
    }
  }

  update() {
    const columns = this.columns();
    for (const [line, [, , , style]] of this.panel.lines.entries()) {
      this.plot.series[line + 1].alpha = style === "rare" && !columns[line + 1].some(Boolean) ? 0 : 1;
    }
    this.plot.setData(columns);
    this.showValues(this.plot);
  }

  destroy() {
    this.sizer.disconnect();
    this.plot.destroy();
  }
}

export function buildCharts(poolName, downstreamNames) {
  for (const chart of charts) chart.destroy();
  charts = panelsFor(poolName, downstreamNames).map((panel) => new Chart(panel));
  byId("charts").replaceChildren(...charts.map((chart) => chart.card));
  for (const chart of charts) chart.update();
}

// A null report leaves a gap.
export function addToCharts(report) {
  const time = Date.now() / 1e3;
  history.push({ time, report });
  while (history[0].time < time - LONGEST_S) history.shift();
  for (const chart of charts) chart.update();
}
