// One WebSocket for every subscription. It reconnects by itself, and subscribes again.

import { address, get } from "./api.js";
import { session } from "./session.js";
import { every } from "./timing.js";

const LONGEST_PAUSE = 8000;
const [PULSE, PATIENCE] = [5, 12_000]; // seconds between asking whether the server is there, and ms for its answer
const subscriptions = new Map();
let [socket, timer, pulse, lastId, failures] = [null, null, null, 0, 0];

/** Fires `lost` when the connection drops, and `restored` when it is back. */
export const connection = new EventTarget();

/** `onEvent` is called until `signal` aborts. `onEnd` is told if the server refuses or ends the subscription. */
export function subscribe(request, signal, onEvent, onEnd) {
  if (signal.aborted) return;
  const id = ++lastId;
  subscriptions.set(id, { request: { ...request, id }, onEvent, onEnd });
  tell({ ...request, id });
  signal.addEventListener("abort", () => subscriptions.delete(id) && tell({ id, type: "unsubscribe" }));
}

export function connect() {
  disconnect();
  const url = address("ws");
  url.protocol = url.protocol.replace("http", "ws");
  const bearer = btoa(session.token).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  socket = new WebSocket(url, ["hirsel", `bearer.${bearer}`]);
  socket.onopen = () => {
    if (failures) connection.dispatchEvent(new Event("restored"));
    failures = 0;
    for (const { request } of subscriptions.values()) tell(request);
  };
  socket.onmessage = ({ data }) => receive(JSON.parse(data));
  socket.onclose = () => {
    drop();
    // A refused handshake does not say why. If the token was revoked, this ends the session.
    get("me").catch(() => {});
  };
  // A server that hangs, or a network that goes silent, closes nothing.
  const { signal } = (pulse = new AbortController());
  const ask = () => get("me", {}, AbortSignal.any([signal, AbortSignal.timeout(PATIENCE)]));
  every(PULSE, signal, () => ask().catch(({ name }) => name === "TimeoutError" && drop()));
}

function drop() {
  disconnect();
  connection.dispatchEvent(new Event("lost"));
  timer = setTimeout(connect, Math.min(500 * 2 ** failures++, LONGEST_PAUSE));
}

export function disconnect() {
  clearTimeout(timer);
  pulse?.abort();
  if (!socket) return;
  socket.onclose = socket.onmessage = null;
  socket.close();
  socket = null;
}

function tell(message) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}

function receive(message) {
  const subscription = subscriptions.get(message.id);
  if (!subscription || message.type === "subscribed") return;
  if (message.type === subscription.request.type) return subscription.onEvent(message);
  if (message.reason === "failed" || message.reason === "interrupted") {
    return setTimeout(() => subscriptions.has(message.id) && tell(subscription.request), LONGEST_PAUSE);
  }
  subscriptions.delete(message.id);
  subscription.onEnd?.(message);
}
