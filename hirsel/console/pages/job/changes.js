// The pages that are new, gone or changed since another run, and how one of them differs.

import { firstOf } from "../../core/api.js";
import { fill, h, outsideLink, update } from "../../core/dom.js";
import { count, moment, number, sentence } from "../../core/format.js";
import { go } from "../../core/router.js";
import { keepFresh } from "../../core/timing.js";
import { selectField, textField } from "../../parts/fields.js";
import { filters } from "../../parts/filters.js";
import { card, folded, meter, subheading, titled } from "../../parts/page.js";
import { empty, loaded, noMatch, notice } from "../../parts/states.js";
import { pagedTable } from "../../parts/table.js";

const FATES = {
  changed: ["Changed", "No page has changed"],
  new: ["New", "No page is new"],
  gone: ["Gone", "No page has gone"],
  unchecked: ["Not compared", "Every page could be compared"],
  incidental: ["Only clocks or shared parts", "No page differs only in clocks or shared parts"],
};
const VERDICTS = {
  changed: "It has changed.",
  new: "It is new.",
  gone: "It has gone.",
  unchecked: "It could not be compared.",
  incidental: "It differs only in clocks, tokens or parts that many pages share.",
  unchanged: "It has not changed.",
};
const PLACES = { title: "Title", picture: "Picture", surroundings: "Menu, sidebar or footer" };
const WITHHELD = "It is withheld, so its text is not shown.";

export async function changesTab(view, tab) {
  const { query, signal } = tab;
  const against = query.get("against");
  const ask = () => view.get("comparison", { against }, signal);
  let [summary, runs] = await Promise.all([ask(), firstOf(view.place("launches"), signal)]);
  const element = h("div.stack");
  const body = h("div.stack");
  let shown;

  function show() {
    if (!summary.against)
      return update(body, empty("There is no earlier run", "Run this job again to see which pages change."));
    if (!summary.counts) {
      shown = null;
      return update(body, progress(summary));
    }
    if (!shown)
      fill(body, (shown = query.has("url") ? pageView(view, tab, summary) : lists(view, tab, summary)));
    shown.show?.(summary);
  }

  const refresh = async () => {
    summary = await ask();
    show();
  };
  keepFresh(signal, refresh, { isChanging: (since) => !summary.counts || view.isChanging(since) });
  show();
  return fill(element, !query.has("url") && runs.length > 1 && chooser(view, runs, summary), body);
}

function chooser(view, runs, summary) {
  const own = view.job.launch;
  const other = summary.launch === own ? summary.against : summary.launch;
  const options = runs
    .filter((run) => run.number !== own)
    .map(({ number: run, started }) => [String(run), `Run ${run}, of ${moment(started)}`]);
  const field = selectField(
    "against",
    `Compare run ${own} with`,
    [...(other ? [] : [["", "Choose a run"]]), ...options],
    {
      value: String(other ?? ""),
      onchange: ({ target }) =>
        go(["jobs", view.job.id], { launch: view.launch, tab: "changes", against: target.value }),
    },
  );
  return h("div.filters", field);
}

function progress({ pages_done, pages_to_do }) {
  const done = pages_done ? `${number(pages_done)} of ${count(pages_to_do, "page")} that may differ.` : null;
  return empty("Comparing the pages…", done, done && meter("Pages compared", pages_done, pages_to_do));
}

function lists(view, tab, first) {
  const against = tab.query.get("against");
  const given = tab.query.get("fate");
  const fate = Object.hasOwn(FATES, given)
    ? given
    : (["changed", "new", "gone"].find((each) => first.counts[each]) ?? "changed");
  const [told, choices] = [h("div.stack.tight"), h("nav.tabs", { "aria-label": "Kinds of change" })];
  const narrowing = filters(tab, [textField("q", "Search addresses", { type: "search" })], () =>
    list.restart(),
  );
  const described = (page) =>
    titled(
      h("a", { href: view.href("changes", { against, fate, url: page.url }) }, page.title || page.url),
      page.title && page.url,
    );
  const list = pagedTable({
    label: FATES[fate][0],
    columns: [
      { title: "Page", kind: "main", cell: described },
      fate !== "incidental" &&
        fate !== "new" && { title: "What differs", kind: "prose", cell: (page) => whatDiffers(page, first) },
      { kind: "tools", cell: replays },
    ],
    load: view.pages("comparison/pages", () => ({ against, fate, ...narrowing.values() })),
    signal: tab.signal,
    refreshIf: view.isChanging,
    whenEmpty: (page) => (narrowing.isSet() ? noMatch(page) : empty(FATES[fate][1])),
  });
  const element = h("div.stack", told, choices, narrowing, list);
  element.show = ({ launch, against: earlier, counts, is_unfinished }) => {
    const choice = ([each, [title]]) =>
      h(
        "a",
        { href: view.href("changes", { against, fate: each }), "aria-current": each === fate && "true" },
        `${title}: ${number(counts[each])}`,
      );
    update(choices, Object.entries(FATES).map(choice));
    update(
      told,
      h(
        "p",
        `From run ${earlier} to run ${launch}. Pages with no difference at all: ${number(counts.unchanged)}.`,
      ),
      is_unfinished &&
        notice("quiet", "One of the runs has not ended, so this is what it has captured so far."),
    );
  };
  return element;
}

function remarksOn({ reason, redirects_to, before, withheld }, { against }) {
  return [
    reason && `${sentence(reason)}${redirects_to ? `, to ${redirects_to}` : "."}`,
    before?.launch && before.launch !== against && `Compared with its capture in run ${before.launch}.`,
    withheld && WITHHELD,
  ].filter(Boolean);
}

function whatDiffers(page, summary) {
  return [
    page.excerpt.length > 0 && marked(page.excerpt),
    remarksOn(page, summary).map((each) => h("p.url", each)),
  ];
}

function replays({ before, after, url }) {
  const link = (version, text) =>
    version?.replay_url &&
    outsideLink(version.replay_url, text, { class: "button small", "aria-label": `${text}: ${url}` });
  return [link(before, "Before"), link(after, "After")];
}

/** A `pre`, since the words are the page's own. */
function marked(words) {
  const tags = { same: "span", removed: "del", added: "ins" };
  const part = ({ kind, text }) => h(tags[kind], kind !== "same" && h("span.unseen", `${kind}: `), text);
  return h("pre.words", words.map(part));
}

function pageView(view, { query, signal }, summary) {
  const [against, url] = [query.get("against"), query.get("url")];
  const back = h(
    "a.back",
    { href: view.href("changes", { against, fate: query.get("fate") }) },
    "← All changes",
  );
  const difference = async (until) => {
    const page = await view.get("comparison/page", { against, url }, until);
    const version = (each, text) =>
      each?.replay_url && outsideLink(each.replay_url, `${text}, ${moment(each.at)}`, { class: "button" });
    const [own, others] = [true, false].map((counts) => page.lines.filter((line) => line.counts === counts));
    return [
      subheading(
        page.title || "A page's difference",
        h("span.url", page.url),
        version(page.before, "Before"),
        version(page.after, "After"),
      ),
      h("p.url", [VERDICTS[page.fate], ...remarksOn(page, summary)].join(" ")),
      own.length > 0 && card("What differs", own.map(lineOf)),
      others.length > 0 &&
        folded(`${count(others.length, "difference")} in clocks, tokens or shared parts`, others.map(lineOf)),
      page.lines_left_out > 0 && notice("quiet", `${count(page.lines_left_out, "more line")} not shown.`),
    ];
  };
  return h("div.stack", h("div", back), loaded(signal, difference));
}

function lineOf({ place, above, words }) {
  return h(
    "div",
    PLACES[place] && h("p.hint", PLACES[place]),
    above && h("pre.words.hint", above),
    marked(words),
  );
}
