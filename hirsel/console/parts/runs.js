// A job's launches, which the console calls runs.

import { get, pagesOf, path } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, number, size } from "../core/format.js";
import { hrefOf } from "../core/router.js";
import { runBadge, titled, when } from "./page.js";
import { empty } from "./states.js";
import { pagedTable } from "./table.js";

/** Such as "3 runs and 1,204 captures (18 MB)". */
export async function totalsOf(jobId) {
  const { launches, items, bytes } = await get(path`jobs/${jobId}/totals`);
  return `${count(launches, "run")} and ${count(items, "capture")} (${size(bytes)})`;
}

export function runsTable(jobId, place, signal) {
  const link = (run) => hrefOf(["jobs", jobId], { launch: run.is_latest ? null : run.number });
  return pagedTable({
    label: "Runs",
    columns: [
      {
        title: "Run",
        kind: "main",
        cell: (run) => titled(h("a", { href: link(run) }, `Run ${run.number}`), run.imported ? "Imported" : run.name),
      },
      { title: "State", cell: (run) => runBadge(run) },
      { title: "Started", kind: "time", cell: (run) => when(run.started) },
      { title: "URLs", kind: "number", cell: (run) => number(run.items) },
      { title: "Size", kind: "number", cell: (run) => size(run.bytes) },
    ],
    load: pagesOf(place),
    signal,
    whenEmpty: () => empty("It has not run yet"),
  });
}
