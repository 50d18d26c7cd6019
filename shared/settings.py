"""The installation's settings. Nothing else reads the environment."""

import os
import socket
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    dir: Path
    amqp_url: str | None = field(default=None, repr=False)
    database_url: str | None = field(default=None, repr=False)
    exchange: str = "heritrix"
    queue_names: Mapping[str, str] = field(default_factory=dict)
    node: str = field(default_factory=socket.gethostname)

    def queue_name(self, queue: str) -> str:
        """What the broker calls one of our queues."""
        return self.queue_names.get(queue, queue)


def load_settings(folder: Path | None = None, environ: Mapping[str, str] = os.environ) -> Settings:
    return Settings(
        dir=(folder or Path(environ.get("HIRSEL_DIR") or "hirsel-data")).absolute(),
        amqp_url=environ.get("HIRSEL_AMQP_URL") or None,
        database_url=environ.get("HIRSEL_DATABASE_URL") or None,
    )
