// What the list of packages and a package's own page both show.

import { path, send } from "../core/api.js";
import { h } from "../core/dom.js";
import { rowButton } from "../parts/buttons.js";

export const STAGES = new Map([
  ["checkpoint", "Closing files"],
  ["packaging", "Checking and storing"],
  ["sip", "Describing"],
  ["submission", "Submitting"],
  ["cdx", "Indexing"],
  ["verification", "Verifying"],
  ["merging", "Opening to readers"],
  ["done", "Preserved"],
]);

/** With `labelled` each step is named; without, they are a row of marks. */
export function stageTrack({ stage, state }, { labelled = false } = {}) {
  const reached = state === "done" ? STAGES.size : [...STAGES.keys()].indexOf(stage);
  const tone = { stopped: "bad", waiting: "warn" }[state] ?? "busy";
  const step = (name, place) =>
    h(
      "li",
      {
        class: place < reached ? "good" : place === reached && tone,
        "aria-current": place === reached && "step",
      },
      labelled && name,
    );
  return h(
    "ol.track",
    { class: labelled && "named", "aria-hidden": !labelled && "true" },
    [...STAGES.values()].map(step),
  );
}

export function retryButton({ name, can_retry }, onDone) {
  const retry = async () => {
    await send("POST", path`packages/${name}/retry`);
    onDone();
    return "The package is being tried again.";
  };
  return can_retry && rowButton("Try again", name, retry);
}
