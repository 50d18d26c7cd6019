"""Scrapy Cluster's messages. They have neither a type nor a version: their fields tell them apart."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

MAX_MESSAGE_BYTES = 2**18
MAX_NESTING = 32

_ONE_LINE = r"^[^\x00-\x1f\x7f]*$(?!\n)"
AppId = Annotated[str, Meta(min_length=3, max_length=40, pattern=_ONE_LINE)]
Id = Annotated[str, Meta(min_length=1, max_length=40, pattern=_ONE_LINE)]
SpiderId = Annotated[str, Meta(max_length=100, pattern=_ONE_LINE)]
HeaderValue = Annotated[str, Meta(min_length=3, max_length=1000, pattern=_ONE_LINE)]
Words = Annotated[list[str], Meta(max_length=1000, extra_json_schema={"uniqueItems": True})]


class CrawlRequest(Struct, frozen=True, forbid_unknown_fields=True):
    """One URL to crawl. Requests with the same crawlid share a job, and so its seen set."""

    url: str
    appid: AppId
    crawlid: Id
    spiderid: SpiderId = "link"
    priority: Annotated[int, Meta(ge=1, le=100)] = 1
    maxdepth: Annotated[int, Meta(ge=0, le=3)] = 0
    allowed_domains: Words | None = None
    allow_regex: Words | None = None
    deny_regex: Words | None = None
    deny_extensions: Words | None = None
    expires: Annotated[int, Meta(ge=-(2**53), le=2**53)] = 0
    useragent: HeaderValue | None = None
    cookie: HeaderValue | None = None
    domain_max_pages: Annotated[int, Meta(ge=0, le=2000)] | None = None
    attrs: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        for name in ("allowed_domains", "allow_regex", "deny_regex", "deny_extensions"):
            words = getattr(self, name) or ()
            if len(set(words)) < len(words):
                raise ValueError(f"`{name}` lists something twice")
        if _is_deeper(self.attrs, MAX_NESTING):
            raise ValueError(f"`attrs` is nested more than {MAX_NESTING} deep")


class ActionRequest(Struct, frozen=True, forbid_unknown_fields=True):
    """Asks what is waiting, or stops a crawl."""

    action: Literal["info", "stop"]
    uuid: Id
    appid: AppId
    spiderid: SpiderId
    crawlid: Id | None = None

    def __post_init__(self) -> None:
        if self.action == "stop" and self.crawlid is None:
            raise ValueError("A stop needs a `crawlid`")


class ScrapyReply(Struct, kw_only=True, omit_defaults=True):
    appid: str
    spiderid: str
    server_time: int


class Waiting(Struct):
    total: int
    high_priority: int
    low_priority: int


class CrawlSummary(Struct, omit_defaults=True):
    total: int
    distinct_domains: int
    domains: dict[str, Waiting]
    expires: int | None = None


class CrawlInfo(ScrapyReply, kw_only=True):
    """The answer to `info` about one crawl."""

    uuid: str
    crawlid: str
    total_pending: int
    total_domains: int
    domains: dict[str, Waiting]
    expires: int | None = None


class AppInfo(ScrapyReply, kw_only=True):
    """The answer to `info` with no crawlid."""

    uuid: str
    total_pending: int
    total_domains: int
    total_crawlids: int
    crawlids: dict[str, CrawlSummary]


class Stopped(ScrapyReply, kw_only=True):
    """The answer to `stop`."""

    action: Literal["stop"]
    uuid: str
    crawlid: str
    total_purged: int


class Expired(ScrapyReply, kw_only=True):
    """Sent unasked, when a request's time has run out."""

    action: Literal["expired"]
    crawlid: str
    total_expired: int


Request = CrawlRequest | ActionRequest


def is_request(fields: dict[str, Any]) -> bool:
    """Whether a message is Scrapy Cluster's. Shepherd's messages have none of these fields."""
    return not fields.keys().isdisjoint(("appid", "crawlid", "action"))


def decode_request(body: bytes) -> Request:
    if len(body) > MAX_MESSAGE_BYTES:
        raise msgspec.ValidationError(f"A request may have {MAX_MESSAGE_BYTES:,} bytes at most")
    fields = msgspec.json.decode(body, type=dict[str, Any])
    if "action" in fields:
        return msgspec.convert(fields, ActionRequest)
    return msgspec.convert(fields, CrawlRequest)


def _is_deeper(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    inside = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_is_deeper(each, levels - 1) for each in inside)
