import { pagesOf, path, send } from "../core/api.js";
import { h } from "../core/dom.js";
import { go, hrefOf } from "../core/router.js";
import { changeLink, rowButton } from "../parts/buttons.js";
import { badge, heading, titled, when } from "../parts/page.js";
import { empty } from "../parts/states.js";
import { pagedTable } from "../parts/table.js";
import { faultOf, inWords } from "./schedule-fields.js";

export default function schedulesPage({ signal }) {
  const link = ({ id, name }) => h("a", { href: hrefOf(["schedules", id]) }, h("strong", name));
  const runNow = (id) => send("POST", path`schedules/${id}/run`).then(() => go(["jobs", id]));
  const switchTo = async ({ id }, enabled) => {
    await send("PATCH", path`schedules/${id}`, { enabled }).finally(list.reload);
  };
  const tools = (line) =>
    line.editable && [
      rowButton("Run now", line.name, () => runNow(line.id)),
      line.job &&
        rowButton(line.enabled ? "Turn off" : "Turn on", line.name, () => switchTo(line, !line.enabled)),
    ];
  const list = pagedTable({
    label: "Schedules",
    columns: [
      {
        title: "Schedule",
        kind: "main",
        cell: (line) => titled(link(line), inWords(line.schedule), line.error && faultOf(line)),
      },
      {
        title: "State",
        cell: ({ enabled, error }) =>
          error ? badge("bad", "Has a mistake") : enabled ? badge("good", "On") : badge("quiet", "Off"),
      },
      { title: "Next run", kind: "time", cell: ({ next_runs }) => when(next_runs[0]) ?? "None" },
      { kind: "tools", cell: tools },
    ],
    load: pagesOf("schedules"),
    signal,
    whenEmpty: () =>
      empty(
        "Nothing is scheduled",
        "A schedule crawls the same sites again and again, and stores only what has changed.",
      ),
  });
  return [
    heading("Schedules", {
      lead: "Crawls that start by the clock.",
      actions: changeLink("New schedule", "#/new/schedules"),
    }),
    list,
  ];
}
