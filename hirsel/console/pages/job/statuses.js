// HTTP statuses in words. Those below zero stand for URLs that got no answer.

import { badge } from "../../parts/page.js";

const NAMES = {
  200: "OK",
  304: "Unchanged",
  401: "Needs a login",
  403: "Forbidden",
  404: "Not found",
  410: "Gone",
  429: "Too many requests",
  503: "Unavailable",
  "-5001": "Blocked",
  "-9998": "Kept out by robots.txt",
};
const CLASSES = { 2: "OK", 3: "Redirect", 4: "Refused", 5: "Server error" };

export function statusWords(status) {
  if (status <= 0) return NAMES[status] ?? "Not fetched";
  return `${status} ${NAMES[status] ?? CLASSES[Math.floor(status / 100)] ?? ""}`;
}

/** What became of a capture. An answer of 200 is good only if the whole of the real page was kept. */
export function captureBadge({ status, notes, truncated }) {
  if (notes.includes("unwritten:")) return badge("quiet", "Left out by a rule");
  if (notes.includes("challenge")) return badge("warn", "Challenge page");
  if (truncated) return badge("warn", "Cut short");
  const isChosen = status < 0 && status in NAMES;
  const tone = isChosen ? "quiet" : { 2: "good", 3: "quiet", 4: "warn" }[Math.floor(status / 100)];
  return badge(tone ?? "bad", statusWords(status));
}
