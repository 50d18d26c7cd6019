"""Settings of logins and stored secrets."""

from dataclasses import dataclass
from typing import ClassVar

from shared.settings.readers import Readers


@dataclass(frozen=True)
class LoginsSettings:
    READERS: ClassVar[Readers] = {}
