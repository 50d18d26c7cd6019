// The small pieces that pages are put together from.

import { h } from "../core/dom.js";
import { dateOf, moment, number, words } from "../core/format.js";
import { hrefOf } from "../core/router.js";

const LOOKS = {
  running: ["busy"],
  working: ["busy"],
  importing: ["busy"],
  paused: ["warn"],
  interrupted: ["warn"],
  waiting: ["warn"],
  partial: ["warn"],
  limit: ["warn", "Reached a limit"],
  finished: ["good"],
  complete: ["good"],
  done: ["good"],
  blocked: ["bad"],
  failed: ["bad"],
  stopped: ["bad"],
};
const SHORTFALLS = ["failed", "blocked", "partial", "limit"];

export function brand() {
  return h(
    "a.brand",
    { href: "#/jobs" },
    h("img", { src: "console/icon.svg", alt: "", width: 26, height: 26 }),
    "Hirsel",
  );
}

/** A page's heading, which also sets the tab's title. `back` is a link's text and address. */
export function heading(title, { lead, actions, back } = {}) {
  document.title = `${title} · Hirsel`;
  return h(
    "div.heading",
    h(
      "div",
      back && h("a.back", { href: back[1] }, `← ${back[0]}`),
      h("h1", title),
      lead && h("p.lead", lead),
    ),
    h("div.actions", actions),
  );
}

export function subheading(title, lead, ...actions) {
  return h("div.heading", h("div", h("h2", title), lead && h("p.lead", lead)), h("div.actions", actions));
}

export function card(title, ...content) {
  return h("section.card.stack", title && h("h2", title), content);
}

export function folded(title, ...content) {
  return h("details.card", h("summary", title), h("div.stack", content));
}

export function badge(tone, text) {
  return h(`span.badge.${tone}`, text);
}

/** A badge for the state of a job, a seed, a check or a package. */
export function stateBadge(state) {
  const [tone, text = words(state)] = LOOKS[state] ?? ["quiet"];
  return badge(tone, text);
}

/** A run that has finished shows the worst verdict among its seeds. */
export function runBadge({ state, outcomes }) {
  if (state !== "finished") return stateBadge(state);
  if (!outcomes) return badge("quiet", "Ended");
  const worst = SHORTFALLS.find((outcome) => outcomes[outcome]);
  if (!worst) return stateBadge(state);
  const seeds = Object.values(outcomes).reduce((sum, each) => sum + each);
  const [tone, text = words(worst)] = LOOKS[worst];
  if (outcomes[worst] === seeds) return badge(tone, text);
  const isAllBad = (outcomes.failed ?? 0) + (outcomes.blocked ?? 0) === seeds;
  return badge(isAllBad ? "bad" : "warn", `${text}: ${number(outcomes[worst])} of ${number(seeds)} seeds`);
}

/** A table's cell with a line of small print. */
export function titled(title, ...details) {
  return [h("div.url", title), details.map((detail) => detail && h("div.hint.url", detail))];
}

/** Pairs of a name and a value. Those with no value are left out. */
export function facts(...pairs) {
  return h(
    "dl.facts",
    pairs.map(([name, value]) => value && [h("dt", name), h("dd", value)]),
  );
}

export function figure(name, value) {
  return h("div", h("dt", name), h("dd", value));
}

export function when(time) {
  return (
    time && h("time", { datetime: dateOf(time).toISOString(), title: String(dateOf(time)) }, moment(time))
  );
}

export function meter(label, value, most) {
  return h("meter", { "aria-label": label, value, max: most });
}

export function tagLinks(tags) {
  return (
    tags.length > 0 &&
    h(
      "span.tags",
      tags.map((tag) => h("a.tag", { href: hrefOf(["jobs"], { tag }) }, tag)),
    )
  );
}
