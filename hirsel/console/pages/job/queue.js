import { h } from "../../core/dom.js";
import { number, sentence } from "../../core/format.js";
import { blockColumns } from "../../parts/block-dialog.js";
import { textField } from "../../parts/fields.js";
import { filters } from "../../parts/filters.js";
import { badge, subheading, titled } from "../../parts/page.js";
import { empty, noMatch } from "../../parts/states.js";
import { pagedTable } from "../../parts/table.js";
import { steeringOf } from "./steering.js";
import { askWhyButton, whyButton } from "./why.js";

const STATES = {
  queued: ["quiet", "Waiting"],
  leased: ["busy", "Up next"],
  deferred: ["warn", "To be retried"],
};

export function queueTab(view, tab) {
  const { signal } = tab;
  const narrowing = filters(
    tab,
    [textField("q", "Search the queue", { type: "search" }), textField("host", "Host", { type: "search" })],
    () => list.restart(),
  );
  const steer = steeringOf(view, () => [list, blocks].forEach((each) => each.reload()));
  const list = pagedTable({
    label: "Queue",
    columns: [
      {
        title: "Address",
        kind: "main",
        cell: ({ url, via, reason }) => titled(url, via && `Found on ${via}`, sentence(reason)),
      },
      { title: "State", cell: ({ state }) => badge(...(STATES[state] ?? ["quiet", sentence(state)])) },
      { title: "Links from a seed", kind: "number", cell: ({ hops }) => number(hops) },
      { kind: "tools", cell: ({ url }) => [whyButton(view, url, signal), steer.block(url)] },
    ],
    load: view.pages("frontier", () => ({ limit: 25, ...narrowing.values() })),
    signal,
    refreshIf: view.isChanging,
    moving: true,
    whenEmpty: (page) =>
      narrowing.isSet() ? noMatch(page) : empty("The queue is empty", "No address is waiting to be fetched."),
  });
  const blocks = pagedTable({
    label: "Blocks",
    columns: [
      ...blockColumns,
      { title: "Applies to", cell: reachOf },
      { kind: "tools", cell: (block) => !block.everywhere && steer.unblock(block) },
    ],
    load: view.pages("blocks"),
    signal,
    whenEmpty: () => empty("No block has been added", "A block keeps addresses out of the rest of this run."),
  });
  return [
    h("div.toolbar", narrowing, h("div.actions", askWhyButton(view, signal), steer.block())),
    list,
    subheading("Blocks"),
    blocks,
  ];
}

function reachOf({ everywhere, lifted }) {
  if (lifted) return titled("Being removed", "If it stays here, remove it again.");
  return everywhere ? "Every job" : "This run";
}
