import { h, outsideLink } from "../../core/dom.js";
import { size } from "../../core/format.js";
import { hrefOf } from "../../core/router.js";
import { session } from "../../core/session.js";
import { selectField, textField } from "../../parts/fields.js";
import { filters } from "../../parts/filters.js";
import { titled, when } from "../../parts/page.js";
import { empty, noMatch, notice } from "../../parts/states.js";
import { pagedTable } from "../../parts/table.js";
import { captureBadge } from "./statuses.js";
import { steeringOf } from "./steering.js";
import { askWhyButton, whyButton } from "./why.js";

const TYPES = [
  ["text/html", "Pages"],
  ["image", "Pictures"],
  ["application/pdf", "PDFs"],
  ["video", "Video"],
  ["audio", "Sound"],
];
const ANSWERS = [
  ["2xx", "OK"],
  ["3xx", "Redirects"],
  ["4xx", "Refused or missing"],
  ["5xx", "Server errors"],
  ["failed", "Every failure"],
];

export function capturesTab(view, tab) {
  const narrowing = filters(
    tab,
    [
      textField("q", "Search addresses and titles", { type: "search" }),
      menu("type", "Kind", TYPES, tab.query),
      menu("status", "Answer", ANSWERS, tab.query),
      selectField("order", "Order", [
        ["", "Newest"],
        ["oldest", "Oldest"],
      ]),
    ],
    () => list.restart(),
  );
  const queryOf = () => {
    const { status, order, ...others } = narrowing.values();
    return { ...others, order: order || "newest", ...(status === "failed" ? { failed: true } : { status }) };
  };
  const steer = steeringOf(view, () => list.reload());
  const columns = [
    { title: "Capture", kind: "main", cell: described },
    { title: "Answer", cell: captureBadge },
    { title: "Size", kind: "number", cell: (item) => item.status > 0 && size(item.size) },
    { title: "When", kind: "time", cell: (item) => when(item.at) },
    {
      kind: "tools",
      cell: ({ url, can_retry, status }) => [
        can_retry && steer.retryUrl(url),
        whyButton(view, url, tab.signal),
        status === 200 && takeDownLink(url),
      ],
    },
  ];
  const list = pagedTable({
    label: "Captures",
    columns,
    load: view.pages("items", queryOf),
    signal: tab.signal,
    refreshIf: view.isChanging,
    moving: true,
    whenEmpty: (page) =>
      narrowing.isSet()
        ? noMatch(page)
        : empty("Nothing has been captured yet", "Pages appear here as they arrive."),
  });
  return [
    !session.me.replay_url &&
      notice(
        "quiet",
        "Replay is not running on this server, so captures cannot be opened here. A downloaded WACZ still can.",
      ),
    h("div.toolbar", narrowing, askWhyButton(view, tab.signal)),
    list,
  ];
}

/** A link from the overview may name a value that the menu does not usually offer. */
function menu(name, label, options, query) {
  const given = query.get(name);
  const extra = given && !options.some(([value]) => value === given) ? [[given, given]] : [];
  return selectField(name, label, [["", "Any"], ...options, ...extra]);
}

function takeDownLink(url) {
  const attributes = { href: hrefOf(["new", "takedowns"], { url }), "aria-label": `Take down ${url}` };
  return session.canChange && url.startsWith("http") && h("a.button.small", attributes, "Take down");
}

function described({ url, title, type, replay_url, revisit }) {
  const remarks = [title ? url : type, revisit && "unchanged since an earlier capture"];
  return titled(outsideLink(replay_url, title || url), remarks.filter(Boolean).join(" · "));
}
