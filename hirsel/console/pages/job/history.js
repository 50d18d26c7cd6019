import { h } from "../../core/dom.js";
import { words } from "../../core/format.js";
import { folded, subheading, titled, when } from "../../parts/page.js";
import { runsTable } from "../../parts/runs.js";
import { empty } from "../../parts/states.js";
import { pagedTable } from "../../parts/table.js";

const ACTIONS = { pause: "Paused", resume: "Resumed", cancel: "Cancelled" };

export function historyTab(view, { signal }) {
  const changes = pagedTable({
    label: "Changes",
    columns: [
      {
        title: "Change",
        kind: "main",
        cell: ({ action, detail }) => titled(detail || (ACTIONS[action] ?? words(action))),
      },
      { title: "By", cell: ({ holder }) => holder ?? h("span.hint", "Not through the console") },
      { title: "When", kind: "time", cell: ({ at }) => when(at) },
    ],
    load: view.pages("changes"),
    signal,
    refreshIf: view.isChanging,
    whenEmpty: () =>
      empty(
        "Nothing was changed during this run",
        "Pauses, blocks, added seeds and raised limits are listed here.",
      ),
  });
  return [
    subheading("Changes to this run"),
    changes,
    subheading("Runs"),
    runsTable(view.job.id, view.place("launches"), signal),
    folded("Settings of this run", h("pre", JSON.stringify(view.job.settings, null, 2))),
  ];
}
