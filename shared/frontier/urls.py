"""The rows of the frontier.

A URL waits as `queued`, `leased` or `deferred` (until a retry is due). It ends as `fetched`, `failed`,
`forbidden` (by robots.txt), `skipped` (by a rule) or `left` (over when its seed was stopped).
"""

from base64 import urlsafe_b64encode
from hashlib import blake2b
from typing import NamedTuple

import msgspec
from msgspec import Struct

from hirsel.shared.rules.causes import Cause
from hirsel.shared.rules.job_model import SeedSettings
from hirsel.shared.rules.scope import LinkPath
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.http.cookie_trails import Trail
from hirsel.shared.web.traps.trials import ViewTrial
from hirsel.shared.web.urls import seen_key

WAITING = ("queued", "leased", "deferred")
IS_GUESS = "substr(rtrim(path, 'R'), length(rtrim(path, 'R')) - 1, 1) = 'X'"
# For a row that ends without a capture. Tier 0 keeps a failed guess out of every count.
VOID_IF_GUESS = f"tier = CASE WHEN {IS_GUESS} THEN 0 ELSE tier END"
BEST_FIRST = "tier, priority DESC, rank, cost, links DESC, id"  # as the index of each queue is sorted

# Heritrix's codes for what was never asked for.
ROBOTS_UNREACHABLE = -61
RETRIES_USED_UP = -8
INTERNAL_ERROR = -5
BLOCKED = -5001
REFUSED_BY_RULE = -5002
OVER_QUOTA = -5003
FORBIDDEN = -9998


class Reach(NamedTuple):
    seed_id: int
    way: LinkPath
    via: str | None


class UrlRow(NamedTuple):
    id: int
    key: str
    url: str
    state: str
    seed_id: int
    origin_id: int
    hops: int
    hops_off: int
    cost: float
    path: str
    via: str | None
    tier: int
    priority: int
    rank: int
    extra: str | None
    tries: int
    lease_id: int | None
    capture_id: int | None
    status: int | None
    cause: Cause | None
    reason: str | None

    @property
    def reach(self) -> Reach:
        return Reach(self.seed_id, LinkPath(self.hops, self.hops_off, self.cost, self.path), self.via)


def urls_where(tx: Tx, condition: str, **parameters: object) -> list[UrlRow]:
    return tx.rows(UrlRow, f"SELECT {', '.join(UrlRow._fields)} FROM urls WHERE {condition}", **parameters)


def url_with_key(tx: Tx, launch_id: int, *keys: str) -> UrlRow | None:
    return next(iter(urls_where(tx, "launch_id = :id AND key IN :keys", id=launch_id, keys=keys)), None)


class Extra(Struct, omit_defaults=True):
    """Rarely set fields, stored as JSON."""

    others: list[Reach] = []  # seeds that reach it besides its own
    refused_by: list[int] = []  # seeds whose settings ruled it out
    chain: list[str] = []  # the URLs that redirected to it, in order
    repeats: int = 0  # times that it was queued again after being fetched
    headers: dict[str, str] = {}
    robots_for: int | None = None  # the origin whose robots.txt it is
    trail: Trail | None = None  # the cookies of the page that led to it
    onward: Trail | None = None  # the cookies for the URLs that it leads to
    is_last: bool = False  # it waits until its origin's other URLs have been fetched and read
    trial: ViewTrial | None = None  # if it may yet be left out as a view

    @property
    def is_chosen(self) -> bool:
        """Whether only a link that chose a language or the like has led to it."""
        return self.trail is not None and self.trail.is_choice


_decode_extra = msgspec.json.Decoder(Extra).decode


def read_extra(stored: str | None) -> Extra:
    return _decode_extra(stored) if stored else Extra()


def write_extra(extra: Extra) -> str | None:
    return None if (encoded := msgspec.json.encode(extra)) == b"{}" else encoded.decode()


def hash64(text: str) -> int:
    """A signed 64-bit hash. Among a billion texts two may share one, so compare the text too, or use `wide_hash`."""
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest(), "big", signed=True)


def wide_hash(text: str) -> str:
    """A hash of 90 bits. Among a billion texts, the chance that any two share one is 1 in 2.5 billion.

    Its 15 characters and their length fill two words of a PostgreSQL index.
    """
    return urlsafe_b64encode(blake2b(text.encode(errors="replace"), digest_size=12).digest())[:15].decode()


def normalised(url: str, settings: SeedSettings) -> str:
    rules = settings.policy.url_normalization
    return seen_key(url, rules.enabled, rules.strip_parameters)


def key_of(url: str, settings: SeedSettings) -> str:
    return wide_hash(normalised(url, settings))


def key_of_guess(url: str) -> str:
    """A separate key for the guess at /sitemap.xml, so that a failed guess does not block a real link to it."""
    return wide_hash(f"guess at {url}")
