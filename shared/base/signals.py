"""Stopping cleanly."""

import _thread
import signal
import threading


def stop_on(*signals: signal.Signals) -> threading.Event:
    """An event that any of these signals sets."""
    stop = threading.Event()
    for number in signals:
        # Set from another thread, since the handler may interrupt the main thread while it holds the event's lock.
        signal.signal(number, lambda *_: _thread.start_new_thread(stop.set, ()))
    return stop
