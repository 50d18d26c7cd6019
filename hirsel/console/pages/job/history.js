import { h } from "../../core/dom.js";
import { words } from "../../core/format.js";
import { facts, folded, subheading, titled, when } from "../../parts/page.js";
import { runsTable } from "../../parts/runs.js";
import { empty, loaded } from "../../parts/states.js";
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
    folded(
      "Settings of this run",
      loaded(signal, (until) => settingsOf(view, until)),
    ),
  ];
}

async function settingsOf(view, signal) {
  const lines = await view.get("settings-in-words", {}, signal);
  return [
    facts(...lines.map(({ name, value }) => [name, h("span.url", value)])),
    h("p.hint", "All others are as usual. A seed from a file may have settings of its own."),
  ];
}
