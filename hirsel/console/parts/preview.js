// A part of a form that shows, while it is filled in, what saving it would do.

import { h, update } from "../core/dom.js";
import { afterTyping, latestOnly } from "../core/timing.js";
import { toldBriefly, valuesOf } from "./form.js";
import { notice } from "./states.js";

/**
 * Returns `fields` with the preview below them. `describe(values, signal)` gives its content. `trial` is a field
 * for trying an example, which is not saved; its text is the third argument.
 */
export function withPreview(fields, describe, trial) {
  const result = h("div.stack.tight", { role: "status" });
  const element = h("div.stack", fields, trial && h("div", { "data-not-saved": true }, trial), result);
  const example = trial?.querySelector("input");
  example?.removeAttribute("name");
  example?.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
  const nextSignal = latestOnly(new AbortController().signal);
  const show = afterTyping(async () => {
    const signal = nextSignal();
    if (!element.checkVisibility() || element.closest(":disabled")) return;
    try {
      update(result, await describe(valuesOf(element), signal, example?.value.trim() || undefined));
    } catch (error) {
      if (signal.aborted) return;
      update(result, notice("warn", toldBriefly(error.problems?.[0] ?? error)));
      if (error.status === undefined) throw error;
    }
  });
  element.addEventListener("input", show);
  show();
  return element;
}
