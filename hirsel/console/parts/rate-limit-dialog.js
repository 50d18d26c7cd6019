// Sets how fast a host, a group of hosts, or any host may be crawled.

import { firstOf, path } from "../core/api.js";
import { h } from "../core/dom.js";
import { numberOr, splitList } from "../core/format.js";
import { rowButton } from "./buttons.js";
import { editorDialog, newEditor, openEditor, saveNew } from "./editor.js";
import { areaField, side, textField } from "./fields.js";
import { mistake } from "./form.js";

export function nameInPaths({ kind, name }) {
  return { default: "default", host: name, group: `@${name}` }[kind];
}

/** A `limit` with only its `kind` is a new one, and one that `isUnset` has only a name so far. */
export async function rateLimitDialog(limit, onDone) {
  const placeOf = (name) => path`rate-limits/${nameInPaths({ kind: limit.kind, name })}`;
  const editor =
    limit.name && !limit.isUnset
      ? await openEditor(placeOf(limit.name), limitFields)
      : newEditor(limitFields(limit), (body, { name = limit.name }) => saveNew(placeOf(name), body, "name"));
  const subject = limit.kind === "default" ? "every host" : (limit.name ?? `a ${limit.kind}`);
  editorDialog(`Rate limit for ${subject}`, editor, () => {
    onDone();
    return "The rate limit is saved.";
  });
}

function limitFields(limit) {
  const isGroup = limit.kind === "group";
  const isNew = !limit.name && limit.kind !== "default";
  const fields = [
    isNew &&
      textField("name", isGroup ? "Name of the group" : "Host", {
        required: true,
        placeholder: isGroup ? "press" : "www.example.org",
      }),
    isGroup &&
      areaField("hosts", "Hosts", {
        value: limit.hosts?.join("\n"),
        required: true,
        hint: "One a line. They take turns, as if they were one host.",
      }),
    side(
      textField("delay", "Rest between requests", { value: limit.delay, hint: "Seconds, or such as 500 ms" }),
      textField("connections", "Requests at once", {
        value: limit.connections,
        inputmode: "numeric",
        hint: "From 1 to 64",
      }),
    ),
    h(
      "p.hint",
      "This binds every job, within a second. A job or a site that asks for a longer rest still gets it. " +
        "A blank field sets no limit of its own.",
    ),
  ];
  const read = async ({ name = limit.name, delay, connections, hosts }) => {
    const members = hosts && splitList(hosts, /[\s,]/);
    if (members) await checkUngrouped(members, name);
    return { delay: delay ?? null, connections: numberOr(connections) ?? null, hosts: members };
  };
  return { fields, read };
}

/** The server would move such a host, and remove a group that it left empty. */
async function checkUngrouped(hosts, group) {
  const names = new Set(
    hosts.map((host) => URL.parse(host.includes("://") ? host : `http://${host}`)?.hostname),
  );
  for (const other of await firstOf("rate-limits")) {
    const taken = other.name !== group && other.hosts.find((host) => names.has(host));
    if (taken)
      throw mistake("hosts", `${taken} is in the group “${other.name}”. Take it out of that one first.`);
  }
}

export function rateLimitButton(host, onDone) {
  const open = async () => {
    const limits = await firstOf("rate-limits");
    const binding = limits.find(({ kind, hosts }) => kind === "group" && hosts.includes(host));
    await rateLimitDialog(
      binding ??
        limits.find(({ kind, name }) => kind === "host" && name === host) ?? {
          kind: "host",
          name: host,
          isUnset: true,
        },
      onDone,
    );
  };
  return rowButton("Set pace…", host, open, { role: "operator" });
}
