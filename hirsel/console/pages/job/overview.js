import { h, update } from "../../core/dom.js";
import { count, dateOf, duration, number, sentence, size } from "../../core/format.js";
import { keepFresh } from "../../core/timing.js";
import { chart } from "../../parts/chart.js";
import { card, facts, meter, stateBadge, titled } from "../../parts/page.js";
import { notice } from "../../parts/states.js";
import { filesCard } from "./imported.js";
import { seedPreview } from "./seeds.js";
import { statusWords } from "./statuses.js";

const ROWS = 6;

export async function overviewTab(view, { signal }) {
  const charts = [
    [chart("URLs a second", number), "items_per_second"],
    [chart("Data a second", size), "bytes_per_second"],
    [chart("Errors a second", number), "errors_per_second"],
  ];
  const [verdicts, findings] = [h("div.labelled"), h("div.columns")];
  const drawRates = async () => {
    const { points } = await view.get("rates", {}, signal);
    const ending = view.job.ended ? "the end" : "now";
    for (const [each, key] of charts)
      each.draw(
        points.map((point) => [dateOf(point.at) / 1000, point[key]]),
        { ending },
      );
  };
  let isCounting;
  const drawReport = async () => {
    const report = await view.get("report", {}, signal);
    isCounting = report.counting.length > 0;
    update(
      verdicts,
      Object.entries(report.outcomes).map((outcome) => verdictLink(view, outcome)),
    );
    update(findings, findingsOf(view, report));
  };
  const draw = () => Promise.all([drawRates(), drawReport()]);
  await draw();
  keepFresh(signal, draw, { isChanging: (since) => isCounting || view.isChanging(since) });
  return [
    !view.job.imported &&
      h(
        "div.charts",
        charts.map(([each]) => each),
      ),
    h("section.stack.tight", h("div.labelled", h("h2", "Seeds"), verdicts), seedPreview(view, signal)),
    findings,
  ];
}

function verdictLink(view, [outcome, seeds]) {
  const label = stateBadge(outcome);
  label.textContent = `${number(seeds)} ${label.textContent.toLowerCase()}`;
  return seeds > 0 && h("a", { href: view.href("seeds", { outcome }) }, label);
}

function findingsOf(view, { counts, since_last, closed_branches, video, imported }) {
  const link = (key) => (name, text) => h("a", { href: view.href("captures", { [key]: name }) }, text);
  const byStatus = (name) => link("status")(name, statusWords(Number(name)));
  const traps = closed_branches.length;
  return [
    imported && filesCard(view, imported),
    shares("Kinds of file", counts.by_type, (name) => link("type")(name, name)),
    shares("Answers", counts.by_status, byStatus),
    shares("Hosts", counts.by_host, (name) => name),
    since_last && comparison(view, since_last),
    counts.waited_on.length > 0 && card("Slow hosts", counts.waited_on.slice(0, ROWS).map(wait)),
    traps > 0 &&
      card(
        "Traps",
        h(
          "p",
          `${count(traps, "branch", "branches")} left out, as endless or as views of what is held. `,
          h("a", { href: view.href("traps") }, "See which"),
        ),
      ),
    video?.found > 0 && videos(video),
  ];
}

function shares(title, counts, nameOf) {
  const row = ({ name, urls, bytes }) =>
    h(
      "li",
      h("span.url", nameOf(name)),
      h("span.hint", `${number(urls)} · ${size(bytes)}`),
      meter(name, urls, counts[0].urls),
    );
  return (
    counts.length > 0 &&
    card(
      title,
      h(
        "ul.shares",
        counts
          .filter(({ urls }) => urls)
          .slice(0, ROWS)
          .map(row),
      ),
    )
  );
}

function wait({ host, seconds, causes }) {
  return h("div", titled(`${host} cost ${duration(seconds)}`, sentence(causes.join("; "))));
}

function comparison(view, { launch, urls_new, urls_changed, urls_unchanged, urls_gone }) {
  const figures = {
    New: urls_new,
    "Other bytes": urls_changed,
    Identical: urls_unchanged,
    "Not captured again": urls_gone,
  };
  return card(
    `Since run ${launch}`,
    facts(...Object.entries(figures).map(([name, urls]) => [name, count(urls, "URL")])),
    h(
      "p",
      "These count every file, by its bytes. ",
      h("a", { href: view.href("changes") }, "See which pages changed"),
    ),
  );
}

function videos({ found, captured, missed }) {
  const misses = missed.slice(0, ROWS).map(({ url, reason }) => notice("warn", `${url}: ${reason}`));
  return card("Video", h("p", `${number(captured)} of ${number(found)} captured.`), misses);
}
