"""Stopping cleanly."""

import _thread
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def stop_on(*signals: signal.Signals) -> threading.Event:
    """An event that any of these signals sets."""
    stop = threading.Event()
    for number in signals:
        # Set from another thread, since the handler may interrupt the main thread while it holds the event's lock.
        signal.signal(number, lambda *_: _thread.start_new_thread(stop.set, ()))
    return stop


@contextmanager
def in_background(work: Callable[[threading.Event], object], wait: float | None = None) -> Iterator[None]:
    """Runs `work` in a thread. When the block ends, sets the event that it was given, and waits for it to stop."""
    stop = threading.Event()
    thread = threading.Thread(target=work, args=(stop,), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(wait)
