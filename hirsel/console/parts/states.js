// Placeholders: loading, empty and failed.

import { fill, h } from "../core/dom.js";
import { session } from "../core/session.js";
import { latestOnly } from "../core/timing.js";
import { told } from "./remedies.js";

export function loading(text = "Loading…") {
  return h("div.state.loading", { role: "status" }, h("span.spinner"), text);
}

export function empty(title, advice, action) {
  return h("div.state", h("p.state-title", title), advice && h("p", advice), action);
}

export function failed(error, retry) {
  return h(
    "div.state.failed",
    { role: "alert" },
    h("p.state-title", error.status === 404 ? "Not found" : "This could not be loaded"),
    h("p", told(error)),
    retry &&
      ![403, 404].includes(error.status) &&
      h("button", { type: "button", onclick: retry }, "Try again"),
  );
}

export function notice(tone, ...content) {
  return h(`div.notice.${tone}`, content);
}

/** An element that shows what `make` gives once that has arrived. Its `reload()` asks again. */
export function loaded(signal, make) {
  const element = h("div.stack", loading());
  const nextSignal = latestOnly(signal);
  element.reload = async () => {
    const attempt = nextSignal();
    try {
      const content = await make(attempt);
      if (!attempt.aborted) fill(element, content);
    } catch (error) {
      if (attempt.aborted) return;
      fill(element, failed(error, error.retry ?? element.reload));
      if (error.status === undefined) throw error; // a bug in the console, not a server error
    }
  };
  element.reload();
  return element;
}

/** The placeholder for a search with no hits. A long list is searched one part at a time. */
export function noMatch(page) {
  return page.next
    ? empty("No match so far", "This list is long. Choose Next to search further.")
    : empty("Nothing matches", "Try fewer words, or clear the filters.");
}

export function readOnly() {
  return notAllowed(session.changesNeed);
}

export function notAllowed(role) {
  if (session.me.signed_in_by === "token") return empty("Your token does not allow this");
  return empty(
    `This needs the role of ${role}`,
    `You are a ${session.me.role}. An operator can change that.`,
  );
}
