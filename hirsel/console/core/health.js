// Whether the database and the message broker answer. The server itself may be well while either is down.

import { every } from "./timing.js";

const SECONDS = 5;
const OUTAGES = {
  database: "The database is not answering, so nothing can be shown or changed.",
  broker: "The message broker is not answering, so crawls and packages are held up.",
};

/** Tells `onNews` again and again what is down, or null if nothing is. */
export function watchHealth(onNews) {
  const { signal } = new AbortController(); // never aborted: the sign-in page needs this too
  async function check() {
    const answer = await fetch(new URL("healthz", document.baseURI), { signal, credentials: "omit" });
    const states = await answer.json();
    const down = Object.keys(OUTAGES).filter((service) => states[service] === "down");
    const said = [...down.map((service) => OUTAGES[service]), "Work carries on by itself once it is back."];
    onNews(down.length ? said.join(" ") : null);
  }
  // If the server cannot be reached, the socket says so.
  every(SECONDS, signal, () => check().catch(() => {}));
}
