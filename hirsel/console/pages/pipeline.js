// The agents and the queues between them, drawn from the top down, with each agent below those that feed it.

import { get } from "../core/api.js";
import { fill, h, svg, update } from "../core/dom.js";
import { count, duration, number, size } from "../core/format.js";
import { subscribe } from "../core/live.js";
import { heading } from "../parts/page.js";
import { notice } from "../parts/states.js";

const OLD = 60; // seconds that a message may wait before its queue is marked
const FRONTIER = { name: "frontier", reads: [], writes: [] };
const ROLES = {
  receiver: "Takes in single addresses",
  frontier: "Every address still to fetch",
  "rate-limiter": "Gives each host its turn",
  "crawl-fetcher": "Fetches and writes WARCs",
  render: "Captures in a browser",
  extractor: "Finds links for the frontier",
  spider: "Draws data from pages",
  indexer: "Makes captures replayable",
  cataloguer: "Catalogues documents",
  checker: "Checks that seeds arrived",
  packager: "Checks and stores files",
  "sip-generator": "Describes packages",
  submitter: "Submits packages",
  "cdx-generator": "Indexes packages",
  verifier: "Verifies the stored copy",
  "cdx-merger": "Adds packages to the readers' index",
  watchdog: "Sends alerts and notices",
  "search-indexer": "Makes pages searchable",
  "merge-checker": "Confirms readers' access",
};

export default async function pipelinePage({ signal }) {
  const first = await get("pipeline", {}, signal);
  const [trouble, apart] = [notice("bad"), h("div.level")];
  const groups = connected(linksOf(first));
  const flows = groups
    .filter((group) => group.length > 1)
    .map((group) => flow(group, linksOf(first), signal));
  const loners = groups.filter((group) => group.length === 1).flat();
  const show = (pipeline) => {
    update(trouble, pipeline.trouble);
    for (const each of flows) each.show(pipeline);
    update(
      apart,
      loners.map((name) => h("div.stage", stage(name, pipeline))),
    );
  };
  show(first);
  subscribe({ type: "pipeline", interval: 2 }, signal, show);
  return [
    heading("Pipeline", {
      lead: "Each agent takes work from the queues above it. A queue that keeps growing shows which one is behind.",
    }),
    trouble,
    h("div.flows", flows, h("section.card.stack.apart", h("h2", "On their own"), apart)),
  ];
}

/** Pairs of an agent and one that it feeds, through a queue or through the frontier. */
function linksOf({ agents }) {
  const byQueue = agents.flatMap((from) =>
    agents
      .filter((to) => to !== from && to.reads.some((queue) => from.writes.includes(queue)))
      .map((to) => [from.name, to.name]),
  );
  const links = [["receiver", FRONTIER.name], [FRONTIER.name, "rate-limiter"], ...byQueue];
  return { names: [...new Set([...links.flat(), ...agents.map(({ name }) => name)])], links };
}

function connected({ names, links }) {
  const groups = new Map(names.map((name) => [name, [name]]));
  for (const [from, to] of links) {
    const joined = [...new Set([...groups.get(from), ...groups.get(to)])];
    for (const name of joined) groups.set(name, joined);
  }
  return [...new Set(groups.values())];
}

function flow(names, { links }, signal) {
  const own = links.filter(([from]) => names.includes(from));
  const depthOf = (name, seen = []) =>
    Math.max(
      0,
      ...own
        .filter(([from, to]) => to === name && !seen.includes(from))
        .map(([from]) => 1 + depthOf(from, [...seen, name])),
    );
  const boxes = new Map(names.map((name) => [name, h("div.stage")]));
  const levels = [...Map.groupBy(names, (name) => depthOf(name))].sort(([one], [other]) => one - other);
  const wires = svg("svg.wires", { "aria-hidden": "true" });
  const drawing = h(
    "div.flow",
    wires,
    levels.map(([, level]) =>
      h(
        "div.level",
        level.map((name) => boxes.get(name)),
      ),
    ),
  );
  const element = h(
    "section.card.stack",
    h("h2", names.includes("packager") ? "Preserving" : "Crawling"),
    drawing,
  );

  const wire = ([from, to]) => {
    const [frame, above, below] = [drawing, boxes.get(from), boxes.get(to)].map((each) =>
      each.getBoundingClientRect(),
    );
    const [x1, x2] = [above, below].map(({ left, width }) => left + width / 2 - frame.left);
    const [y1, y2] = [above.bottom - frame.top, below.top - frame.top - 2];
    return svg("path", {
      d: `M${x1} ${y1}C${x1} ${y2 - 8} ${x2} ${y1} ${x2} ${y2 - 6}V${y2}m-4 -5l4 5l4 -5`,
    });
  };
  const observer = new ResizeObserver(() => fill(wires, own.map(wire)));
  for (const each of [drawing, ...boxes.values()]) observer.observe(each);
  signal.addEventListener("abort", () => observer.disconnect());
  element.show = (pipeline) => boxes.forEach((box, name) => update(box, stage(name, pipeline)));
  return element;
}

function stage(name, { agents, queues, leases }) {
  if (name === FRONTIER.name) {
    return h(
      "div.agent.store",
      h("strong", "Frontier"),
      h("span.hint", ROLES[name]),
      h("span.hint", `${count(leases.held, "host")} being fetched`),
    );
  }
  const { alive, cpu, memory, reads, writes } = agents.find((agent) => agent.name === name);
  const isRead = (queue) => agents.some((agent) => agent.reads.includes(queue));
  const shown = (names) => queues.filter((queue) => names.includes(queue.name));
  const isMissed = !alive && shown(reads).some(({ ready }) => ready);
  const status = alive
    ? `${number(alive)} running · ${Math.round(cpu)}% CPU · ${size(memory)}`
    : "Not running";
  return [
    shown(reads).map(queueBox),
    h(
      "div.agent",
      { class: alive ? "good" : isMissed ? "bad" : "quiet" },
      h("strong", name),
      h("span.hint", ROLES[name]),
      h("span.hint", status),
    ),
    shown(writes.filter((queue) => !isRead(queue)))
      .filter(({ ready, parked }) => ready || parked)
      .map(queueBox),
  ];
}

function queueBox({ name, ready, delayed, parked, rate, age }) {
  const waiting = ready + delayed;
  return h(
    "div.queue",
    { class: age > OLD ? "warn" : waiting || rate ? "busy" : "quiet" },
    h("span", name),
    h(
      "span",
      `${number(waiting)} waiting · ${number(rate)}/s`,
      age >= 1 && ` · oldest ${duration(Math.round(age))}`,
    ),
    parked > 0 && h("a", { href: "#/parked" }, `${number(parked)} parked`),
  );
}
