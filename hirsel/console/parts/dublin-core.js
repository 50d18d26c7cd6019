// Descriptions in Dublin Core: showing one, and editing it.

import { h } from "../core/dom.js";
import { splitList, words } from "../core/format.js";
import { areaField } from "./fields.js";
import { facts, folded } from "./page.js";

const USUAL = ["title", "description", "subject", "creator", "rights"];
const OTHERS = [
  ...["publisher", "contributor", "date", "type", "format"],
  ...["identifier", "source", "language", "relation", "coverage"],
];
const PROSE = ["description", "rights"];

export function descriptionFacts(description) {
  const lines = (element) => description[element]?.map((value) => h("div.url", value));
  return facts(...[...USUAL, ...OTHERS].map((element) => [words(element), lines(element)]));
}

/** For an editor. Only the elements that were changed are sent, so the others stay exactly as they are. */
export function descriptionFields(description = {}, { needsTitle = false } = {}) {
  const textOf = (element) => (description[element] ?? []).join(PROSE.includes(element) ? "\n\n" : "\n");
  const field = (element) =>
    areaField(`description.${element}`, words(element), {
      value: textOf(element),
      rows: element === "description" ? 4 : Math.min(Math.max(description[element]?.length ?? 1, 1), 6),
      required: needsTitle && element === "title",
      spellcheck: "true",
    });
  const read = (values) => {
    const typed = (element) => values.description?.[element] ?? "";
    const changed = [...USUAL, ...OTHERS].filter((element) => typed(element) !== textOf(element));
    const listOf = (element) => splitList(typed(element), PROSE.includes(element) ? /\n\s*\n/ : "\n");
    return { description: Object.fromEntries(changed.map((element) => [element, listOf(element)])) };
  };
  const fields = [
    h("p.hint", "For several subjects, creators and the like, put each on a line of its own."),
    USUAL.map(field),
    folded("More elements", OTHERS.map(field)),
  ];
  return { fields, read };
}
