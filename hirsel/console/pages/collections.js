import { pagesOf, send } from "../core/api.js";
import { h } from "../core/dom.js";
import { number } from "../core/format.js";
import { go, hrefOf } from "../core/router.js";
import { changeButton } from "../parts/buttons.js";
import { collectionBadge } from "../parts/collection-badge.js";
import { descriptionFields } from "../parts/dublin-core.js";
import { editorDialog, newEditor } from "../parts/editor.js";
import { heading } from "../parts/page.js";
import { empty } from "../parts/states.js";
import { pagedTable } from "../parts/table.js";

export default function collectionsPage({ signal }) {
  const list = pagedTable({
    label: "Collections",
    columns: [
      {
        title: "Collection",
        kind: "main",
        cell: ({ id, title }) => h("a.url", { href: hrefOf(["collections", id]) }, title),
      },
      { title: "State", cell: collectionBadge },
      { title: "Sites", kind: "number", cell: ({ sites }) => number(sites) },
    ],
    load: pagesOf("curated-collections"),
    signal,
    whenEmpty: () => empty("There are no collections yet", "Make one, and add jobs or seeds to it."),
  });
  return [
    heading("Collections", {
      lead: "Sites that belong together. Each is private until an operator publishes it.",
      actions: changeButton("New collection…", create, { style: "primary" }),
    }),
    list,
  ];
}

function create() {
  const editor = newEditor(descriptionFields({}, { needsTitle: true }), (body) =>
    send("POST", "curated-collections", body),
  );
  editorDialog("New collection", editor, ({ id }) => go(["collections", id]));
}
