"""Reading the sums that triggers keep of `urls` and `captures`. They are as fresh as the rows themselves.

In `url_tallies` a leased URL counts as queued, and robots.txt does not count.
"""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

from hirsel.shared.rules.causes import Cause
from hirsel.shared.rules.roles import Role
from hirsel.shared.runtime.db.database import Tx

_WAITING = "state IN ('queued', 'deferred') AND urls > 0"


class UrlGroup(NamedTuple):
    """A seed's URLs on one origin that have the same outcome."""

    seed_id: int
    host: str
    has_answered: bool  # the origin, when asked for robots.txt
    state: str
    status: int
    cause: Cause | None
    reason: str | None
    role: Role | None  # if it is an embed
    is_page: bool
    urls: int

    @property
    def is_captured(self) -> bool:
        return self.state == "fetched" and self.status < 400 and self.cause != "challenge"

    @property
    def is_fresh(self) -> bool:
        return self.state == "skipped" and self.cause == "fresh"

    @property
    def is_given(self) -> bool:
        """Whether the site gave the content, now or lately."""
        return self.is_fresh or (self.state == "fetched" and (self.status < 300 or self.status == 304))

    @property
    def is_redirect(self) -> bool:
        return self.state == "fetched" and 300 <= self.status < 400 and self.status != 304


def groups_by_seed(tx: Tx, seed_ids: Collection[int]) -> defaultdict[int, list[UrlGroup]]:
    groups = defaultdict(list)
    for group in tx.rows(
        UrlGroup,
        """SELECT t.seed_id, o.host, o.robots_error IS NULL AS has_answered, t.state, t.status,
                  NULLIF(t.cause, '') AS cause, t.reason, NULLIF(t.role, '') AS role, t.is_page, t.urls
           FROM url_tallies t JOIN origins o ON o.id = t.origin_id WHERE t.seed_id IN :ids AND t.urls > 0
           ORDER BY t.seed_id, t.origin_id, t.state, t.status, t.is_page, t.cause, t.role""",
        ids=seed_ids,
    ):
        groups[group.seed_id].append(group)
    return groups


def leased_by(tx: Tx, column: str, launch_id: int) -> Counter[int]:
    sql = f"SELECT {column} FROM urls WHERE launch_id = :id AND state = 'leased' AND tier > 0"
    return Counter(tx.column(sql, id=launch_id))


def _urls_by(tx: Tx, column: str, where: str, **parameters: object) -> dict[Any, int]:
    sql = f"SELECT {column}, CAST(sum(urls) AS BIGINT) FROM url_tallies WHERE {where} GROUP BY 1"
    return dict(tx.all(sql, **parameters))


def queued_by_origin(tx: Tx, launch_id: int, origin_ids: Collection[int]) -> Counter[int]:
    where = "launch_id = :id AND origin_id IN :ids AND state = 'queued'"
    queued = Counter(_urls_by(tx, "origin_id", where, id=launch_id, ids=origin_ids))
    return queued - leased_by(tx, "origin_id", launch_id)


def waiting_by_seed(tx: Tx, seed_ids: Collection[int]) -> dict[int, int]:
    return _urls_by(tx, "seed_id", f"seed_id IN :ids AND {_WAITING}", ids=seed_ids)


def waiting_in(tx: Tx, launch_ids: Collection[int]) -> Counter[str]:
    """How many URLs are `queued`, and how many `deferred`."""
    return Counter(_urls_by(tx, "state", f"launch_id IN :ids AND {_WAITING}", ids=launch_ids))


class AnswerGroup(NamedTuple):
    """One origin's responses that have the same status and media type."""

    origin_id: int
    status: int
    mime: str
    is_content: bool
    urls: int
    answers: int
    bytes: int
    revisited_bytes: int
    milliseconds: int
    unscanned: int


def answers_of(tx: Tx, launch_id: int) -> list[AnswerGroup]:
    sql = f"""SELECT {", ".join(AnswerGroup._fields)} FROM answer_tallies
              WHERE launch_id = :id AND (answers > 0 OR urls > 0) ORDER BY origin_id, status, mime"""
    return tx.rows(AnswerGroup, sql, id=launch_id)
