// Repeating and delaying work for as long as a page is shown.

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
