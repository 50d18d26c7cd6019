"""Settings of the API."""

from dataclasses import dataclass
from typing import ClassVar

from shared.settings.readers import Readers


@dataclass(frozen=True)
class ServerSettings:
    READERS: ClassVar[Readers] = {}
