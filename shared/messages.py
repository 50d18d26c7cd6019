"""The queues, and the messages that they carry. The schemas in schemas/ are generated from these."""

from typing import Any, Literal, Self

import msgspec
from msgspec import Struct

URIS_TO_CRAWL = "uris-to-crawl"
URIS_TO_RENDER = "uris-to-render"
LEASES_TO_FETCH = "leases-to-fetch"
CAPTURES_TO_EXTRACT = "captures-to-extract"
URIS_TO_INDEX = "uris-to-index"
QUEUES = (URIS_TO_RENDER, URIS_TO_CRAWL, LEASES_TO_FETCH, CAPTURES_TO_EXTRACT, URIS_TO_INDEX)


class Offers(Struct, frozen=True):
    """Leases that any fetcher may claim."""

    version: Literal[1]
    leases: list[int]

    def split(self) -> list[Self]:
        return [type(self)(1, [lease]) for lease in self.leases]


class Captures(Struct, frozen=True):
    """Committed captures that have a stage to go through."""

    version: Literal[1]
    captures: list[int]

    def split(self) -> list[Self]:
        return [type(self)(1, [capture]) for capture in self.captures]


class Ancestry(Struct, frozen=True, rename="camel"):
    path_from_seed: str = ""
    heritable_data: dict[str, Any] = {}


class Uri(Struct, frozen=True, rename="camel"):
    """Shepherd's message for one URL: to crawl (parentUrlMetadata) or to render (metadata)."""

    url: str
    method: str = "GET"
    headers: dict[str, str] = {}
    parent_url: str | None = None
    parent_url_metadata: Ancestry | None = None
    metadata: Ancestry | None = None
    client_id: str | None = None
    hop: str = "I"
    is_seed: bool = False
    force_fetch: bool = False
    job: str | None = None  # our addition: the job to join

    @property
    def source(self) -> str:
        ancestry = self.parent_url_metadata or self.metadata or Ancestry()
        return str(ancestry.heritable_data.get("source") or "")


class Uris(Struct, frozen=True):
    """URLs from outside."""

    version: Literal[1]
    uris: list[Uri]

    def split(self) -> list[Self]:
        return [type(self)(1, [uri]) for uri in self.uris]


decode_offers = msgspec.json.Decoder(Offers).decode
decode_captures = msgspec.json.Decoder(Captures).decode


def decode_uris(body: bytes) -> Uris:
    fields = msgspec.json.decode(body, type=dict[str, Any])
    return msgspec.convert(fields, Uris) if "uris" in fields else Uris(1, [msgspec.convert(fields, Uri)])


SCHEMAS: dict[str, type] = {"offers": Offers, "captures": Captures, "uri": Uri, "uris": Uris}
