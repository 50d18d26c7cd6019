import { count } from "../core/format.js";
import { badge } from "./page.js";

export function collectionBadge({ published, waiting }) {
  if (!published) return badge("quiet", "Private");
  return waiting ? badge("warn", `Published, ${count(waiting, "site")} waiting`) : badge("good", "Published");
}
