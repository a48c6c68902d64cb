// Asks the server for a report each second, and hands it to the parts of the page.
import { drawAdvice } from "./advice.js";
import { addToCharts, buildCharts } from "./charts.js";
import { byId, element } from "./elements.js";
import { buildForms, updateForms } from "./forms.js";
import { drawNow } from "./now.js";

const PERIOD_MS = 1000;
const PATIENCE_MS = 5000;

let newest = null;
let chosenPool = "default";

const names = (parts) => parts.map(({ name }) => name);
const shapeOf = (report) => JSON.stringify([names(report.pools), names(report.downstreams)]);

function choosePool(name) {
  chosenPool = names(newest.pools).includes(name) ? name : "default";
  for (const button of byId("pool-choice").children) {
    button.setAttribute("aria-pressed", button.value === chosenPool);
  }
  buildCharts(chosenPool, names(newest.downstreams));
  buildForms(chosenPool, names(newest.downstreams), newest.forms);
  drawChosenPool();
}

function drawChosenPool() {
  updateForms(newest);
  drawAdvice(newest.pools.find(({ name }) => name === chosenPool).advice, !byId("forms").disabled);
}

function drawVerdict({ kind, sentence }) {
  const isLost = kind === "lost";
  document.body.classList.toggle("lost", isLost);
  byId("link").textContent = isLost ? "No answer" : location.host;
  byId("bottleneck").dataset.kind = kind;
  byId("bottleneck").textContent = sentence;
}

function drawOwnMetrics({ series, left_out: leftOut }) {
  const row = (title, ...cells) => element("tr", { title }, ...cells.map((text) => element("td", {}, text)));
  const rows = series.map(({ name, help, labels, value }) =>
    row(help, name, labels.join(", "), value ?? "–"),
  );
  if (leftOut > 0) rows.push(row("", `${leftOut} more are in /metrics`, "", ""));
  byId("own-metrics").hidden = rows.length === 0;
  byId("own-metrics")
    .querySelector("tbody")
    .replaceChildren(...rows);
}

function draw(report) {
  const isAnotherServer = newest === null || shapeOf(newest) !== shapeOf(report);
  newest = report;
  const { pools, downstreams, process } = report;
  addToCharts(report.seconds > 0 ? { pools, downstreams, process } : null);
  if (isAnotherServer) {
    const button = (name) => element("button", { value: name, onclick: () => choosePool(name) }, name);
    byId("pool-choice").replaceChildren(...names(pools).map(button));
    choosePool(chosenPool);
  }
  drawVerdict(report.bottleneck);
  drawNow(report);
  drawChosenPool();
  drawOwnMetrics(report.metrics);
}

async function fetchReport() {
  const reply = await fetch("live", { cache: "no-store", signal: AbortSignal.timeout(PATIENCE_MS) });
  if (!reply.ok) throw new Error(`status ${reply.status}`);
  return reply.json();
}

function drawLoss(error) {
  addToCharts(null);
  drawVerdict({ kind: "lost", sentence: `The server does not answer (${error.message}). Still trying…` });
}

function poll() {
  fetchReport()
    .then(draw, drawLoss)
    .finally(() => setTimeout(poll, PERIOD_MS));
}

// A canvas does not follow the style sheet by itself.
matchMedia("(prefers-color-scheme: dark)").onchange = () =>
  newest && buildCharts(chosenPool, names(newest.downstreams));
poll();
