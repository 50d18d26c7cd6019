import { pagesOf } from "../core/api.js";
import { h } from "../core/dom.js";
import { sentence } from "../core/format.js";
import { hrefOf } from "../core/router.js";
import { textField } from "../parts/fields.js";
import { filters } from "../parts/filters.js";
import { badge, heading, titled, when } from "../parts/page.js";
import { empty, noMatch } from "../parts/states.js";
import { pagedTable } from "../parts/table.js";

const OUTCOMES = {
  refused: ["warn", "Refused"],
  failed: ["bad", "Failed"],
  unfinished: ["quiet", "Not finished"],
};

export default function changesPage(screen) {
  const narrowing = filters(
    screen,
    [textField("q", "Search changes, jobs and people", { type: "search" })],
    () => list.restart(),
  );
  const list = pagedTable({
    label: "History",
    columns: [
      { title: "Change", kind: "main", cell: described },
      { title: "Job", kind: "prose", cell: jobOf },
      { title: "By", cell: ({ holder }) => holder },
      { title: "When", kind: "time", cell: ({ at }) => when(at) },
    ],
    load: pagesOf("changes", narrowing.values),
    signal: screen.signal,
    whenEmpty: (page) => (narrowing.isSet() ? noMatch(page) : empty("Nothing has been changed yet")),
  });
  return [
    heading("History", { lead: "Who changed what through the console or the API, newest first." }),
    narrowing,
    list,
  ];
}

function described({ action, outcome, detail }) {
  return titled(
    h("span.labelled", sentence(action), outcome in OUTCOMES && badge(...OUTCOMES[outcome])),
    detail,
  );
}

function jobOf({ job, job_name }) {
  return job_name == null ? job : h("a", { href: hrefOf(["jobs", job]) }, job_name || job);
}
