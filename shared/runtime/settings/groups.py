"""The settings that belong to one part of Hirsel each. `Settings` holds one of every group."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from hirsel.shared.runtime.settings.readers import (
    Count,
    OptionalPath,
    OptionalText,
    Size,
    YesOrNo,
    clamd_address,
    count,
    count_or_zero,
    day,
    http_url,
    line,
    matching,
    nodes,
    one_of,
    origins,
    ranges,
    seconds,
)

TEST_NAAN = "99999"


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
class MonitoringSettings:
    log_format: Annotated[str, one_of("text", "json")] = "text"
    log_level: Annotated[str | None, one_of("debug", "info", "warning", "error")] = None
    max_sockets: Count = 100
