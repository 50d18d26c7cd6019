// The collections that a job is in, and adding it to another.

import { act, firstOf, get, path } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { hrefOf } from "../../core/router.js";
import { collectionBadge } from "../../parts/collection-badge.js";
import { formDialog, openDialog } from "../../parts/dialog.js";
import { selectField } from "../../parts/fields.js";

export async function collectionsDialog({ id }) {
  const [all, { items }] = await Promise.all([
    firstOf("curated-collections"),
    get("curated-collections", { job: id, limit: 1000 }),
  ]);
  const line = (each) =>
    h(
      "li",
      h("a.url", { href: hrefOf(["collections", each.id]) }, each.title),
      each.jobs.includes(id) ? " " : " (some of its seeds) ",
      collectionBadge(each),
    );
  const now = items.length ? h("ul", items.map(line)) : h("p", "This job is in no collection.");
  const others = all.filter(({ jobs }) => !jobs.includes(id)).map((each) => [each.id, each.title]);
  if (!others.length) {
    openDialog("Collections", h("div.stack", now, h("p", h("a", { href: "#/collections" }, "See all collections"))));
    return;
  }
  formDialog("Collections", [now, selectField("to", "Add it to", [["", "Choose…"], ...others], { required: true })], {
    submit: "Add",
    isTrivial: true,
    onSubmit: ({ to }) => act("POST", path`curated-collections/${to}/members`, { job: id }),
  });
}
