// Checks of how the captured pages replay, with each page as it was captured beside its replay.

import { act, send } from "../../core/api.js";
import { fill, h, outsideLink, update } from "../../core/dom.js";
import { count, number, numberOr, percent, sentence } from "../../core/format.js";
import { remember } from "../../core/router.js";
import { session } from "../../core/session.js";
import { keepFresh } from "../../core/timing.js";
import { button } from "../../parts/buttons.js";
import { formDialog } from "../../parts/dialog.js";
import { checkField, textField } from "../../parts/fields.js";
import { badge, card, figure, meter, stateBadge, subheading, titled, when } from "../../parts/page.js";
import { picture } from "../../parts/picture.js";
import { empty, notice } from "../../parts/states.js";
import { pagedTable } from "../../parts/table.js";
import { steeringOf } from "./steering.js";

const LEAD =
  "A check opens captured pages in replay and lists what they miss. Patching fetches those parts from the live site.";
const MISSES = {
  gap: ["bad", "Not captured"],
  origin: ["quiet", "Missing on the site too"],
  blocked: ["quiet", "Blocked"],
  robots: ["quiet", "Kept out by robots.txt"],
  refused: ["quiet", "Left out by a rule"],
  withheld: ["quiet", "Withheld"],
  replay: ["warn", "Captured, but does not replay"],
};
const FAILURES = { step_gives_less: "A control gives less" };

export async function qualityTab(view, { query, signal }) {
  const [top, summary, pages] = [h("div"), h("div"), h("div")];
  const mayCheck = session.canChange && !view.launch;
  let [run, chosen] = [undefined, Number(query.get("check"))];

  async function refresh() {
    const before = run;
    const runs = (await view.get("qa", {}, signal)).items;
    run = runs.find(({ id }) => id === chosen) ?? runs[0];
    const others = runs.filter((each) => each !== run).map((each) => otherCheck(view, each));
    update(top, subheading("Replay quality", LEAD, mayCheck && actions()));
    update(
      summary,
      run ? summaryOf(run, others) : h("div.listing", empty("This run has not been checked yet")),
    );
    if (run?.id !== before?.id) fill(pages, run && pageList(view, run.id, signal, mayPatch, patch));
    else if (JSON.stringify(run) !== JSON.stringify(before)) pages.firstChild.reload();
  }

  async function start(options) {
    chosen = (await send("POST", view.place("qa"), options)).id;
    remember({ check: null });
    await refresh();
  }

  // Every page is checked again, so that the gaps of those that are not patched stay counted.
  const patch = (...pages) => start({ ...run.options, patch: true, patch_only: pages });
  const mayPatch = () => mayCheck && view.canSteer();
  function actions() {
    if (run?.state === "running") {
      return button("Stop the check", () => act("POST", view.place(`qa/${run.id}/cancel`)).finally(refresh));
    }
    return [
      button("Check replay…", () => checkDialog(start, mayPatch()), { style: !run && "primary" }),
      run?.held_by_limit && steeringOf(view, refresh).raise(),
      run?.gaps > 0 && mayPatch() && button("Patch the gaps", () => patch(), { style: "primary" }),
    ];
  }

  await refresh();
  keepFresh(signal, refresh, { isChanging: () => run?.state === "running" });
  return [top, summary, pages];
}

function checkDialog(start, mayPatch) {
  const fields = [
    textField("pages", "Pages to check", {
      value: 25,
      inputmode: "numeric",
      required: true,
      hint: "A sample. 0 checks every page.",
    }),
    mayPatch && checkField("patch", "Patch what is missing straight away"),
  ];
  formDialog("Check replay", fields, {
    submit: "Start the check",
    onSubmit: ({ pages, patch }) => start({ pages: numberOr(pages), patch }),
  });
}

function otherCheck(view, { id, started, options, pages_chosen }) {
  const text = `${options.patch ? "Patch" : "Check"} of ${count(pages_chosen, "page")}, `;
  return h("a", { href: view.href("quality", { check: id }) }, text, when(started));
}

function checkBadge({ state, gaps, pages_failed }) {
  return state === "finished" && (gaps || pages_failed) ? badge("warn", "Found faults") : stateBadge(state);
}

function summaryOf(run, others) {
  return card(
    null,
    h(
      "p.labelled",
      checkBadge(run),
      h("span", run.options.patch ? "Check and patch of " : "Check of ", when(run.started)),
      h("span.hint", sentence(run.sample)),
    ),
    run.state === "running" && meter("Pages checked", run.pages_checked, run.pages_chosen || 1),
    h(
      "dl.figures.bare",
      figure("Pages checked", `${number(run.pages_checked)} of ${number(run.pages_chosen)}`),
      figure("Pages with gaps", number(run.pages_with_gaps)),
      figure("Missing parts", number(run.gaps)),
      run.pages_failed > 0 && figure("Did not replay", number(run.pages_failed)),
      run.options.patch && figure("Patched", number(run.patched)),
    ),
    notice(run.state === "failed" ? "bad" : "warn", sentence(run.note)),
    others.length > 0 && h("p.hint.labelled", "Other checks:", others),
  );
}

function pageList(view, runId, signal, mayPatch, onPatch) {
  const patch = ({ url }) => button("Patch", () => onPatch(url), { style: "small", label: `Patch: ${url}` });
  const list = pagedTable({
    label: "Checked pages",
    columns: [
      {
        title: "Page",
        kind: "main",
        cell: (page) => comparison(page, signal, page.gaps > 0 && mayPatch() && patch(page)),
      },
    ],
    load: view.pages(`qa/${runId}/pages`, () => ({ limit: 10 })),
    signal,
    whenEmpty: () => empty("No page has been checked yet"),
  });
  list.classList.add("headless");
  return list;
}

function comparison(page, signal, patch) {
  const shot = (place, caption, whenMissing) =>
    h(
      "figure",
      picture(place, `${page.url} ${caption.toLowerCase()}`, signal, whenMissing),
      h("figcaption.hint", caption),
    );
  const matches = Object.entries({ Text: page.text_match, Picture: page.screenshot_match }).filter(
    ([, match]) => match != null,
  );
  const verdict = page.gaps
    ? badge("bad", count(page.gaps, "missing part"))
    : badge("good", "Nothing missing");
  return h(
    "div.comparison",
    shot(page.capture_screenshot, "When captured", "No picture: it was captured without a browser"),
    shot(page.screenshot, "In replay"),
    h(
      "div.stack.tight",
      h("div", titled(h("strong", page.title || page.url), page.title && page.url)),
      h("p.labelled", page.error ? badge("bad", FAILURES[page.cause] ?? "Did not replay") : verdict),
      matches.length > 0 &&
        h("p.hint", matches.map(([name, match]) => `${name} ${percent(match)} alike`).join(" · ")),
      page.error && h("p.hint.url", sentence(page.error)),
      page.missing.length > 0 &&
        h(
          "details",
          { open: page.missing.length <= 3 },
          h("summary", "What did not load"),
          page.missing.map(miss),
        ),
      h(
        "div.actions",
        patch,
        page.replay_url &&
          outsideLink(page.replay_url, "Replay", {
            class: "button small",
            "aria-label": `Replay ${page.url}`,
          }),
      ),
    ),
  );
}

function miss({ url, kind, reason, control }) {
  const asker = control && `, asked for by ${control}`;
  return h("p.hint.url", { title: reason }, badge(...(MISSES[kind] ?? ["quiet", kind])), " ", url, asker);
}
