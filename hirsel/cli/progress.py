"""Live progress: one line that updates on a terminal, and a line now and then in a log."""

import sys
import time
from typing import TYPE_CHECKING, Self

from hirsel.shared.base.terminal import printable
from hirsel.shared.base.words import counted, in_bytes, in_time
from hirsel.shared.curation.reports.progress import MOST_COUNTED, Progress

if TYPE_CHECKING:
    from rich.status import Status

_LOG_EVERY = 10.0


class Display:
    def __init__(self) -> None:
        self._began = time.monotonic()
        self._logged_at = self._began - _LOG_EVERY + 2
        self._status: Status | None = None

    def __enter__(self) -> Self:
        if sys.stderr.isatty():
            from rich.console import Console

            self._status = Console(stderr=True).status("Starting", refresh_per_second=6)
            self._status.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._status:
            self._status.stop()

    def show(self, progress: Progress) -> None:
        self.say(describe(progress, time.monotonic() - self._began))

    def say(self, text: str) -> None:
        now, line = time.monotonic(), printable(text)
        if self._status:
            from rich.text import Text

            self._status.update(Text(line))  # as Text, or brackets in a URL would be read as markup
        elif now - self._logged_at >= _LOG_EVERY:
            self._logged_at = now
            print(line, file=sys.stderr, flush=True)


def describe(progress: Progress, seconds: float) -> str:
    waiting = f"{progress.waiting:,}{'+' if progress.waiting >= MOST_COUNTED else ''}"
    line = f"{in_time(seconds)}  {counted(progress.items, 'URL')} done, {waiting} to go, {in_bytes(progress.bytes)}"
    if progress.state == "paused":
        return f"{line}  (paused: `hirsel job resume` carries on)"
    return f"{line}  ({progress.trouble})" if progress.trouble else line
