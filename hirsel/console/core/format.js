// Numbers, sizes and times as people read them.

const NUMBER = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const MOMENT = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });
const SIZES = ["B", "kB", "MB", "GB", "TB", "PB"];
const SPANS = [
  ["d", 86400],
  ["h", 3600],
  ["min", 60],
  ["s", 1],
];

export function number(value) {
  return NUMBER.format(value ?? 0);
}

export function count(value, one, many = `${one}s`) {
  return `${number(value)} ${value === 1 ? one : many}`;
}

export function size(bytes) {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes ?? 0, 1)) / 3), SIZES.length - 1);
  const scaled = (bytes ?? 0) / 1000 ** power;
  return `${number(scaled < 100 && power ? scaled : Math.round(scaled))} ${SIZES[power]}`;
}

/** At most two units, as in "3 h 20 min". */
export function duration(seconds) {
  if (seconds < 10) return `${Number(Math.max(seconds, 0).toFixed(seconds < 1 ? 2 : 1))} s`;
  const whole = Math.round(seconds);
  const first = SPANS.findIndex(([, length]) => whole >= length);
  const [[unit, length], [smallUnit, smallLength] = ["", 1]] = SPANS.slice(first);
  const rest = Math.floor((whole % length) / smallLength);
  return `${Math.floor(whole / length)} ${unit}${rest ? ` ${rest} ${smallUnit}` : ""}`;
}

export function percent(share) {
  return `${Math.round(share * 100)}%`;
}

/** A Date from ISO text, or from seconds since 1970. */
export function dateOf(time) {
  return new Date(typeof time === "number" ? time * 1000 : time);
}

export function moment(time) {
  return time ? MOMENT.format(dateOf(time)) : "";
}

/** Text with a capital first letter. A first word such as robots.txt keeps its case. */
export function sentence(text) {
  return (text ?? "").replace(/^[a-z](?=[a-z']*(?: |$))/, (letter) => letter.toUpperCase());
}

/** A name from the server, such as `max_items`, as words. */
export function words(name) {
  return sentence(String(name ?? "").replaceAll(/[_-]/g, " "));
}

/** Parses a number. Other text is returned as it is, for the server to refuse. */
export function numberOr(text) {
  return /^\d+$/.test(text) ? Number(text) : text;
}

export function splitList(text, separator = /[,\n]/) {
  return (text ?? "")
    .split(separator)
    .map((each) => each.trim())
    .filter(Boolean);
}
