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

export function statusBadge(status) {
  const isChosen = status < 0 && status in NAMES;
  const tone = isChosen ? "quiet" : { 2: "good", 3: "quiet", 4: "warn" }[Math.floor(status / 100)];
  return badge(tone ?? "bad", statusWords(status));
}
