"""Settings of logins and stored secrets."""

import os
from dataclasses import dataclass
from typing import ClassVar

from shared.settings.readers import Readers


def variable(name: str) -> str | None:
    """A secret that a job file or a command asks for by name."""
    return os.environ.get(name)


@dataclass(frozen=True)
class LoginsSettings:
    READERS: ClassVar[Readers] = {}
