// Who is signed in. The token stays in this origin's storage: a cookie would also reach replay, on the next port.

const KEY = "hirsel-token";

export const session = {
  token: sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY),
  me: null,

  get canChange() {
    return this.me?.access === "full";
  },

  keep({ forLater }) {
    (forLater ? localStorage : sessionStorage).setItem(KEY, this.token);
  },

  /** `reason` is shown on the sign-in page. */
  end(reason) {
    for (const storage of [localStorage, sessionStorage]) storage.removeItem(KEY);
    [this.token, this.me] = [null, null];
    dispatchEvent(new CustomEvent("signed-out", { detail: reason }));
  },
};

addEventListener("storage", ({ key, oldValue, newValue }) => {
  if (key === KEY && !newValue && oldValue === session.token) session.end("You signed out in another tab.");
});
