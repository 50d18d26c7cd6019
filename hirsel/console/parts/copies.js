// Words that the pages of takedowns share.

import { h } from "../core/dom.js";
import { dateOf } from "../core/format.js";
import { notice } from "./states.js";

export const HOLDS = {
  page: "The page itself",
  text: "Its text",
  picture: "One of its pictures",
  file: "The same file",
  screenshot: "A screenshot that may show its picture",
  title: "Its title",
  unread: "Could not be read in time",
};

/** The moment of a capture, from its 14 digits. */
export function capturedAt(timestamp) {
  return dateOf(timestamp.replace(/(....)(..)(..)(..)(..)(..)/, "$1-$2-$3T$4:$5:$6Z")).toISOString();
}

export function cautionsOf({ cautions }) {
  return (
    cautions.length > 0 &&
    notice(
      "warn",
      h("p", "There may be more copies than were found."),
      h(
        "ul",
        cautions.map((caution) => h("li.url", caution)),
      ),
    )
  );
}
