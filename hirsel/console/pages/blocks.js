import { pagesOf } from "../core/api.js";
import { blockColumns, blockDialog } from "../parts/block-dialog.js";
import { changeButton, rowButton } from "../parts/buttons.js";
import { deleteDialog } from "../parts/dialog.js";
import { heading } from "../parts/page.js";
import { empty } from "../parts/states.js";
import { pagedTable } from "../parts/table.js";

export default function blocksPage({ signal }) {
  const remove = ({ id, meaning }) =>
    rowButton("Remove…", meaning, () =>
      deleteDialog(
        "Remove this block?",
        `${meaning} may then be fetched again.`,
        `blocks/${id}`,
        list.reload,
        "Remove",
      ),
    );
  const list = pagedTable({
    label: "Blocked sites",
    columns: [...blockColumns, { kind: "tools", cell: remove }],
    load: pagesOf("blocks"),
    signal,
    whenEmpty: () => empty("No site is blocked", "If an owner asks not to be crawled, block the site here."),
  });
  const add = changeButton(
    "Block a site…",
    () => blockDialog("blocks", { needsReason: true, onDone: list.reload }),
    { style: "primary" },
  );
  return [
    heading("Blocked sites", {
      lead: "No job fetches these, whether it is running or yet to run.",
      actions: add,
    }),
    list,
  ];
}
