import { pagesOf } from "../core/api.js";
import { h } from "../core/dom.js";
import { count } from "../core/format.js";
import { hrefOf } from "../core/router.js";
import { changeLink } from "../parts/buttons.js";
import { heading, titled, when } from "../parts/page.js";
import { empty } from "../parts/states.js";
import { pagedTable } from "../parts/table.js";

const SOURCES = { "built-in": "Built in", folder: "A file on the server" };

export default function policiesPage({ signal }) {
  const link = ({ name }) => h("a", { href: hrefOf(["policies", name]) }, h("strong", name));
  return [
    heading("Policies", {
      lead: "A policy is a named set of limits and rules that any crawl or schedule can use.",
      actions: changeLink("New policy", "#/new/policies"),
    }),
    pagedTable({
      label: "Policies",
      columns: [
        {
          title: "Policy",
          kind: "main",
          cell: (line) => titled(link(line), line.error ?? summaryOf(line.policy)),
        },
        { title: "From", cell: ({ source, holder }) => SOURCES[source] ?? holder },
        { title: "Changed", kind: "time", cell: ({ changed }) => when(changed) },
        {
          kind: "tools",
          cell: ({ name }) => changeLink("Copy", hrefOf(["new", "policies"], { from: name }), "small"),
        },
      ],
      load: pagesOf("policies"),
      signal,
      whenEmpty: () => empty("There are no policies"),
    }),
  ];
}

function summaryOf(policy) {
  const counts = {
    limit: Object.values(policy.limits ?? {}).filter((limit) => limit != null).length,
    "link rule": policy.url_rules?.length,
    "file rule": policy.mime_type_rules?.length,
    "proxy rule": policy.proxy_rules?.length,
  };
  return Object.entries(counts)
    .filter(([, number]) => number)
    .map(([noun, number]) => count(number, noun))
    .join(", ");
}
