import { h, outsideLink } from "../../core/dom.js";
import { count, number, size } from "../../core/format.js";
import { keepFresh } from "../../core/timing.js";
import { button } from "../../parts/buttons.js";
import { download } from "../../parts/downloads.js";
import { selectField, textField } from "../../parts/fields.js";
import { filters } from "../../parts/filters.js";
import { stateBadge, titled } from "../../parts/page.js";
import { picture } from "../../parts/picture.js";
import { remark } from "../../parts/remedies.js";
import { noMatch } from "../../parts/states.js";
import { pagedTable } from "../../parts/table.js";
import { steeringOf } from "./steering.js";

const IN_PREVIEW = 4;
const OUTCOMES = ["complete", "partial", "limit", "blocked", "failed", "running", "cancelled"];

export function seedsTab(view, tab) {
  const verdicts = OUTCOMES.map((outcome) => [outcome, stateBadge(outcome).textContent]);
  const narrowing = filters(
    tab,
    [
      textField("q", "Search the seeds", { type: "search" }),
      selectField("outcome", "Verdict", [["", "Any"], ...verdicts]),
    ],
    () => list.restart(),
  );
  const list = seedTable(view, tab.signal, view.pages("seeds", narrowing.values));
  const steer = steeringOf(view, list.reload);
  const report = button("Download as CSV", () =>
    download(view.place("report.csv"), { table: "seeds", launch: view.launch }),
  );
  const retry = steer.retryAll();
  const offerRetry = () => retry && (retry.hidden = !view.job.can_retry);
  offerRetry();
  keepFresh(tab.signal, offerRetry, { isChanging: () => true });
  return [
    h("div.toolbar", narrowing, h("div.actions", steer.addSeeds(), steer.raise(), retry, report)),
    list,
  ];
}

export function seedPreview(view, signal) {
  const load = async (_, until) => ({ items: (await view.get("seeds", { limit: IN_PREVIEW }, until)).items });
  return seedTable(view, signal, load);
}

function seedTable(view, signal, load) {
  const steer = steeringOf(view, () => list.reload());
  const pictures = new Map(); // so that a row's new figures do not fetch its picture again
  const thumbnail = ({ thumbnail: place }) => {
    if (!place) return picture(null);
    if (!pictures.has(place)) pictures.set(place, picture(place, "", signal));
    return pictures.get(place);
  };
  const columns = [
    {
      title: "Seed",
      kind: "main",
      cell: (seed) => h("div.pictured", thumbnail(seed), h("div", described(seed, view.job.id))),
    },
    { title: "Verdict", cell: (seed) => stateBadge(seed.outcome) },
    { title: "Captured", kind: "number", cell: (seed) => number(seed.captured) },
    { title: "Size", kind: "number", cell: (seed) => size(seed.bytes) },
    {
      kind: "tools",
      cell: ({ url, limit, outcome, can_retry, captured, replay_url }) => [
        outcome === "limit" && steer.raise(url, limit),
        can_retry && outcome !== "complete" && steer.retrySeed(url),
        replay_url &&
          captured > 0 &&
          outsideLink(replay_url, "Replay", { class: "button small", "aria-label": `Replay ${url}` }),
      ],
    },
  ];
  const list = pagedTable({
    label: "Seeds",
    columns,
    load,
    signal,
    whenEmpty: noMatch,
    refreshIf: view.isChanging,
  });
  return list;
}

function described({ url, title, remarks, moved_to, refused_links, usual_yield, omissions }, job) {
  const refused = Object.values(refused_links).reduce((sum, links) => sum + links, 0);
  return titled(
    h("strong", title || url),
    title && url,
    ...remarks.map((each) => remark(each, job)),
    omissions?.length > 0 &&
      h(
        "details",
        h("summary", "Pages that are not held whole"),
        omissions.map((page) => h("p.hint.url", `${page.url}: ${page.detail}`)),
      ),
    usual_yield && `Far fewer URLs than its usual ${number(usual_yield)}`,
    moved_to.length > 0 && `Moved to ${moved_to.at(-1)}`,
    refused > 0 && `${count(refused, "link")} out of scope or blocked`,
  );
}
