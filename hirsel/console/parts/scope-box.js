// Beside a crawl's settings: what they would capture, and a box that tests an address against them.

import { send } from "../core/api.js";
import { h, update } from "../core/dom.js";
import { count, sentence } from "../core/format.js";
import { afterTyping, latestOnly } from "../core/timing.js";
import { controlOf, textField } from "./fields.js";
import { valuesOf } from "./form.js";
import { badge, card, titled } from "./page.js";
import { told } from "./remedies.js";
import { firstProblems } from "./seeds-input.js";
import { notice } from "./states.js";

const SEEDS_SHOWN = 3;

/**
 * Returns the element, and `follow(form)`, which updates it whenever that form changes. `onEarlier` is
 * given the jobs that have the same seeds.
 */
export function scopeBox(readJob, signal, onEarlier) {
  const field = textField("test", "Test an address", {
    type: "url",
    placeholder: "https://www.example.org/news/",
  });
  field.dataset.notSaved = "";
  const [summary, verdict] = [h("div.stack.tight"), h("div", { role: "status" })];
  const nextSignal = latestOnly(signal);

  async function check(form) {
    const [attempt, values, url] = [nextSignal(), valuesOf(form), controlOf(field).value.trim()];
    if (!values.seeds && values.source !== "kept") {
      update(verdict);
      onEarlier?.([]);
      return update(summary, h("p.hint", "Give some addresses, and you will see here what each one covers."));
    }
    try {
      const body = { ...(await readJob(values)), test_urls: url ? [url] : [] };
      const checked = await send("POST", "check", body, { signal: attempt });
      onEarlier?.(checked.earlier);
      update(summary, summaryOf(checked));
      update(verdict, checked.tests.map(verdictOf));
    } catch (error) {
      if (attempt.aborted) return;
      const problems = error.problems?.length ? error.problems : [error];
      const isOfTest = problems.every((each) => each.field?.startsWith("test_urls"));
      update(verdict);
      update(isOfTest ? verdict : summary, notice("bad", listOf(problems)));
    }
  }

  function follow(form) {
    form.addEventListener(
      "input",
      afterTyping(() => check(form)),
    );
    field.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
    check(form);
  }
  return { element: card("What this covers", summary, field, verdict), follow };
}

function listOf(problems) {
  return firstProblems(problems).map((problem) => h("p", told(problem)));
}

function summaryOf({ seeds, seeds_total, warnings, skipped }) {
  const others = seeds_total - SEEDS_SHOWN;
  return [
    seeds.slice(0, SEEDS_SHOWN).map(({ url, covers }) => h("div", titled(url, sentence(covers)))),
    others > 0 && h("p", `And ${count(others, "more seed")}.`),
    notice("warn", listOf(warnings)),
    skipped.length > 0 &&
      notice(
        "warn",
        h("p", `${count(skipped.length, "line")} will be left out.`),
        listOf(skipped),
      ),
  ];
}

function verdictOf({ url, in_scope, reason }) {
  const word = in_scope ? badge("good", "In scope") : badge("bad", "Out of scope");
  return [h("p.url", word, " ", url), h("p.hint.url", sentence(reason))];
}
