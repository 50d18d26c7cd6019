import { act, firstOf, pagesOf, path } from "../core/api.js";
import { h, update } from "../core/dom.js";
import { count } from "../core/format.js";
import { keepFresh } from "../core/timing.js";
import { rowButton } from "../parts/buttons.js";
import { deleteDialog } from "../parts/dialog.js";
import { heading, subheading, when } from "../parts/page.js";
import { empty } from "../parts/states.js";
import { pagedTable } from "../parts/table.js";

const LEAD =
  "Work that could not be done is set aside here, so that it holds nothing else up. Requeue it once its cause is mended, or discard it.";
const COLUMNS = [
  {
    title: "Reason",
    kind: "main",
    cell: ({ reason, body }) =>
      h("div.stack.tight", h("p", reason), h("details", h("summary", "The message"), h("pre", body))),
  },
  { title: "Parked", kind: "time", cell: ({ at }) => when(at) },
];

export default async function parkedPage({ signal }) {
  const nothing = h("div.listing", empty("Nothing is parked", "All work has gone through."));
  const [content, sections] = [h("div.stack", nothing), new Map()];
  async function refresh() {
    const queues = (await firstOf("queues", signal)).filter(({ parked }) => parked);
    for (const [name, section] of sections) {
      if (queues.some((queue) => queue.name === name)) continue;
      section.close();
      sections.delete(name);
    }
    for (const { name, parked } of queues) {
      if (!sections.has(name)) sections.set(name, content.appendChild(queueSection(name, signal, refresh)));
      sections.get(name).showCount(parked);
    }
    nothing.hidden = queues.length > 0;
  }
  await refresh();
  keepFresh(signal, refresh);
  return [heading("Parked messages", { lead: LEAD }), content];
}

function queueSection(name, pageSignal, onChange) {
  const [top, life] = [h("div"), new AbortController()];
  const changed = () => list.reload().then(onChange);
  const discard = ({ key }) =>
    deleteDialog(
      "Discard this message?",
      "The work that it asks for will not be done. This cannot be undone.",
      path`queues/${name}/parked/${key}`,
      changed,
      "Discard",
    );
  const requeue = () => act("POST", path`queues/${name}/requeue`).finally(changed);
  const list = pagedTable({
    label: `Parked in ${name}`,
    columns: [
      ...COLUMNS,
      { kind: "tools", cell: (each) => rowButton("Discard…", each.reason.slice(0, 80), () => discard(each)) },
    ],
    load: pagesOf(path`queues/${name}/parked`, () => ({ limit: 10 })),
    signal: AbortSignal.any([pageSignal, life.signal]),
    whenEmpty: () => empty("None is left"),
  });
  const element = h("section.stack", top, list);
  element.showCount = (parked) =>
    update(top, subheading(name, count(parked, "message"), rowButton("Requeue all", name, requeue)));
  element.close = () => {
    life.abort();
    element.remove();
  };
  return element;
}
