// One takedown: what it withholds, and undoing it.

import { get, pagesOf, path } from "../core/api.js";
import { h } from "../core/dom.js";
import { go } from "../core/router.js";
import { changeButton } from "../parts/buttons.js";
import { HOLDS, capturedAt, cautionsOf } from "../parts/copies.js";
import { deleteDialog } from "../parts/dialog.js";
import { card, facts, heading, titled, when } from "../parts/page.js";
import { pagedTable } from "../parts/table.js";

export default async function takedownPage({ name, signal }) {
  const place = path`takedowns/${name}`;
  const takedown = await get(place, {}, signal);
  const consequence = "The page and its copies can be seen again, by readers too if they are published.";
  const undo = () => deleteDialog("Undo this takedown?", consequence, place, () => go(["takedowns"]), "Undo");
  return [
    heading("Takedown", {
      back: ["Takedowns", "#/takedowns"],
      lead: "Later captures of its sites that hold the same text or pictures are withheld as they arrive.",
      actions: changeButton("Undo…", undo, { role: "operator" }),
    }),
    card(
      null,
      facts(
        ["Page", h("span.url", takedown.url)],
        ["Reason", takedown.reason && h("span.url", takedown.reason)],
        ["By", takedown.holder],
        ["When", when(takedown.added)],
      ),
    ),
    cautionsOf(takedown),
    pagedTable({
      label: "Withheld captures",
      columns: [
        { title: "Capture", kind: "main", cell: ({ url, is_later }) => titled(url, is_later && "It came later") },
        { title: "Holds", cell: ({ holds }) => HOLDS[holds] },
        {
          title: "Captured",
          kind: "time",
          cell: ({ timestamp }) => (timestamp ? when(capturedAt(timestamp)) : "At any date"),
        },
      ],
      load: pagesOf(`${place}/captures`),
      signal,
      whenEmpty: () => null,
    }),
  ];
}
