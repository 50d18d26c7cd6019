import { act, firstOf, pagesOf, path } from "../core/api.js";
import { h, update } from "../core/dom.js";
import { count, sentence } from "../core/format.js";
import { keepFresh } from "../core/timing.js";
import { rowButton } from "../parts/buttons.js";
import { deleteDialog } from "../parts/dialog.js";
import { heading, subheading, when } from "../parts/page.js";
import { empty } from "../parts/states.js";
import { pagedTable } from "../parts/table.js";
import { technical } from "../parts/technical.js";

const LEAD =
  "Work that could not be done is set aside here, so that it holds nothing else up. Requeue it once its cause is mended, or discard it.";
const WORK = {
  "uris-to-crawl": "Addresses that other programs sent",
  "uris-to-render": "Addresses that other programs sent for the browser",
  "leases-to-fetch": "Addresses to fetch",
  "leases-to-render": "Pages to capture in a browser",
  "captures-to-extract": "Pages whose links are to be read",
  "uris-to-index": "Captures to make replayable",
  "uris-to-check": "Seeds whose arrival is to be checked",
  "documents-to-catalogue": "Documents to catalogue",
  "crawl-requests": "Crawls that other programs asked for",
  "checkpoints-to-package": "Packages to check and store",
  "package-to-sip": "Packages to describe",
  "sips-to-submit": "Packages to submit",
  "generate-cdx-for-sip": "Packages to index",
  "submission-to-verify": "Packages to verify",
  "check-updated-access-cdx-for-sip": "Packages to open to readers",
};
const COLUMNS = [
  {
    title: "Reason",
    kind: "main",
    cell: ({ summary, reason, body }) =>
      h(
        "div.stack.tight",
        h("p.url", sentence(summary)),
        technical(reason.slice(summary.length).trim(), body),
      ),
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
  const pages = pagesOf(path`queues/${name}/parked`, () => ({ limit: 10 }));
  let [parked, mayHelp] = [0, false];
  function showTop() {
    const lead = `${count(parked, "message")} from the queue ${name}`;
    update(top, subheading(WORK[name] ?? name, lead, mayHelp && rowButton("Requeue all", name, requeue)));
  }
  async function load(...place) {
    const page = await pages(...place);
    // What cannot be read would only be parked again.
    mayHelp = page.items.some((each) => each.is_readable);
    showTop();
    return page;
  }
  const list = pagedTable({
    label: `Parked in ${name}`,
    columns: [
      ...COLUMNS,
      { kind: "tools", cell: (each) => rowButton("Discard…", each.summary.slice(0, 80), () => discard(each)) },
    ],
    load,
    signal: AbortSignal.any([pageSignal, life.signal]),
    whenEmpty: () => empty("None is left"),
  });
  const element = h("section.stack", top, list);
  element.showCount = (now) => {
    parked = now;
    showTop();
  };
  element.close = () => {
    life.abort();
    element.remove();
  };
  return element;
}
