"""Settings of the browser."""

from dataclasses import dataclass
from typing import ClassVar

from hirsel.shared.runtime.settings.readers import Readers, count, matching


def _count_or_zero(text: str) -> int:
    return int(matching(r"[0-9]{1,9}", "a whole number")(text))


@dataclass(frozen=True)
class BrowserSettings:
    chromium: str | None = None  # a path, or a name on PATH
    render_tabs: int | None = None  # pages at once; by default, one more than the cores, up to 8
    render_restart_after: int = 500  # pages
    render_plain_seeds: int = 20  # seeds with no scripts that `auto` renders in a launch, for their pictures

    READERS: ClassVar[Readers] = {
        "chromium": str,
        "render_tabs": count,
        "render_restart_after": count,
        "render_plain_seeds": _count_or_zero,
    }
