import { h } from "../../core/dom.js";
import { count, duration, number, sentence } from "../../core/format.js";
import { textField } from "../../parts/fields.js";
import { filters } from "../../parts/filters.js";
import { badge, titled } from "../../parts/page.js";
import { rateLimitButton } from "../../parts/rate-limit-dialog.js";
import { empty, noMatch } from "../../parts/states.js";
import { pagedTable } from "../../parts/table.js";
import { steeringOf } from "./steering.js";

export function hostsTab(view, tab) {
  const narrowing = filters(tab, [textField("q", "Search the hosts", { type: "search" })], () =>
    list.restart(),
  );
  const steer = steeringOf(view, () => list.reload());
  const list = pagedTable({
    label: "Hosts",
    columns: [
      { title: "Host", kind: "main", cell: described },
      { title: "Now", cell: activity },
      { title: "Rest between requests", kind: "number", cell: pace },
      { title: "Waiting", kind: "number", cell: ({ queued }) => number(queued) },
      {
        title: "Backed off",
        kind: "number",
        cell: ({ backed_off }) => (backed_off ? duration(backed_off) : "No"),
      },
      {
        kind: "tools",
        cell: ({ host, origin }) => [rateLimitButton(host, () => list.reload()), steer.block(`${origin}/`)],
      },
    ],
    load: async (...which) => {
      const { items, next } = await view.pages("hosts", narrowing.values)(...which);
      return { items: items.map((host) => ({ ...host, jobState: view.job.state })), next };
    },
    signal: tab.signal,
    refreshIf: view.isChanging,
    whenEmpty: (page) => (narrowing.isSet() ? noMatch(page) : empty("No host has been reached yet")),
  });
  return [narrowing, list];
}

function described({ origin, failures, trouble, robots_error }) {
  return titled(
    h("strong", origin),
    trouble && (failures ? `${count(failures, "failure")} in a row: ${trouble}` : `Last trouble: ${trouble}`),
    robots_error && `robots.txt: ${sentence(robots_error)}`,
  );
}

function activity({ fetching, queued, failures, rest, jobState }) {
  if (["finished", "cancelled"].includes(jobState) || !(fetching || queued || failures))
    return badge("quiet", "Done");
  if (jobState !== "running") return badge("quiet", "Paused");
  if (failures)
    return badge("warn", rest >= 1 ? `Backing off, ${duration(Math.round(rest))}` : "Trying again");
  if (fetching) return badge("busy", "Fetching");
  return badge("quiet", rest >= 1 ? `Resting, ${duration(Math.round(rest))}` : "Waiting its turn");
}

function pace({ delay, crawl_delay, connections }) {
  const remark =
    crawl_delay && crawl_delay >= delay
      ? "as the site asks"
      : connections > 1 && count(connections, "connection");
  return titled(duration(delay), remark);
}
