// Repeating and delaying work for as long as a page is shown.

const [BRISK, CALM] = [1500, 4500]; // ms between refreshes of what is known to be changing, and of the rest

/** Runs `work` every so often, never two at once, and not while the tab is hidden. */
export function every(seconds, signal, work) {
  const turn = async () => {
    if (signal.aborted) return;
    try {
      if (!document.hidden) await work();
    } finally {
      setTimeout(turn, seconds * 1000);
    }
  };
  setTimeout(turn, seconds * 1000);
}

/**
 * Keeps part of a page up to date. It waits while a dialog is open or a click is in progress, since a redraw would
 * take the control from under it. A call that fails leaves what is shown, and the next turn tries again.
 */
export function keepFresh(signal, refresh, { isChanging } = {}) {
  let freshAt = Date.now();
  every(1, signal, async () => {
    const age = Date.now() - freshAt;
    if (isInUse() || age < (isChanging?.(freshAt) ? BRISK : CALM)) return;
    freshAt = Date.now();
    try {
      await refresh();
    } catch (error) {
      if (error.status === undefined && !signal.aborted) throw error; // a bug in the console
    }
  });
}

export function isInUse() {
  return Boolean(document.querySelector("dialog, main :active"));
}

export function afterTyping(work) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, 350);
  };
}

/** Each call returns a new signal and aborts the last, so that a slow answer cannot replace a newer one. */
export function latestOnly(pageSignal) {
  let last;
  return () => {
    last?.abort();
    last = new AbortController();
    return AbortSignal.any([pageSignal, last.signal]);
  };
}
