"""Settings of video."""

from dataclasses import dataclass
from typing import ClassVar

from shared.settings.readers import Readers


@dataclass(frozen=True)
class MediaSettings:
    READERS: ClassVar[Readers] = {}
