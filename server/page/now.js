// Draws each pool and downstream as it is now.
import { byId, element, terms } from "./elements.js";
import { duration, perSecond } from "./units.js";

const MOST_CELLS = 256;

// `counts` says how many there are of each style. Beyond MOST_CELLS, a cell stands for several.
function cells(counts) {
  const total = Object.values(counts).reduce((sum, count) => sum + count);
  const each = Math.max(1, Math.ceil(total / MOST_CELLS));
  const drawn = Object.entries(counts).flatMap(([className, count]) =>
    Array.from({ length: Math.ceil(count / each) }, () => element("i", { className })),
  );
  const title = each > 1 ? `A cell stands for up to ${each}` : "";
  return element("div", { className: total > 48 ? "cells many" : "cells", title }, ...drawn);
}

function bar(share) {
  const filled = element("div");
  filled.style.width = `${100 * Math.min(share, 1)}%`;
  return element("div", { className: "bar" }, filled);
}

function stage(name, detail, drawing) {
  const caption = element("div", { className: "caption" }, name, element("small", {}, detail));
  return element("div", { className: "stage" }, caption, drawing);
}

// A badge that does not apply is false.
function title(kind, name, badges) {
  const shown = badges
    .filter(Boolean)
    .map(([tone, text]) => element("span", { className: `badge ${tone}` }, text));
  const heading = element("h3", {}, element("small", {}, kind), " ", name);
  return element("div", {}, heading, element("div", { className: "badges" }, ...shown));
}

function workersOf({ workers, active, stuck, max, concurrency_limit: limit }) {
  const most = max === "unbounded" ? workers : Math.max(max, workers);
  const allowed = limit === "unbounded" ? most : Math.max(limit, active);
  const idle = Math.max(0, Math.min(workers, allowed) - active);
  return cells({
    stuck,
    busy: active - stuck,
    idle,
    unstarted: allowed - active - idle,
    barred: most - allowed,
  });
}

function drawPool({ name, now, offered, served, outcomes }) {
  const refused = outcomes.rejected + outcomes.discarded;
  // An unbounded queue has no end to fill up to, so it is drawn against its peak.
  const queueEnd = now.queue === "unbounded" ? now.peak_queued : now.queue;
  const queued =
    now.queue === 0 && now.queued === 0 ? "none: direct hand-off" : `${now.queued} of ${now.queue}`;
  return [
    title("Pool", name, [
      now.newest_first && ["notice", "newest first"],
      now.concurrency_limit !== now.max && ["notice", `limit ${now.concurrency_limit}`],
      now.reserved > 0 && ["notice", `${now.reserved} reserved`],
      now.stuck > 0 && ["alarm", `${now.stuck} stuck`],
      outcomes.expired > 0 && ["warning", `${perSecond(outcomes.expired)} expired`],
      outcomes.cancelled > 0 && ["warning", `${perSecond(outcomes.cancelled)} cancelled`],
      outcomes.failed > 0 && ["alarm", `${perSecond(outcomes.failed)} failed`],
    ]),
    stage("Queue", queued, bar(now.queued / Math.max(queueEnd, 1))),
    stage(
      "Workers",
      `${now.active} busy · ${now.workers - now.active} idle · max ${now.max}`,
      workersOf(now),
    ),
    terms("figures", [
      ["Offered", perSecond(offered)],
      ["Served", perSecond(served)],
      ["Refused", perSecond(refused)],
    ]),
  ];
}

function drawDownstream({ name, now, wait, hold, timeouts }) {
  const places = cells({ busy: now.in_use, idle: Math.max(0, now.capacity - now.in_use) });
  return [
    title("Downstream", name, [now.newest_first && ["notice", "newest first"]]),
    stage("Waiting", `${now.waiters} for a place`, bar(now.waiters / (now.waiters + now.capacity))),
    stage("Places", `${now.in_use} held of ${now.capacity}`, places),
    terms("figures", [
      ["Mean wait", duration(wait?.mean ?? null)],
      ["Mean hold", duration(hold?.mean ?? null)],
      ["Timed out", perSecond(timeouts)],
    ]),
  ];
}

export function drawNow({ pools, downstreams, bottleneck }) {
  const card = (kind, draw) => (part) => {
    const isLimit =
      bottleneck.name === part.name && (bottleneck.kind === "downstream") === (kind === "downstream");
    return element("article", { className: `card flow ${kind} ${isLimit ? "limiting" : ""}` }, ...draw(part));
  };
  byId("now").replaceChildren(
    ...pools.map(card("pool", drawPool)),
    ...downstreams.map(card("downstream", drawDownstream)),
  );
}
