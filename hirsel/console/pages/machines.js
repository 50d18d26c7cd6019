// What each machine and each agent is using, and a profile of where an agent spends its time.

import { firstOf, path, send } from "../core/api.js";
import { h, update } from "../core/dom.js";
import { count, dateOf, duration, moment, size } from "../core/format.js";
import { subscribe } from "../core/live.js";
import { rowButton } from "../parts/buttons.js";
import { chart } from "../parts/chart.js";
import { openDialog } from "../parts/dialog.js";
import { badge, heading, subheading, titled, when } from "../parts/page.js";
import { empty, loaded, loading } from "../parts/states.js";
import { plainTable } from "../parts/table.js";

const SAMPLES = 120;

export default async function machinesPage({ signal }) {
  const [waiting, nodes] = [loading("Waiting for the first readings…"), new Map()];
  const machines = h("div.stack", waiting);
  let running = await firstOf("agents", signal);
  const showNodes = () => nodes.forEach((each, name) => each.show(running.some(({ node }) => node === name)));
  const agents = plainTable(
    "Agents",
    [
      {
        title: "Agent",
        kind: "main",
        cell: ({ name, node, pid, tasks }) =>
          titled(h("strong", name), `Process ${pid} on ${node}, with ${tasksOf(tasks)}`),
      },
      { title: "CPU", kind: "number", cell: ({ cpu }) => `${Math.round(cpu)}%` },
      { title: "Memory", kind: "number", cell: ({ memory }) => size(memory) },
      { title: "Started", kind: "time", cell: ({ started }) => when(started) },
      { kind: "tools", cell: (agent) => rowButton("Profile", agent.name, () => profile(agent, signal)) },
    ],
    running,
  );
  subscribe({ type: "task_monitor", interval: 2 }, signal, (event) => {
    agents.show((running = event.agents));
    showNodes();
  });
  subscribe({ type: "resource_monitor", history: SAMPLES }, signal, ({ samples }) => {
    for (const [name, own] of Map.groupBy(samples, ({ node }) => node)) {
      if (!nodes.has(name)) nodes.set(name, machines.appendChild(machine(name)));
      nodes.get(name).add(own);
      waiting.remove();
    }
    showNodes();
  });
  return [
    heading("Machines", { lead: "What Hirsel's machines and agents are using." }),
    machines,
    subheading("Agents"),
    agents,
  ];
}

function machine(name) {
  const charts = [
    [chart("CPU", (value) => `${Math.round(value)}%`), "cpu"],
    [chart("Memory", size), "memory_used"],
    [chart("Received a second", size), "received_per_second"],
  ];
  const [top, samples] = [h("div"), new Map()];
  const element = h(
    "section.stack.tight",
    top,
    h(
      "div.charts",
      charts.map(([each]) => each),
    ),
  );
  element.add = (news) => {
    for (const sample of news) samples.set(dateOf(sample.at) / 1000, sample); // by time, as history comes again on reconnecting
    for (const time of [...samples.keys()].slice(0, -SAMPLES)) samples.delete(time);
  };
  // A machine is heard from through its agents, and the server drops those that have gone silent.
  element.show = (isAlive) => {
    const ending = isAlive ? "now" : "last reading";
    for (const [each, key] of charts) {
      const points = [...samples].map(([time, sample]) => [time, sample[key]]);
      each.draw(points, { ending });
    }
    const { at, cores, memory_total, disk_free, disk_total } = [...samples.values()].at(-1);
    const lead = isAlive
      ? `${count(cores, "core")}, ${size(memory_total)} of memory, ${size(disk_free)} free on a disk of ${size(disk_total)}`
      : `No agent is running on it. It was last heard from on ${moment(at)}.`;
    update(top, subheading(name, lead, isAlive ? badge("good", "Running") : badge("bad", "Not answering")));
  };
  return element;
}

function tasksOf(tasks) {
  const total = (kind) =>
    tasks.filter((task) => task.kind === kind).reduce((sum, task) => sum + task.count, 0);
  return (
    count(total("thread"), "thread") + (total("coroutine") ? ` and ${count(total("coroutine"), "task")}` : "")
  );
}

function profile({ id, name }, signal) {
  const columns = [
    {
      title: "Function",
      kind: "main",
      cell: (each) => titled(h("code", each.function), `${each.file}:${each.line}`),
    },
    { title: "Own time", kind: "number", cell: ({ own }) => duration(own) },
    { title: "With calls", kind: "number", cell: ({ total }) => duration(total) },
  ];
  const content = loaded(signal, async (until) => {
    const { seconds, cpu_seconds, functions } = await send(
      "POST",
      path`agents/${id}/profile`,
      { seconds: 3, top: 20 },
      { signal: until },
    );
    if (!functions.length) return empty("It was idle", `It used no CPU to speak of in ${duration(seconds)}.`);
    return [
      h("p", `It used ${duration(cpu_seconds)} of CPU in ${duration(seconds)}.`),
      plainTable("Functions", columns, functions),
    ];
  });
  openDialog(`Where ${name} spends its time`, content, { wide: true });
}
