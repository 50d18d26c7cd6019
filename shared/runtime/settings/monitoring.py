"""Settings of monitoring."""

from dataclasses import dataclass
from typing import ClassVar

from hirsel.shared.runtime.settings.readers import Readers, count, matching


@dataclass(frozen=True)
class MonitoringSettings:
    log_format: str = "text"
    log_level: str | None = None
    max_sockets: int = 100

    READERS: ClassVar[Readers] = {
        "log_format": lambda text: matching("text|json", "text or json")(text.lower()),
        "log_level": lambda text: matching("debug|info|warning|error", "debug, info, warning or error")(
            text.lower()
        ),
        "max_sockets": count,
    }
