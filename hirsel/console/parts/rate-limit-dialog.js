// Sets how fast a host, a group of hosts, or any host may be crawled.

import { firstOf, path, send } from "../core/api.js";
import { h } from "../core/dom.js";
import { numberOr, splitList } from "../core/format.js";
import { rowButton } from "./buttons.js";
import { formDialog } from "./dialog.js";
import { areaField, side, textField } from "./fields.js";

export function nameInPaths({ kind, name }) {
  return { default: "default", host: name, group: `@${name}` }[kind];
}

/** A `limit` with only its `kind` is a new one. */
export function rateLimitDialog(limit, onDone) {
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
      "This binds every job, within a second. A job or a site that asks for a longer rest still gets it.",
    ),
  ];
  const subject = limit.kind === "default" ? "every host" : (limit.name ?? `a ${limit.kind}`);
  formDialog(`Rate limit for ${subject}`, fields, {
    submit: "Save",
    onSubmit: async ({ name = limit.name, delay, connections, hosts }) => {
      const body = { delay, connections: numberOr(connections), hosts: hosts && splitList(hosts, /[\s,]/) };
      await send("PUT", path`rate-limits/${nameInPaths({ kind: limit.kind, name })}`, body);
      onDone();
      return "The rate limit is saved.";
    },
  });
}

export function rateLimitButton(host, onDone) {
  const open = async () => {
    const limits = await firstOf("rate-limits");
    const binding = limits.find(({ kind, hosts }) => kind === "group" && hosts.includes(host));
    rateLimitDialog(
      binding ??
        limits.find(({ kind, name }) => kind === "host" && name === host) ?? { kind: "host", name: host },
      onDone,
    );
  };
  return rowButton("Set pace…", host, open, { role: "operator" });
}
