import { h } from "../../core/dom.js";
import { number, sentence } from "../../core/format.js";
import { subheading, titled } from "../../parts/page.js";
import { empty } from "../../parts/states.js";
import { pagedTable } from "../../parts/table.js";
import { steeringOf } from "./steering.js";

const LEAD =
  "Some parts of a site, such as calendars, make new addresses without end. Others only show the same pages again: " +
  "sorted, filtered, or in a form to edit them. Hirsel stops following those that bring nothing new. Reopen one if " +
  "you want it all the same: a real trap then runs until a limit or a block ends it.";

export function trapsTab(view, { signal }) {
  const steer = steeringOf(view, () => list.reload());
  const list = pagedTable({
    label: "Closed traps",
    columns: [
      {
        title: "Branch",
        kind: "main",
        cell: ({ family, examples }) => titled(h("strong", family), ...examples),
      },
      { title: "Why it was closed", kind: "prose", cell: ({ reason }) => sentence(reason) },
      { title: "Links stopped", kind: "number", cell: ({ links_stopped }) => number(links_stopped) },
      { kind: "tools", cell: ({ family }) => steer.reopen(family) },
    ],
    load: view.pages("traps"),
    signal,
    refreshIf: view.isChanging,
    whenEmpty: () => empty("No trap has been closed"),
  });
  return [subheading("Closed traps", LEAD), list];
}
