// The ways to sign in and out: by password, by token, by the link that the server printed, and by a provider.

import { get, send } from "./api.js";
import { session } from "./session.js";

const BROWSER_KEYS = "hirsel-browser-keys";
const VISIT = "hirsel-provider-visit";

export async function signInWithToken(token, forLater = false) {
  session.token = token;
  try {
    const me = await get("me");
    if (me.replay_url && new URL(me.replay_url, location).origin === location.origin) throw sharedOrigin();
    session.me = me;
  } catch (error) {
    session.token = null;
    throw error;
  }
  session.keep({ forLater });
}

export async function signInWithPassword(name, password, stay) {
  const browser_key = browserKeys().get(name.toLowerCase());
  const begun = await send("POST", "sign-in/password", { name, password, stay, browser_key });
  await signInWithToken(begun.token, stay);
  keepBrowserKey(begun.browser_key, name, session.me.holder);
}

export async function changePassword(values) {
  session.isRenewing = true;
  try {
    const begun = await send("PUT", "me/password", values);
    session.renew(begun.token);
    keepBrowserKey(begun.browser_key, session.me.holder);
  } finally {
    session.isRenewing = false;
  }
}

/** Leaves for the provider. Only this tab keeps the secret with which the sign-in can be finished. */
export async function visitProvider() {
  const { url, secret } = await send("POST", "sign-in/provider/start", { redirect_uri: home() });
  sessionStorage.setItem(VISIT, JSON.stringify({ secret, hash: location.hash }));
  location.assign(url);
}

/** Takes a provider's answer or a link's key out of the address, and signs in with it unless someone is. */
export async function signInFromAddress() {
  const [answer, key] = [new URLSearchParams(location.search), keyInAddress()];
  const visit = JSON.parse(sessionStorage.getItem(VISIT));
  sessionStorage.removeItem(VISIT);
  if (!key && !answer.has("state")) return;
  history.replaceState(null, "", home() + (visit?.hash ?? ""));
  if (session.me) return;
  if (key) return signInWithToken((await send("POST", "sign-in/link", { key })).token, true);
  if (!visit) throw refusal("That sign-in was not begun in this tab. Try again.");
  if (!answer.get("code")) throw refusal("The sign-in was cancelled, or your institution refused it.");
  const [state, code] = [answer.get("state"), answer.get("code")];
  const body = { redirect_uri: home(), secret: visit.secret, state, code };
  await signInWithToken((await send("POST", "sign-in/provider", body)).token);
}

export function keyInAddress() {
  return location.hash.match(/^#key=(\w+)/)?.[1];
}

/** The browser forgets the session even if the server cannot be told. */
export async function signOut() {
  const told = session.me.signed_in_by !== "token" && send("POST", "sign-out");
  session.end();
  try {
    await told;
  } catch (error) {
    if (error.status === 401) return;
    throw refusal("This browser is signed out, but the server could not be told.");
  }
}

function home() {
  return location.origin + location.pathname;
}

/** By name, the keys which show that a person has signed in here before, so that strangers cannot lock them out. */
function browserKeys() {
  return new Map(JSON.parse(localStorage.getItem(BROWSER_KEYS)));
}

function keepBrowserKey(key, ...names) {
  const keys = browserKeys();
  for (const name of names) keys.set(name.toLowerCase(), key);
  localStorage.setItem(BROWSER_KEYS, JSON.stringify([...keys]));
}

function sharedOrigin() {
  return refusal(
    "Replay has the same host and port as the console, so an archived page could take your token." +
      " Ask an operator to give replay an address of its own.",
  );
}

function refusal(message) {
  return Object.assign(new Error(message), { status: 0 });
}
