// Search by words, over every job's pages and PDFs.

import { firstOf, get } from "../core/api.js";
import { h, outsideLink, update } from "../core/dom.js";
import { count, number } from "../core/format.js";
import { selectField, textField } from "../parts/fields.js";
import { filters } from "../parts/filters.js";
import { badge, folded, heading, when } from "../parts/page.js";
import { empty, notice } from "../parts/states.js";
import { pagedTable } from "../parts/table.js";

const PAGE_SIZE = 20;
const MOST_COUNTED_BEHIND = 100_000;
const FLAWS = {
  cut: "Only part of it was read",
  scanned: "A PDF with no text, such as a scan",
  encrypted: "A PDF that needs a password",
  damaged: "Damaged",
  too_costly: "Too large or too slow to read",
  unreachable: "Its file cannot be reached just now",
};

export default async function searchPage(route) {
  const { signal } = route;
  const collections = await firstOf("curated-collections", signal);
  const narrowing = filters(
    route,
    [
      textField("q", "Words", { type: "search", autofocus: true }),
      collections.length > 0 &&
        selectField("collection", "Collection", [
          ["", "Any"],
          ...collections.map(({ id, title }) => [id, title]),
        ]),
      textField("site", "Site", { placeholder: "example.org" }),
      selectField("type", "Kind", [
        ["", "Any"],
        ["html", "Pages"],
        ["pdf", "PDFs"],
      ]),
      textField("since", "From", { type: "date" }),
      textField("until", "To", { type: "date" }),
    ],
    () => list.restart(),
  );
  const [found, behind, unread] = [h("p.hint", { role: "status" }), h("div.stack"), h("div")];
  let [isBehind, unreadShown] = [false, "[]"];

  async function load(after, attempt) {
    const query = narrowing.values();
    const answer = await get("search", { ...query, limit: PAGE_SIZE, after }, attempt);
    const { total, more, cut_short, index } = answer;
    isBehind = index.behind > 0;
    update(found, total > 0 && `${more ? "More than " : ""}${count(total, "page")} found`);
    update(
      behind,
      isBehind && notice("warn", behindInWords(index.behind)),
      cut_short && notice("warn", "Too many matches were outside the filters to try them all. Add a word."),
    );
    // Redrawn only when it changes, or a refresh would fold it up.
    const latest = JSON.stringify(index.examples);
    if (latest !== unreadShown) update(unread, index.unread > 0 && unreadList(index));
    unreadShown = latest;
    return { items: answer.hits, next: answer.next };
  }

  const list = pagedTable({
    label: "Results",
    columns: [
      { title: "Page", kind: "main", cell: described },
      { title: "First seen", kind: "time", cell: (hit) => when(hit.first) },
      { title: "Last seen", kind: "time", cell: (hit) => when(hit.last) },
      { title: "Gone by", kind: "time", cell: (hit) => when(hit.gone_by) },
    ],
    load,
    signal,
    refreshIf: () => isBehind,
    moving: true,
    whenEmpty: () =>
      narrowing.values().q
        ? empty("No page has these words", "Try fewer words, or clear the filters.")
        : empty(
            "Search the archive",
            'Put a phrase in quotes, as in "harvest supper". A minus before a word leaves out pages that have it.',
          ),
  });
  return [
    heading("Search", {
      lead: "Find pages and PDFs by their words, and see when those words came and went.",
    }),
    h("div.toolbar", narrowing),
    behind,
    found,
    list,
    unread,
  ];
}

function described({ url, title, snippet, marks, type, in_surroundings, replay_url }) {
  return [
    h(
      "div.url",
      h("strong", outsideLink(replay_url, title || url)),
      type === "pdf" && [" ", badge("quiet", "PDF")],
    ),
    h("div.url", { dir: "auto" }, marked(snippet, marks)),
    h("div.hint.url", url, in_surroundings && " · found in its menus or footer"),
  ];
}

/** The server counts in code points, and JavaScript's strings do not. */
function marked(snippet, marks) {
  const characters = [...snippet];
  const edges = [0, ...marks.flat(), characters.length];
  return edges.slice(1).map((end, place) => {
    const text = characters.slice(edges[place], end).join("");
    return place % 2 ? h("mark", text) : text;
  });
}

function behindInWords(behind) {
  const amount = `${behind >= MOST_COUNTED_BEHIND ? "At least " : ""}${count(behind, "capture")}`;
  return `${amount} ${behind === 1 ? "is" : "are"} not searchable yet, so pages may be missing here.`;
}

function unreadList({ unread, examples }) {
  return folded(
    `${count(unread, "capture")} could not be read in full`,
    examples.map(({ url, at, flaw }) =>
      h("div", h("div.url", url), h("div.hint", FLAWS[flaw], " · ", when(at))),
    ),
    unread > examples.length && h("p.hint", `These are the newest ${number(examples.length)}.`),
  );
}
