import { get, pagesOf, path } from "../core/api.js";
import { h, update } from "../core/dom.js";
import { count, size } from "../core/format.js";
import { hrefOf } from "../core/router.js";
import { keepFresh } from "../core/timing.js";
import { badge, card, facts, heading, stateBadge, subheading, titled, when } from "../parts/page.js";
import { remark } from "../parts/remedies.js";
import { empty, notice } from "../parts/states.js";
import { pagedTable } from "../parts/table.js";
import { remedyButtons, stageTrack } from "./package-parts.js";

export default async function packagePage({ name, signal }) {
  const top = h("div.stack");
  let latest;
  const refresh = async () => {
    latest = await get(path`packages/${name}`, {}, signal);
    update(top, summaryOf(latest, refresh));
  };
  await refresh();
  const isChanging = () => latest.state !== "done";
  const files = pagedTable({
    label: "Files",
    columns: [
      {
        title: "File",
        kind: "main",
        cell: (file) => titled(file.path, file.ark, file.sha512 && `SHA-512 ${file.sha512.slice(0, 24)}…`),
      },
      { title: "Kind", cell: ({ kind }) => kind },
      { title: "Size", kind: "number", cell: (file) => file.size != null && size(file.size) },
      {
        title: "In the store",
        cell: ({ stored }) => (stored ? badge("good", "Stored") : badge("quiet", "Not yet")),
      },
    ],
    load: pagesOf(path`packages/${name}/files`),
    signal,
    refreshIf: isChanging,
    whenEmpty: () => empty("It has no files yet"),
  });
  keepFresh(signal, refresh, { isChanging });
  return [top, subheading("Files"), files];
}

function summaryOf(each, refresh) {
  return [
    heading(each.name, {
      back: ["Packages", "#/packages"],
      lead: stateBadge(each.state),
      actions: remedyButtons(each, refresh),
    }),
    card(
      null,
      stageTrack(each, { labelled: true }),
      notice(each.state === "stopped" ? "bad" : "quiet", each.remark && remark(each.remark)),
      each.notes.map((note) => notice("warn", note)),
      facts(
        ["Job", h("a", { href: hrefOf(["jobs", each.job]) }, each.job_name)],
        ["Holds", `${count(each.warcs, "WARC")}, ${size(each.bytes)}`],
        ["Store", each.store],
        ["Begun", when(each.created_at)],
        ["Last moved", when(each.updated_at)],
      ),
    ),
  ];
}
