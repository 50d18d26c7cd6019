// What the list of packages and a package's own page both show.

import { path, send } from "../core/api.js";
import { h } from "../core/dom.js";
import { rowButton } from "../parts/buttons.js";
import { confirmDialog } from "../parts/dialog.js";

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

export function remedyButtons({ name, can_retry, has_losses }, onDone) {
  const order = (rest, said) => async () => {
    await send("POST", path`packages/${name}/${rest}`).finally(onDone);
    return said;
  };
  const accept = () =>
    confirmDialog(
      "Go on without what is lost?",
      "The package will be preserved without any file that is missing, and with any that is damaged " +
        "as it is. It keeps a note of each. If they can be put back, do that and choose “Try again”.",
      "Accept the losses",
      order("accept-losses", "The package is going on without what is lost."),
    );
  return [
    can_retry && rowButton("Try again", name, order("retry", "The package is being tried again.")),
    has_losses && rowButton("Accept the losses…", name, accept),
  ];
}
