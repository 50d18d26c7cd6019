"""The queues, and the messages that they carry. The schemas in schemas/ are generated from these."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import Any, Literal, Self

import msgspec
from msgspec import Struct

from hirsel.shared.runtime import scrapy_messages as scrapy_cluster

QUEUE_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.:-]{0,199}")

URIS_TO_RENDER = "uris-to-render"
URIS_TO_CRAWL = "uris-to-crawl"
LEASES_TO_FETCH = "leases-to-fetch"
LEASES_TO_RENDER = "leases-to-render"
CAPTURES_TO_EXTRACT = "captures-to-extract"
URIS_TO_INDEX = "uris-to-index"
URIS_TO_CHECK = "uris-to-check"
DOCUMENTS_TO_CATALOGUE = "documents-to-catalogue"
CRAWL_REQUESTS = "crawl-requests"
CRAWL_REPLIES = "crawl-replies"
CRAWLED_ITEMS = "crawled-items"
SPIDER_LINK = "spider-link"
CHECKPOINTS_TO_PACKAGE = "checkpoints-to-package"
PACKAGE_TO_SIP = "package-to-sip"
SIPS_TO_SUBMIT = "sips-to-submit"
GENERATE_CDX_FOR_SIP = "generate-cdx-for-sip"
SUBMISSION_TO_VERIFY = "submission-to-verify"
CHECK_UPDATED_ACCESS_CDX = "check-updated-access-cdx-for-sip"


class Batch(Struct, frozen=True):
    """A message whose one other field is a list of items."""

    version: Literal[1]

    def split(self) -> list[Self]:
        field = self.__struct_fields__[1]
        return [msgspec.structs.replace(self, **{field: [item]}) for item in getattr(self, field)]


class Offers(Batch, frozen=True):
    """Leases that any fetcher may claim."""

    leases: list[int]


class Captures(Batch, frozen=True):
    """Committed captures that have a stage to go through."""

    captures: list[int]


class Ancestry(Struct, frozen=True, rename="camel"):
    path_from_seed: str = ""
    heritable_data: dict[str, Any] = {}

    @classmethod
    def tagged(cls, source: str) -> Self:
        """The ancestry of a starting URL, whose source tag Heritrix passes on to every URL found from it."""
        return cls("", {"source": source, "heritable": ["source", "heritable"]})


class Uri(Struct, frozen=True, rename="camel"):
    """Shepherd's message for one URL: to crawl (parentUrlMetadata) or to render (metadata)."""

    url: str
    method: str = "GET"
    headers: dict[str, str] = {}
    parent_url: str | None = None
    parent_url_metadata: Ancestry | None = None
    metadata: Ancestry | None = None
    client_id: str | None = None  # the queue for the URLs that a render finds
    selectors: list[str] = []  # of elements that a render photographs
    hop: str = "I"
    is_seed: bool = False
    force_fetch: bool = False
    job: str | None = None  # our addition: the job to join

    @property
    def source(self) -> str:
        ancestry = self.parent_url_metadata or self.metadata or Ancestry()
        return str(ancestry.heritable_data.get("source") or "")


class Uris(Batch, frozen=True):
    """URLs from outside."""

    uris: list[Uri]


class Launches(Batch, frozen=True):
    """Launches whose seeds are to be looked for in the index."""

    launches: list[int]


class LaunchedUri(Struct, frozen=True):
    """Shepherd's copy of a message that launched a seed. A time with no zone is in UTC."""

    launch_timestamp: datetime
    launch_message: Uri
    launch_queue: str | None = None


class Documents(Batch, frozen=True):
    """Entries of the catalogue that are to be described or posted."""

    documents: list[int]


class LoggedDocument(Struct, frozen=True):
    """What the cataloguer reads of Heritrix's crawl-log message."""

    url: str
    status_code: int
    start_time_plus_duration: str | None = None
    via: str | None = None
    mimetype: str | None = None
    content_length: int | None = None
    seed: str | None = None  # the source tag
    source: str | None = None  # where Shepherd looks for that tag


class LogEntry(Struct, frozen=True):
    """Heritrix's crawl-log message: one URL that is done with, captured or not."""

    url: str
    status_code: int
    via: str | None = None
    hop_path: str | None = None
    host: str | None = None
    mimetype: str | None = None
    thread: int | None = None
    timestamp: str | None = None  # when it was logged
    start_time_plus_duration: str | None = None  # begins with the time of the capture
    content_length: int | None = None
    size: int | None = None
    content_digest: str | None = None
    seed: str | None = None  # the source tag
    annotations: str | None = None
    warc_filename: str | None = None
    warc_offset: int | None = None
    extra_info: dict[str, Any] | None = {}
    redirecturl: str | msgspec.UnsetType | None = msgspec.UNSET
    source: str | msgspec.UnsetType | None = msgspec.UNSET  # where Shepherd's cataloguer looks for the tag
    job_name: str | None = msgspec.field(default=None, name="jobName")


class Checkpoint(Struct, frozen=True, rename="camel", omit_defaults=True):
    """Heritrix's message after a checkpoint. Ours adds a version, and names its package."""

    checkpoint_dir_absolute_path: str
    name: str
    checkpoint_dir_path: str = ""
    short_name: str = ""
    version: Literal[1] | None = None
    package_id: str | None = None


class Cipd(Struct, frozen=True, rename="camel", omit_defaults=True):
    """A Crawl Information Package Description. `hdfs` and `sip` are paths in the store, of whatever kind."""

    start_date: str
    crawl_stream: str
    package_id: str
    warcs: list[str]
    viral: list[str]
    logs: list[str]
    arks: dict[str, str]
    hdfs: dict[str, str]
    sip: str | None = None
    node: str | None = None  # the access node that is ready
    version: Literal[1] | None = None


decode_offers = msgspec.json.Decoder(Offers).decode
decode_captures = msgspec.json.Decoder(Captures).decode
_decode_package = msgspec.json.Decoder(Cipd).decode


def decode_uris(body: bytes) -> Uris | scrapy_cluster.Request:
    fields = msgspec.json.decode(body, type=dict[str, Any])
    if scrapy_cluster.is_request(fields):
        return scrapy_cluster.decode_request(body)
    return msgspec.convert(fields, Uris) if "uris" in fields else Uris(1, [msgspec.convert(fields, Uri)])


def decode_to_index(body: bytes) -> Captures | LogEntry:
    fields = msgspec.json.decode(body, type=dict[str, Any])
    if "captures" in fields:
        return msgspec.convert(fields, Captures)
    return msgspec.convert(fields, LogEntry, strict=False)


def decode_checks(body: bytes) -> Launches | LaunchedUri:
    fields = msgspec.json.decode(body, type=dict[str, Any])
    return msgspec.convert(fields, Launches) if "launches" in fields else msgspec.convert(fields, LaunchedUri)


def decode_documents(body: bytes) -> Documents | LoggedDocument:
    fields = msgspec.json.decode(body, type=dict[str, Any])
    if "documents" in fields:
        return msgspec.convert(fields, Documents)
    return msgspec.convert(fields, LoggedDocument, strict=False)


# Every queue, with what reads its messages. Installed spiders have queues too, which carry captures.
_DECODERS: dict[str, Callable[[bytes], object]] = {
    URIS_TO_RENDER: decode_uris,
    URIS_TO_CRAWL: decode_uris,
    LEASES_TO_FETCH: decode_offers,
    LEASES_TO_RENDER: decode_offers,
    CAPTURES_TO_EXTRACT: decode_captures,
    URIS_TO_INDEX: decode_to_index,
    URIS_TO_CHECK: decode_checks,
    DOCUMENTS_TO_CATALOGUE: decode_documents,
    CRAWL_REQUESTS: scrapy_cluster.decode_request,
    CRAWL_REPLIES: bytes,  # other programs read these two
    CRAWLED_ITEMS: bytes,
    SPIDER_LINK: decode_captures,
    CHECKPOINTS_TO_PACKAGE: msgspec.json.Decoder(Checkpoint).decode,
    PACKAGE_TO_SIP: _decode_package,
    SIPS_TO_SUBMIT: _decode_package,
    GENERATE_CDX_FOR_SIP: _decode_package,
    SUBMISSION_TO_VERIFY: _decode_package,
    CHECK_UPDATED_ACCESS_CDX: _decode_package,
}
QUEUES = tuple(_DECODERS)


def is_readable(queue: str, body: bytes) -> bool:
    """Whether a message is in a form that its queue's agent reads. One that is not would only be parked again."""
    try:
        _DECODERS.get(queue, decode_captures)(body)
    except Exception:  # as in the worker, which parks a message for any error in reading it
        return False
    return True


SCHEMAS: dict[str, type] = {
    "offers": Offers,
    "captures": Captures,
    "uri": Uri,
    "uris": Uris,
    "launches": Launches,
    "launched-uri": LaunchedUri,
    "documents": Documents,
    "logged-document": LoggedDocument,
    "log-entry": LogEntry,
    "checkpoint": Checkpoint,
    "cipd": Cipd,
    "crawl-request": scrapy_cluster.CrawlRequest,
    "action-request": scrapy_cluster.ActionRequest,
    "crawl-info": scrapy_cluster.CrawlInfo,
    "app-info": scrapy_cluster.AppInfo,
    "crawl-stopped": scrapy_cluster.Stopped,
    "crawl-expired": scrapy_cluster.Expired,
}
