// Seeds, pasted or in a file.

import { h } from "../core/dom.js";
import { size } from "../core/format.js";
import { session } from "../core/session.js";
import { areaField, checkField, choiceField, showByChoice, textField } from "./fields.js";
import { mistake } from "./form.js";

const MOST_PROBLEMS = 8;
const SOURCES = [
  ["paste", "Paste addresses"],
  ["file", "Upload a file"],
];

/** `keptFile` names an upload that the server holds already. With `onlyPasted`, none is offered. */
export function seedsInput(text = "", keptFile = null, { skipsBad, onlyPasted } = {}) {
  const sources = keptFile ? [["kept", `Keep ${keptFile}`], ...SOURCES] : SOURCES;
  const source = choiceField("source", "Where to start", sources, { value: sources[0][0] });
  const pasted = areaField("seeds", "Web addresses", {
    value: text,
    rows: 5,
    required: true,
    placeholder: "https://www.example.org/",
    hint: "One a line. Each is a seed: a place where the crawl starts.",
  });
  if (onlyPasted) return pasted;
  const file = textField("seeds", "File", {
    type: "file",
    required: true,
    accept: ".txt,.csv,.tsv,.xlsx,.ods,.yaml,.yml,.json",
    hint: "A text list, a CSV table, a spreadsheet or a job file.",
  });
  source.classList.add("inline");
  showByChoice(source, { paste: pasted, file });
  return h(
    "div.stack",
    source,
    pasted,
    file,
    checkField("skip_bad", "Leave out lines that are not web addresses", { value: skipsBad }),
  );
}

/** The part of a request that holds the seeds. */
export async function uploadOf({ seeds, skip_bad }) {
  if (!(seeds instanceof File)) return { upload: { name: "seeds.txt", text: seeds }, skip_bad };
  const most = session.me.max_body * 0.74; // base64 makes it a third longer
  if (seeds.size > most)
    throw mistake("seeds", `This file is ${size(seeds.size)}. The most is ${size(most)}.`);
  return { upload: { name: seeds.name, base64: await base64Of(seeds) }, skip_bad };
}

/** For `catch`: puts what is wrong with the seeds beside them, by line. */
export function blameSeeds(error) {
  const isOfSeeds = ({ field, line }) => line || /^(seeds|upload)\b/.test(field ?? "");
  const own = (error.problems ?? []).filter(isOfSeeds);
  if (own.length) {
    const lines = firstProblems(own).map((problem) => ({ field: "seeds", ...problem }));
    error.problems = [...lines, ...error.problems.filter((each) => !isOfSeeds(each))];
  }
  throw error;
}

/** These are shown apart from their fields, so each names its setting. */
export function firstProblems(problems) {
  const first = problems.slice(0, MOST_PROBLEMS).map(({ line, message, brief, plain, remedy }) => {
    const text = (remedy && brief) || plain || message;
    return { message: line ? `Line ${line}: ${text}` : text, remedy };
  });
  const more = problems.length - MOST_PROBLEMS;
  return more > 0 ? [...first, { message: `And ${more} more.` }] : first;
}

function base64Of(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () =>
      reject(mistake("seeds", "This file cannot be read. If it has changed, choose it again."));
    reader.readAsDataURL(file);
  });
}
