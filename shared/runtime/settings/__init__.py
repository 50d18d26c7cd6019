"""The installation's settings. Nothing else reads the environment."""

import os
import socket
from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from hirsel.shared.base import quantities
from hirsel.shared.base.errors import InputError
from hirsel.shared.base.problems import Mistake
from hirsel.shared.base.terminal import require_utf8
from hirsel.shared.base.version import VERSION
from hirsel.shared.runtime.settings.browser import BrowserSettings
from hirsel.shared.runtime.settings.logins import LoginsSettings
from hirsel.shared.runtime.settings.media import MediaSettings
from hirsel.shared.runtime.settings.monitoring import MonitoringSettings
from hirsel.shared.runtime.settings.preservation import PreservationSettings
from hirsel.shared.runtime.settings.readers import Readers, count, matching, path, size, yes_or_no
from hirsel.shared.runtime.settings.server import ServerSettings
from hirsel.shared.runtime.settings.stores import StoresSettings

THEIRS = "shepherd:"  # before a queue's name: the queue that Shepherd's own agent reads
_URL_QUEUES = ("uris-to-render", "uris-to-crawl")
_ORDER_QUEUES = ("uris-to-check", "uris-to-index", "documents-to-catalogue")


@dataclass(frozen=True)
class Settings:
    dir: Path
    amqp_url: str | None = field(default=None, repr=False)
    database_url: str | None = field(default=None, repr=False)
    exchange: str = "heritrix"
    queue_names: Mapping[str, str] = field(default_factory=dict)
    node: str = field(default_factory=socket.gethostname)
    contact: str | None = None
    warc_size: int = 10**9
    min_free_disk: int = 256 * 2**20
    max_connections: int = 4000
    leases_per_address: int = 8
    token: str | None = field(default=None, repr=False)
    records_url: str | None = None
    pywb: Path | None = None
    w3act_url: str | None = None
    w3act_user: str | None = None
    w3act_password: str | None = field(default=None, repr=False)
    wayback_url: str | None = None
    check_patience: int = 600
    webhook_url: str | None = field(default=None, repr=False)
    stall_after: int = 900
    cdx_url: str | None = None
    shepherd_queues: tuple[str, ...] = ()
    heritrix_url: str | None = None
    heritrix_user: str | None = None
    heritrix_password: str | None = field(default=None, repr=False)
    spider_timeout: int = 30
    keep_frontier: float | None = 30 * 86_400.0  # seconds; None is for ever
    jobs: Path | None = None
    require_agents: bool = True
    browser: BrowserSettings = field(default_factory=BrowserSettings)
    logins: LoginsSettings = field(default_factory=LoginsSettings)
    media: MediaSettings = field(default_factory=MediaSettings)
    preservation: PreservationSettings = field(default_factory=PreservationSettings)
    stores: StoresSettings = field(default_factory=StoresSettings)
    server: ServerSettings = field(default_factory=ServerSettings)
    monitoring: MonitoringSettings = field(default_factory=MonitoringSettings)

    def queue_name(self, queue: str) -> str:
        """What the broker calls one of our queues."""
        if queue in self.shepherd_queues and queue in _ORDER_QUEUES:
            return f"hirsel-{queue}"  # our work orders, which Shepherd could not read
        queue = queue.removeprefix(THEIRS)
        return self.queue_names.get(queue, queue)

    @property
    def has_w3act(self) -> bool:
        return bool(self.w3act_url or self.w3act_user)

    @property
    def user_agent(self) -> str:
        return f"Hirsel/{VERSION} (+{self.contact})" if self.contact else f"Hirsel/{VERSION}"


def _pairs(text: str) -> dict[str, str]:
    read = matching(r"[^=\s]+\s*=\s*[^=\s]+", "pairs such as uris-to-crawl=FC-3-uris-to-crawl")
    pairs = (read(pair.strip()).partition("=") for pair in text.split(",") if pair.strip())
    return {ours.strip(): theirs.strip() for ours, _, theirs in pairs}


def _shepherd_queues(text: str) -> tuple[str, ...]:
    known, names = (*_URL_QUEUES, *_ORDER_QUEUES), tuple(text.replace(",", " ").split())
    if not set(names) <= set(known):
        raise ValueError(f"expected some of {', '.join(known)}")
    return names


def _time_or_forever(text: str) -> float | None:
    try:
        return None if text.lower() == "forever" else quantities.seconds(text)
    except Mistake:
        raise ValueError("expected a time such as 30 days, or forever") from None


_READERS: Readers = {
    "dir": lambda text: Path(text).expanduser(),
    "amqp_url": matching(r"amqps?://\S+", "a URL such as amqp://user:password@host:5672/%2f"),
    "database_url": matching(r"postgres(ql)?(\+\w+)?://\S*", "a URL such as postgresql://user@host/hirsel"),
    "exchange": str,
    "queue_names": _pairs,
    "node": matching(r"[\w.-]{1,100}", "a name of letters, digits, dots and dashes"),
    "contact": matching(r"[!-~]{3,200}", "a URL or e-mail address, in ASCII and without spaces"),
    "warc_size": size,
    "min_free_disk": size,
    "max_connections": count,
    "leases_per_address": count,
    "token": matching(r"[!-~]{1,1000}", "ASCII letters, digits and punctuation, without spaces"),
    "records_url": matching(r"https?://[^\s@?#]+", "a URL such as http://crawler-1.example.org:8480"),
    "pywb": path,
    "w3act_url": matching(r"https?://[^\s@]+", "a URL such as http://localhost:9000/act/"),
    "w3act_user": str,
    "w3act_password": str,
    "wayback_url": matching(r"https?://[^\s@?#]+", "a URL such as http://localhost:8080/wayback"),
    "check_patience": count,
    "webhook_url": matching(r"https?://[^\s/]+\S*", "a URL such as https://chat.example.org/hooks/abc"),
    "stall_after": count,
    "cdx_url": matching(r"https?://[^\s@?#/]+/[^\s@?#]+", "a URL such as http://localhost:8080/fc"),
    "shepherd_queues": _shepherd_queues,
    "heritrix_url": matching(r"https?://[^\s@?#]+", "a URL such as https://localhost:8443"),
    "heritrix_user": str,
    "heritrix_password": str,
    "spider_timeout": count,
    "keep_frontier": _time_or_forever,
    "jobs": path,
    "require_agents": yes_or_no,
}
_GROUPS: dict[str, Any] = {
    "browser": BrowserSettings,
    "logins": LoginsSettings,
    "media": MediaSettings,
    "preservation": PreservationSettings,
    "stores": StoresSettings,
    "server": ServerSettings,
    "monitoring": MonitoringSettings,
}
NAMES = (*_READERS, *(name for group in _GROUPS.values() for name in group.READERS))


def load_settings(folder: Path | None = None, environ: Mapping[str, str] = os.environ) -> Settings:
    problems = []

    def read_all(readers: Readers) -> dict[str, Any]:
        found = {}
        for name, read in readers.items():
            if text := environ.get(f"HIRSEL_{name.upper()}", "").strip():
                try:
                    found[name] = read(text)
                except ValueError as error:  # never shown with the value, which may hold a password
                    problems.append(f"HIRSEL_{name.upper()}: {error}.")
        return found

    values = read_all(_READERS) | {name: group(**read_all(group.READERS)) for name, group in _GROUPS.items()}
    if problems:
        raise InputError("\n".join(problems))
    values["dir"] = (folder or values.get("dir") or Path("hirsel-data")).absolute()
    require_utf8(str(values["dir"]), "The data folder's path", "Rename it, or name another with --dir.")
    return Settings(**values)


def misspelt_variables(environ: Mapping[str, str] = os.environ) -> list[str]:
    """A warning for each variable that looks meant as a setting and is not one."""
    names = (
        variable.removeprefix("HIRSEL_").lower() for variable in environ if variable.startswith("HIRSEL_")
    )
    return [
        f"HIRSEL_{name.upper()} is not a setting. Did you mean HIRSEL_{close[0].upper()}?"
        for name in names
        if name not in NAMES and (close := get_close_matches(name, NAMES, n=1, cutoff=0.75))
    ]
