import { pagesOf } from "../core/api.js";
import { h } from "../core/dom.js";
import { number, size, splitList, words } from "../core/format.js";
import { subscribe } from "../core/live.js";
import { hrefOf } from "../core/router.js";
import { changeButton, changeLink } from "../parts/buttons.js";
import { selectField, textField } from "../parts/fields.js";
import { filters } from "../parts/filters.js";
import { importDialog } from "../parts/import-dialog.js";
import { heading, runBadge, tagLinks, when } from "../parts/page.js";
import { empty, noMatch } from "../parts/states.js";
import { pagedTable } from "../parts/table.js";
import { deletedJobs } from "./deleted-jobs.js";

const STATES = ["running", "paused", "interrupted", "importing", "finished", "cancelled"];
const COLUMNS = [
  { title: "Job", kind: "main", cell: (job) => h("div.labelled", jobLink(job), tagLinks(job.tags)) },
  { title: "State", cell: runBadge },
  { title: "Started", kind: "time", cell: (job) => when(job.started) },
  { title: "URLs", kind: "number", cell: (job) => number(job.items) },
  { title: "Size", kind: "number", cell: (job) => size(job.bytes) },
];

export default function jobsPage(screen) {
  const narrowing = filters(
    screen,
    [
      textField("q", "Search by name", { type: "search" }),
      textField("tag", "Tags", { type: "search" }),
      selectField("state", "State", [["", "Any"], ...STATES.map((state) => [state, words(state)])]),
    ],
    () => list.restart(),
  );
  let lastNews = 0;
  subscribe({ type: "job_status", interval: 2 }, screen.signal, () => (lastNews = Date.now()));
  const load = pagesOf("jobs", () => ({ ...narrowing.values(), tag: splitList(narrowing.values().tag) }));
  const list = pagedTable({
    label: "Jobs",
    columns: COLUMNS,
    signal: screen.signal,
    refreshIf: (since) => since <= lastNews,
    load,
    whenEmpty: (page) => (narrowing.isSet() ? noMatch(page) : welcome()),
  });
  const actions = [
    changeLink("Start a crawl", "#/new/jobs"),
    changeButton("Import files…", () => importDialog()),
  ];
  return [heading("Jobs", { actions }), narrowing, list, deletedJobs(screen.signal)];
}

function jobLink({ id, name }) {
  return h("a.url", { href: hrefOf(["jobs", id]) }, h("strong", name || id));
}

function welcome() {
  const advice =
    "Give Hirsel the address of a site, and you can browse its copy while the crawl is still going.";
  return empty(
    "Nothing has been crawled yet",
    advice,
    changeLink("Start your first crawl", "#/new/jobs", null),
  );
}
