import { act, firstOf, pagesOf, path } from "../core/api.js";
import { h } from "../core/dom.js";
import { count } from "../core/format.js";
import { rowButton } from "../parts/buttons.js";
import { heading, subheading, when } from "../parts/page.js";
import { empty, loaded } from "../parts/states.js";
import { pagedTable } from "../parts/table.js";

const LEAD =
  "Work that could not be done is set aside here, so that it holds nothing else up. Requeue it once its cause is mended.";
const COLUMNS = [
  {
    title: "Reason",
    kind: "main",
    cell: ({ reason, body }) =>
      h("div.stack.tight", h("p", reason), h("details", h("summary", "The message"), h("pre", body))),
  },
  { title: "Parked", kind: "time", cell: ({ at }) => when(at) },
];

export default function parkedPage({ signal }) {
  const queueOf = ({ name, parked }, until) => [
    subheading(
      name,
      count(parked, "message"),
      rowButton("Requeue all", name, () => act("POST", path`queues/${name}/requeue`).finally(content.reload)),
    ),
    pagedTable({
      label: `Parked in ${name}`,
      columns: COLUMNS,
      load: pagesOf(path`queues/${name}/parked`, () => ({ limit: 10 })),
      signal: until,
      whenEmpty: () => empty("These have been requeued"),
    }),
  ];
  const content = loaded(signal, async (until) => {
    const queues = (await firstOf("queues", until)).filter(({ parked }) => parked);
    return queues.length
      ? queues.map((queue) => queueOf(queue, until))
      : h("div.listing", empty("Nothing is parked", "All work has gone through."));
  });
  return [heading("Parked messages", { lead: LEAD }), content];
}
