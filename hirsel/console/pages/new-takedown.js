// Finds a page's copies, and withholds the chosen ones with it.

import { get, send } from "../core/api.js";
import { fill, h, outsideLink } from "../core/dom.js";
import { count, moment, splitList } from "../core/format.js";
import { go, remember } from "../core/router.js";
import { session } from "../core/session.js";
import { HOLDS, capturedAt, cautionsOf } from "../parts/copies.js";
import { areaField, checkField, textField } from "../parts/fields.js";
import { form } from "../parts/form.js";
import { card, folded, heading } from "../parts/page.js";
import { loading, readOnly } from "../parts/states.js";
import { toast } from "../parts/toast.js";

const MOST_LISTED = 500;

export default function newTakedownPage({ query, signal }) {
  const top = heading("Take down a page", {
    back: ["Takedowns", "#/takedowns"],
    lead: "Listings, feeds and screenshots repeat a page. First see its copies, and then withhold them with it.",
  });
  if (!session.canChange) return [top, readOnly()];
  const result = h("div.stack", { "aria-live": "polite" });
  const fields = card(
    null,
    textField("url", "Address of the page", { value: query.get("url"), required: true }),
    areaField("text", "Other words to look for", { rows: 2, hint: "If any. One phrase a line, such as a name." }),
  );
  const finder = form(fields, {
    submit: "Find its copies",
    isTrivial: true,
    onSubmit: async ({ url, text }) => {
      const phrases = splitList(text, "\n");
      remember({ url });
      fill(result, loading("Reading the site's captures. A large site takes up to a minute."));
      const survey = await get("copies", { url, text: phrases }, signal).finally(() => fill(result));
      fill(result, choices(survey, phrases));
    },
  });
  // What was found for one address must not be confirmed under another.
  finder.addEventListener("input", () => fill(result));
  return [top, finder, result];
}

function choices(survey, text) {
  const [suggested, others] = [true, false].map((wanted) =>
    survey.copies.filter(({ is_suggested }) => is_suggested === wanted),
  );
  const shared = [...survey.shared_passages, ...survey.shared_pictures];
  const content = [
    card(
      "Copies",
      h("p.url", `${survey.url} will be withheld at all dates, and each copy only at the dates that hold it.`),
      h("p", survey.summary),
      cautionsOf(survey),
      boxes("copies", suggested, "They are withheld too."),
    ),
    others.length > 0 && card("Traces, which stay unless you tick them", boxes("titles", others, "They stay.")),
    shared.length > 0 &&
      folded(
        "Not looked for, because the site's other pages share them",
        h(
          "ul",
          shared.map((each) => h("li.url", each)),
        ),
      ),
    areaField("reason", "Reason", { rows: 2, hint: "Kept with the takedown. Readers never see it." }),
  ];
  return form(content, {
    submit: "Withhold them",
    style: "danger",
    isTrivial: true,
    onSubmit: async ({ copies = [], titles = [], reason }) => {
      const spare = suggested.filter((_, at) => copies[at] === false).map(({ url }) => url);
      const also = others.filter((_, at) => titles[at]).map(({ url }) => url);
      const { detail, takedown } = await send("POST", "takedowns", { url: survey.url, reason, text, spare, also });
      go(["takedowns", takedown.id]);
      toast(detail);
    },
  });
}

function boxes(name, copies, fateOfRest) {
  const box = ({ url, holds, is_suggested, captures, quote, replay_url }, at) => {
    const latest = moment(capturedAt(captures.at(-1).timestamp));
    const hint = [
      `${HOLDS[holds]}, in ${count(captures.length, "capture")} up to ${latest}. `,
      quote && `“${quote}” `,
      replay_url && outsideLink(replay_url, "Replay", { "aria-label": `Replay ${url}` }),
    ];
    return checkField(`${name}.${at}`, h("span.url", url), { value: is_suggested, hint });
  };
  const more = copies.length - MOST_LISTED;
  return [copies.slice(0, MOST_LISTED).map(box), more > 0 && h("p", `And ${count(more, "other")}. ${fateOfRest}`)];
}
