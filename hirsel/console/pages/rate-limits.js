import { pagesOf, path } from "../core/api.js";
import { h } from "../core/dom.js";
import { duration } from "../core/format.js";
import { changeButton, rowButton } from "../parts/buttons.js";
import { deleteDialog } from "../parts/dialog.js";
import { heading, titled } from "../parts/page.js";
import { nameInPaths, rateLimitDialog } from "../parts/rate-limit-dialog.js";
import { pagedTable } from "../parts/table.js";

const UNSET = { kind: "default", name: "default", isUnset: true };

export default function rateLimitsPage({ signal }) {
  const edit = (limit) => () => rateLimitDialog(limit, list.reload);
  const remove = (limit) => () =>
    deleteDialog(
      `Remove the limit for ${nameOf(limit)}?`,
      "Crawls may then go faster.",
      path`rate-limits/${nameInPaths(limit)}`,
      list.reload,
      "Remove",
    );
  const inherited = ({ kind }, ifDefault) =>
    h("span.hint", kind === "default" ? ifDefault : "As for every host");
  const list = pagedTable({
    label: "Rate limits",
    columns: [
      { title: "Applies to", kind: "main", cell: described },
      {
        title: "Rest between requests",
        cell: (limit) => (limit.delay == null ? inherited(limit, "As each job says") : duration(limit.delay)),
      },
      {
        title: "Requests at once",
        cell: (limit) => (limit.connections ? String(limit.connections) : inherited(limit, "1")),
      },
      {
        kind: "tools",
        cell: (limit) => [
          rowButton("Change…", nameOf(limit), edit(limit)),
          !limit.isUnset && rowButton("Remove…", nameOf(limit), remove(limit)),
        ],
      },
    ],
    load: async (after, until) => {
      const page = await pagesOf("rate-limits")(after, until);
      return after || page.items[0]?.kind === "default" ? page : { ...page, items: [UNSET, ...page.items] };
    },
    signal,
  });
  const actions = [
    changeButton("Group hosts…", edit({ kind: "group" })),
    changeButton("Limit a host…", edit({ kind: "host" }), { style: "primary" }),
  ];
  return [
    heading("Rate limits", { lead: "How gently each site is treated, by all jobs together.", actions }),
    list,
  ];
}

function nameOf({ kind, name }) {
  return kind === "default" ? "every host" : name;
}

function described({ kind, name, hosts, outranked_by }) {
  if (kind === "default") return titled(h("strong", "Every host"), "Unless it has a limit of its own");
  return titled(
    h("strong", name),
    kind === "group" && `A group of ${hosts.join(", ")}`,
    outranked_by && `Not in use while it is in the group ${outranked_by}`,
  );
}
