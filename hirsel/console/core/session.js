// Who is signed in, and what they may do. The token stays in this origin's storage: a cookie would also reach
// replay, on the next port.

const KEY = "hirsel-token";
const ROLES = ["viewer", "curator", "operator"];

export const session = {
  token: sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY),
  me: null,
  /** The role that changes on the present page need. See routes.js. */
  changesNeed: "curator",
  /** While a password is being changed, the old token is refused before the new one arrives. */
  isRenewing: false,

  has(role) {
    return ROLES.indexOf(this.me?.role) >= ROLES.indexOf(role);
  },

  get canChange() {
    return this.has(this.changesNeed);
  },

  keep({ forLater }) {
    (forLater ? localStorage : sessionStorage).setItem(KEY, this.token);
  },

  renew(token) {
    for (const storage of holders()) storage.setItem(KEY, token);
    this.token = token;
  },

  /** `reason` is shown on the sign-in page. */
  end(reason) {
    for (const storage of holders()) storage.removeItem(KEY);
    [this.token, this.me] = [null, null];
    dispatchEvent(new CustomEvent("signed-out", { detail: reason }));
  },

  /** The server no longer accepts the token. */
  lapse() {
    if (this.isRenewing) return;
    this.end(
      this.token.startsWith("session-")
        ? "You have been signed out: your session ran out, or your account was changed. Sign in again."
        : "Your token is no longer accepted. Sign in with another.",
    );
  },
};

function holders() {
  return [localStorage, sessionStorage].filter((storage) => storage.getItem(KEY) === session.token);
}

addEventListener("storage", ({ key, oldValue, newValue }) => {
  if (key !== KEY || !oldValue || oldValue !== session.token) return;
  if (newValue) location.reload();
  else session.end("You signed out in another tab.");
});
