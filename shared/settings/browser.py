"""Settings of the browser."""

from dataclasses import dataclass
from typing import ClassVar

from shared.settings.readers import Readers


@dataclass(frozen=True)
class BrowserSettings:
    READERS: ClassVar[Readers] = {}
