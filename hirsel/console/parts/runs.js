// A job's launches, which the console calls runs.

import { pagesOf } from "../core/api.js";
import { h } from "../core/dom.js";
import { number, size } from "../core/format.js";
import { hrefOf } from "../core/router.js";
import { stateBadge, titled, when } from "./page.js";
import { empty } from "./states.js";
import { pagedTable } from "./table.js";

export function runsTable(jobId, place, signal) {
  let latest = 0;
  const link = (run) => hrefOf(["jobs", jobId], { launch: run.number < latest ? run.number : null });
  return pagedTable({
    label: "Runs",
    columns: [
      {
        title: "Run",
        kind: "main",
        cell: (run) => titled(h("a", { href: link(run) }, `Run ${run.number}`), run.name),
      },
      { title: "State", cell: (run) => stateBadge(run.state) },
      { title: "Started", kind: "time", cell: (run) => when(run.started) },
      { title: "URLs", kind: "number", cell: (run) => number(run.items) },
      { title: "Size", kind: "number", cell: (run) => size(run.bytes) },
    ],
    load: async (...which) => {
      const page = await pagesOf(place)(...which);
      latest = Math.max(latest, ...page.items.map((run) => run.number));
      return page;
    },
    signal,
    whenEmpty: () => empty("It has not run yet"),
  });
}
