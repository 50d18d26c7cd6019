"""Settings of stores and the virus scanner."""

from dataclasses import dataclass
from typing import ClassVar

from shared.settings.readers import Readers


@dataclass(frozen=True)
class StoresSettings:
    READERS: ClassVar[Readers] = {}
