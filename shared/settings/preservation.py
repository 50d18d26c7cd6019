"""Settings of the preservation chain."""

from dataclasses import dataclass
from typing import ClassVar

from shared.settings.readers import Readers


@dataclass(frozen=True)
class PreservationSettings:
    READERS: ClassVar[Readers] = {}
