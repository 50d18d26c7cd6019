"""The installation's settings. Nothing else reads the environment.

A field is set by the variable HIRSEL_ plus its name in capitals. Its annotation holds the function that parses it.
Give a secret `repr=False`, which also masks its value in the logs.
"""

import os
import socket
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

from hirsel.shared.base.errors import InputError
from hirsel.shared.base.terminal import require_utf8
from hirsel.shared.base.version import VERSION
from hirsel.shared.runtime.settings.readers import (
    Count,
    OptionalPath,
    OptionalText,
    Size,
    YesOrNo,
    clamd_address,
    contact_link,
    count,
    count_or_zero,
    day,
    http_url,
    line,
    matching,
    nodes,
    one_of,
    origin,
    origins,
    pairs,
    picture_file,
    ranges,
    readers_of,
    seconds,
    time_or_forever,
)

TEST_NAAN = "99999"
THEIRS = "shepherd:"  # prefix that selects Shepherd's own queue of that name
_URL_QUEUES = ("uris-to-render", "uris-to-crawl")
_ORDER_QUEUES = ("uris-to-check", "uris-to-index", "documents-to-catalogue")


def _shepherd_queues(text: str) -> tuple[str, ...]:
    known, names = (*_URL_QUEUES, *_ORDER_QUEUES), tuple(text.replace(",", " ").split())
    if not set(names) <= set(known):
        raise ValueError(f"expected some of {', '.join(known)}")
    return names


@dataclass(frozen=True)
class BrowserSettings:
    chromium: OptionalText = None  # a path, or a name on PATH
    # Pages at once. By default, one more than the cores, up to 8.
    render_tabs: Annotated[int | None, count] = None
    render_restart_after: Count = 500  # pages
    # How many seeds with no scripts `auto` renders in a launch, for their screenshots.
    render_plain_seeds: Annotated[int, count_or_zero] = 20


@dataclass(frozen=True)
class LoginsSettings:
    secret_key: Annotated[str | None, matching(r".{1,1000}", "one line of text")] = field(
        default=None, repr=False
    )


@dataclass(frozen=True)
class MediaSettings:
    video_height: Count = 1080  # the tallest rendition wanted, in pixels
    ytdlp: OptionalText = None  # the yt-dlp command, or `off`


@dataclass(frozen=True)
class PreservationSettings:
    store: OptionalText = field(default=None, repr=False)
    checkpoint_every: Annotated[float, seconds] = 6 * 3600.0
    delete_local: YesOrNo = False
    naan: Annotated[str, matching(r"[0-9bcdfghjkmnpqrstvwxz]{5,9}", "a NAAN such as 12345")] = TEST_NAAN
    ark_service: Annotated[str | None, http_url("http://pii.example.org")] = None
    institution: Annotated[str | None, line] = None
    contact_name: Annotated[str | None, line] = None
    contact_email: Annotated[str | None, line] = None
    rights: Annotated[str | None, line] = None
    rights_start: Annotated[str | None, day] = None
    sip_description: Annotated[str, line] = "Crawl"
    mets_division: Annotated[str, line] = "web-crawl"
    repository: OptionalPath = None
    repository_report: OptionalPath = None
    repository_files: OptionalPath = None
    repository_wait: Annotated[float, seconds] = 7 * 86400.0
    access_nodes: Annotated[Mapping[str, Path | None], nodes] = field(default_factory=dict)
    heritrix_output: OptionalPath = None


@dataclass(frozen=True)
class StoresSettings:
    """Settings of stores and the virus scanner."""

    store_timeout: Count = 60
    store_ca: OptionalPath = None
    hdfs_user: OptionalText = None
    hdfs_token: OptionalText = field(default=None, repr=False)
    s3_endpoint: Annotated[
        str | None, matching(r"https?://[^\s@?#&]+", "an endpoint such as https://s3.example.org")
    ] = None
    s3_region: Annotated[str | None, matching(r"[A-Za-z0-9-]{1,63}", "a region such as eu-west-2")] = None
    s3_access_key: Annotated[str | None, matching(r"[!-~]+", "ASCII without spaces")] = field(
        default=None, repr=False
    )
    s3_secret_key: OptionalText = field(default=None, repr=False)
    s3_instance_role: YesOrNo = False
    clamd: Annotated[str | None, clamd_address] = None
    clamd_max_size: Size = 25 * 2**20


@dataclass(frozen=True)
class ServerSettings:
    """Settings of the API."""

    api_allow_private: Annotated[tuple[str, ...], ranges] = ()
    api_max_body: Size = 16 * 2**20
    public_url: Annotated[tuple[str, ...], origins] = ()
    replay_url: Annotated[str | None, http_url("https://replay.example.org/archive/")] = None


@dataclass(frozen=True)
class RoomSettings:
    """Settings of the reading room."""

    room_url: Annotated[str | None, origin] = None
    room_name: Annotated[str, line] = "Web Archive"
    room_logo: Annotated[Path | None, picture_file] = None
    room_contact: Annotated[str | None, contact_link] = None


@dataclass(frozen=True)
class AccountsSettings:
    session_time: Annotated[float, seconds] = 12 * 3600.0
    trusted_proxies: Annotated[tuple[str, ...], ranges] = ()
    oidc_issuer: Annotated[str | None, http_url("https://login.example.org/realms/staff")] = None
    oidc_client_id: OptionalText = None
    oidc_client_secret: OptionalText = field(default=None, repr=False)
    oidc_name: Annotated[str, line] = "your institution"
    oidc_role: Annotated[str | None, one_of("viewer", "curator", "operator")] = None


@dataclass(frozen=True)
class MonitoringSettings:
    log_format: Annotated[str, one_of("text", "json")] = "text"
    log_level: Annotated[str | None, one_of("debug", "info", "warning", "error")] = None
    max_sockets: Count = 100


@dataclass(frozen=True)
class Settings:
    dir: Annotated[Path, lambda text: Path(text).expanduser()]
    amqp_url: Annotated[
        str | None, matching(r"amqps?://\S+", "a URL such as amqp://user:password@host:5672/%2f")
    ] = field(default=None, repr=False)
    database_url: Annotated[
        str | None, matching(r"postgres(ql)?(\+\w+)?://\S*", "a URL such as postgresql://user@host/hirsel")
    ] = field(default=None, repr=False)
    exchange: Annotated[str, str] = "heritrix"
    queue_names: Annotated[Mapping[str, str], pairs] = field(default_factory=dict)
    node: Annotated[str, matching(r"[\w.-]{1,100}", "a name of letters, digits, dots and dashes")] = field(
        default_factory=socket.gethostname
    )
    contact: Annotated[
        str | None, matching(r"[!-~]{3,200}", "a URL or e-mail address, in ASCII and without spaces")
    ] = None
    warc_size: Size = 10**9
    min_free_disk: Size = 256 * 2**20
    max_connections: Count = 4000
    leases_per_address: Count = 8
    token: Annotated[
        str | None, matching(r"[!-~]{1,1000}", "ASCII letters, digits and punctuation, without spaces")
    ] = field(default=None, repr=False)
    records_url: Annotated[str | None, http_url("http://crawler-1.example.org:8480")] = None
    pywb: OptionalPath = None
    w3act_url: Annotated[
        str | None, matching(r"https?://[^\s@]+", "a URL such as http://localhost:9000/act/")
    ] = None
    w3act_user: OptionalText = None
    w3act_password: OptionalText = field(default=None, repr=False)
    wayback_url: Annotated[str | None, http_url("http://localhost:8080/wayback")] = None
    check_patience: Count = 600
    webhook_url: Annotated[
        str | None, matching(r"https?://[^\s/]+\S*", "a URL such as https://chat.example.org/hooks/abc")
    ] = field(default=None, repr=False)
    smtp_url: Annotated[
        str | None, matching(r"smtps?://[^\s/]+/?", "a URL such as smtp://user:password@mail.example.org:587")
    ] = field(default=None, repr=False)
    mail_from: Annotated[
        str | None,
        matching(r"[\w.+-]+@[\w.-]+|[^<>@\r\n]*<[\w.+-]+@[\w.-]+>", "an address such as archive@example.org"),
    ] = None
    stall_after: Count = 900
    cdx_url: Annotated[
        str | None, matching(r"https?://[^\s@?#/]+/[^\s@?#]+", "a URL such as http://localhost:8080/fc")
    ] = None
    shepherd_queues: Annotated[tuple[str, ...], _shepherd_queues] = ()
    heritrix_url: Annotated[str | None, http_url("https://localhost:8443")] = None
    heritrix_user: OptionalText = None
    heritrix_password: OptionalText = field(default=None, repr=False)
    spider_timeout: Count = 30
    keep_frontier: Annotated[float | None, time_or_forever] = 30 * 86_400.0  # seconds; None is for ever
    jobs: OptionalPath = None
    require_agents: YesOrNo = True
    browser: BrowserSettings = field(default_factory=BrowserSettings)
    logins: LoginsSettings = field(default_factory=LoginsSettings)
    media: MediaSettings = field(default_factory=MediaSettings)
    preservation: PreservationSettings = field(default_factory=PreservationSettings)
    stores: StoresSettings = field(default_factory=StoresSettings)
    server: ServerSettings = field(default_factory=ServerSettings)
    room: RoomSettings = field(default_factory=RoomSettings)
    accounts: AccountsSettings = field(default_factory=AccountsSettings)
    monitoring: MonitoringSettings = field(default_factory=MonitoringSettings)

    def overridden(self, **flags: Any) -> "Settings":
        """A copy in which each flag that the user gave replaces its setting."""
        return replace(self, **{name: value for name, value in flags.items() if value})

    def queue_name(self, queue: str) -> str:
        """The broker's name for a queue, after any renaming by settings."""
        if queue in self.shepherd_queues and queue in _ORDER_QUEUES:
            return f"hirsel-{queue}"  # a separate queue: Shepherd could not read our messages
        queue = queue.removeprefix(THEIRS)
        return self.queue_names.get(queue, queue)

    @property
    def has_w3act(self) -> bool:
        return bool(self.w3act_url or self.w3act_user)

    @property
    def user_agent(self) -> str:
        return f"Hirsel/{VERSION} (+{self.contact})" if self.contact else f"Hirsel/{VERSION}"


_GROUPS: dict[str, Any] = {each.name: each.type for each in fields(Settings) if is_dataclass(each.type)}
NAMES = tuple(name for group in (Settings, *_GROUPS.values()) for name in readers_of(group))


def load_settings(folder: Path | None = None, environ: Mapping[str, str] = os.environ) -> Settings:
    problems = []

    def read_all(group: type) -> dict[str, Any]:
        found = {}
        for name, read in readers_of(group).items():
            if text := environ.get(f"HIRSEL_{name.upper()}", "").strip():
                try:
                    found[name] = read(text)
                except ValueError as error:  # omit the value, which may hold a password
                    problems.append(f"HIRSEL_{name.upper()}: {error}.")
        return found

    values = read_all(Settings) | {name: group(**read_all(group)) for name, group in _GROUPS.items()}
    if problems:
        raise InputError("\n".join(problems))
    values["dir"] = (folder or values.get("dir") or Path("hirsel-data")).absolute()
    require_utf8(str(values["dir"]), "The data folder's path", "Rename it, or name another with --dir.")
    return Settings(**values)


def misspelt_variables(environ: Mapping[str, str] = os.environ) -> list[str]:
    """A warning for each HIRSEL_ variable that looks like a misspelt setting."""
    names = (
        variable.removeprefix("HIRSEL_").lower() for variable in environ if variable.startswith("HIRSEL_")
    )
    return [
        f"HIRSEL_{name.upper()} is not a setting. Did you mean HIRSEL_{close[0].upper()}?"
        for name in names
        if name not in NAMES and (close := get_close_matches(name, NAMES, n=1, cutoff=0.75))
    ]


def variable(name: str) -> str | None:
    """The value of an environment variable that a job file or a command names as holding a secret."""
    return os.environ.get(name)
