import { pagesOf } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, number } from "../core/format.js";
import { hrefOf } from "../core/router.js";
import { changeLink } from "../parts/buttons.js";
import { heading, titled, when } from "../parts/page.js";
import { empty } from "../parts/states.js";
import { pagedTable } from "../parts/table.js";

export default function takedownsPage({ signal }) {
  const described = ({ id, url, reason, later }) =>
    titled(
      h("a", { href: hrefOf(["takedowns", id]) }, url),
      reason,
      later > 0 && `${count(later, "capture")} came later`,
    );
  return [
    heading("Takedowns", {
      lead: "Pages that are kept out of replay, search and exports, with their copies. Nothing is deleted.",
      actions: changeLink("Take down a page", "#/new/takedowns"),
    }),
    pagedTable({
      label: "Takedowns",
      columns: [
        { title: "Page", kind: "main", cell: described },
        { title: "Copies", kind: "number", cell: ({ captures }) => number(captures) },
        { title: "By", cell: ({ holder }) => holder || "At the command line" },
        { title: "When", kind: "time", cell: ({ added }) => when(added) },
      ],
      load: pagesOf("takedowns"),
      signal,
      whenEmpty: () => empty("Nothing has been taken down", "Give a page, and its copies are found for you."),
    }),
  ];
}
