"""Settings of monitoring."""

from dataclasses import dataclass
from typing import ClassVar

from shared.settings.readers import Readers


@dataclass(frozen=True)
class MonitoringSettings:
    READERS: ClassVar[Readers] = {}
