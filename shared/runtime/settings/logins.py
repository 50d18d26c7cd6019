"""Settings of logins and stored secrets."""

import os
from dataclasses import dataclass, field
from typing import ClassVar

from hirsel.shared.runtime.settings.readers import Readers, matching


def variable(name: str) -> str | None:
    """A secret that a job file or a command asks for by name."""
    return os.environ.get(name)


@dataclass(frozen=True)
class LoginsSettings:
    secret_key: str | None = field(default=None, repr=False)

    READERS: ClassVar[Readers] = {"secret_key": matching(r".{1,1000}", "one line of text")}
