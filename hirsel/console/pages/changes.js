import { pagesOf } from "../core/api.js";
import { h } from "../core/dom.js";
import { sentence } from "../core/format.js";
import { hrefOf } from "../core/router.js";
import { textField } from "../parts/fields.js";
import { filters } from "../parts/filters.js";
import { heading, titled, when } from "../parts/page.js";
import { empty, noMatch } from "../parts/states.js";
import { pagedTable } from "../parts/table.js";

export default function changesPage(screen) {
  const narrowing = filters(
    screen,
    [textField("job", "Job ID", { type: "search" }), textField("holder", "By", { type: "search" })],
    () => list.restart(),
  );
  const list = pagedTable({
    label: "History",
    columns: [
      { title: "Change", kind: "main", cell: ({ action, detail }) => titled(sentence(action), detail) },
      { title: "Job", kind: "prose", cell: ({ job }) => job && h("a", { href: hrefOf(["jobs", job]) }, job) },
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
