// Changes to a crawl that has started. Each returns a button, or nothing where the change is not possible.

import { act } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { blockDialog } from "../../parts/block-dialog.js";
import { button, rowButton } from "../../parts/buttons.js";
import { deleteDialog, formDialog } from "../../parts/dialog.js";
import { selectField, side, textField } from "../../parts/fields.js";
import { mistake } from "../../parts/form.js";
import { blameSeeds, seedsInput, uploadOf } from "../../parts/seeds-input.js";

/** `onDone` reloads the list that the buttons belong to. */
export function steeringOf(view, onDone) {
  const change = async (rest, body) => {
    const said = await act("POST", view.place(rest), body);
    await view.refresh();
    onDone();
    return said;
  };
  const offer = (text, action, about) =>
    view.canSteer() && (about ? rowButton(text, about, action) : button(text, action));

  return {
    addSeeds: () => offer("Add seeds…", () => addSeeds(change)),
    raise: (seed, limit) =>
      offer(
        seed ? "Raise limit…" : "Raise limits…",
        () => raise(change, seed, seed ? limit : view.job.stopped_by),
        seed,
      ),
    retryAll: () => offer("Retry failures", () => change("retry", {})),
    retrySeed: (seed) => offer("Retry", () => change("retry", { seed }), seed),
    retryUrl: (url) => offer("Retry", () => change("retry", { url }), url),
    reopen: (family) => offer("Reopen", () => change("traps/reopen", { family }), family),
    block: (url) =>
      offer(
        url ? "Block this…" : "Add a block…",
        () => blockDialog(view.place("blocks"), { url, job: view.job.id, onDone }),
        url,
      ),
    // Also on a cancelled run, since “Crawl again” keeps its blocks.
    unblock: ({ id, meaning }) =>
      !view.launch &&
      rowButton("Remove…", meaning, () =>
        deleteDialog(
          "Remove this block?",
          `${meaning} may then be crawled. A finished crawl carries on with them.`,
          view.place(`blocks/${id}`),
          () => view.refresh().then(onDone, onDone),
          "Remove",
        ),
      ),
  };
}

function addSeeds(change) {
  formDialog(
    "Add seeds",
    [seedsInput(), h("p.hint", "They take this job's scope and limits. A finished crawl carries on.")],
    {
      submit: "Add",
      onSubmit: async (values) => change("seeds", await uploadOf(values)).catch(blameSeeds),
    },
  );
}

/** `limit` is the one that was reached. */
function raise(change, seed, limit) {
  const isOfWholeCrawl = limit?.startsWith("job_limits.");
  const whose = [
    ["", seed ? "This seed" : "Each seed"],
    ["yes", "The whole crawl"],
  ];
  const total = (name, label, example) => textField(name, label, { placeholder: example });
  const fields = [
    seed && h("p.url", "For ", h("strong", seed)),
    selectField("whole_launch", "Raise the limits of", whose, {
      value: isOfWholeCrawl ? "yes" : "",
      hint: isOfWholeCrawl && "It was stopped by the limit for the whole crawl, which all seeds share.",
    }),
    side(
      total("items", "Most URLs", "5000"),
      total("bytes", "Most data", "2 GB"),
      total("time", "Longest time", "3 hours"),
    ),
    h("p.hint", "Give the new total, or “none” for no limit. A finished crawl carries on where it stopped."),
  ];
  formDialog("Raise limits", fields, {
    submit: "Raise",
    onSubmit: ({ whole_launch, ...totals }) => {
      if (!Object.keys(totals).length) throw mistake(null, "Give at least one new limit.");
      return change("budget", { ...totals, ...(whole_launch ? { whole_launch: true } : { seed }) });
    },
  });
}
