// A brief notice of what an action did.

import { h } from "../core/dom.js";

const SECONDS = { good: 6, bad: 15 };

export function toast(text, tone = "good") {
  const close = h(
    "button.plain",
    { type: "button", "aria-label": "Dismiss", onclick: () => note.remove() },
    "×",
  );
  const note = h(`div.toast.${tone}`, h("span", text), close);
  document.getElementById("toasts").append(note);
  setTimeout(() => note.remove(), SECONDS[tone] * 1000);
}
