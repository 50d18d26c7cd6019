"""What a launch was given for a URL. It reads only the captures, which imports have too and pruning leaves alone."""

import re
from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from hirsel.shared.archive.cdx.query_terms import moment
from hirsel.shared.archive.cdx.store import timestamp_of
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.urls import hash64, wide_hash
from hirsel.shared.rules.challenges import CHALLENGE_NOTE
from hirsel.shared.rules.login_urls import is_login
from hirsel.shared.rules.order import last_hop
from hirsel.shared.rules.roles import role_of
from hirsel.shared.runtime.db.database import Database, Tx
from hirsel.shared.web.cache_busters import without_cache_busters
from hirsel.shared.web.text.payloads import may_have_text
from hirsel.shared.web.traps.session_ids import without_session
from hirsel.shared.web.urls import resolve, seen_key, split

ROWS_AT_ONCE = 1000
_LAUNCHES_LOOKED_BACK = 30

_DOCUMENT = re.compile(r"text/(?:plain|csv)|application/(?:msword|rtf|epub|vnd\.(?:ms-[ep]|openxml|oasis))")


class LoggedAnswer(NamedTuple):
    """A row of the crawl log. Where `recrawl_after` spared the request, it describes the capture that stood in."""

    id: int
    launch_id: int
    seed_id: int | None
    url: str
    path: str
    via: str | None
    capture_id: int
    captured_in: int  # a launch's id
    status: int
    notes: str
    mime: str | None
    digest: str | None
    redirect: str | None
    date: str | None  # None if there is no record
    title: str | None
    truncated: str | None
    virus: str | None
    original_url: str | None  # of a revisit
    original_date: str | None

    @property
    def is_fresh(self) -> bool:
        return self.capture_id != self.id

    @property
    def is_challenge(self) -> bool:
        return CHALLENGE_NOTE in self.notes

    @property
    def is_held(self) -> bool:
        return self.date is not None and self.status in (200, 203) and not self.is_challenge

    @property
    def is_page(self) -> bool:
        """Whether it is a page or a document that is held."""
        mime = self.mime or ""
        return self.is_held and (may_have_text(mime, self.url) or _DOCUMENT.match(mime) is not None)

    @property
    def is_visited(self) -> bool:
        """Whether a reader would go to it, and it is not loaded by a page or by the crawler."""
        if not self.url.startswith("http") or self.url.endswith("/robots.txt"):
            return False
        return last_hop(self.path) not in ("E", "P", "M") or self.mime == "application/pdf" or self._is_frame

    @property
    def _is_frame(self) -> bool:
        """Whether it is a whole page that its own site embeds. What a script loads has no title."""
        if not (self.is_held and self.mime == "text/html" and self.via and last_hop(self.path) == "E"):
            return False
        is_whole = bool(self.title) or self.url.endswith((".htm", ".html"))
        is_named_as_page = role_of(self.url) in (
            "other",
            "query",
        )  # some sites send a page for a missing picture
        return is_whole and is_named_as_page and split(self.url).host == split(self.via).host

    @property
    def is_missing(self) -> bool:
        return self.status in (404, 410) and not self.is_challenge

    @property
    def is_redirect(self) -> bool:
        """One to a login is a refusal."""
        is_sent_on = 300 <= self.status < 400 and not self.is_challenge
        return is_sent_on and self.redirect is not None and not self.is_sent_to_login

    @property
    def is_sent_to_login(self) -> bool:
        return (target := resolve(self.redirect or "", self.url)) is not None and is_login(target) > is_login(
            self.url
        )

    @property
    def has_failed(self) -> bool:
        return not (self.is_held or self.is_missing or self.is_redirect)

    @property
    def has_moved(self) -> bool:
        return self.is_redirect and self.status in (301, 308)

    @property
    def at(self) -> datetime:
        return moment(timestamp_of(self.date)) if self.date else datetime.fromtimestamp(0, UTC)

    @property
    def rank(self) -> tuple[bool, bool, int]:
        """Of several answers for one page, the highest stands for it."""
        return self.is_held, self.date is not None, self.id

    def is_like(self, other: "LoggedAnswer") -> bool:
        same = (self.status, self.digest, self.redirect) == (other.status, other.digest, other.redirect)
        return same and self.digest is not None


_SELECT = """SELECT c.id, c.launch_id, c.seed_id, c.url, c.path, c.via, r.id AS capture_id,
                    r.launch_id AS captured_in,
                    CASE WHEN r.status = 304 THEN COALESCE(o.status, r.status) ELSE r.status END AS status, r.notes,
                    COALESCE(o.mime, r.mime) AS mime, COALESCE(o.digest, r.digest) AS digest, r.redirect,
                    CASE WHEN r.warc_id IS NOT NULL THEN r.date END AS date, COALESCE(r.title, o.title) AS title,
                    r.truncated, r.virus, o.url AS original_url, o.date AS original_date
             FROM captures c JOIN captures r ON r.id = COALESCE(c.fresh_id, c.id)
             LEFT JOIN captures o ON o.id = r.original_id WHERE c.request_key IS NULL AND"""


def page_key(url: str) -> str:
    """The same for a page whose address differs only in its scheme, `www.`, a session or a token."""
    plain = without_cache_busters(seen_key(without_session(url)))
    return wide_hash(plain.partition("://")[2].removeprefix("www."))


def answers_by_id(tx: Tx, ids: Collection[int | None]) -> dict[int | None, LoggedAnswer]:
    rows = tx.rows(LoggedAnswer, f"{_SELECT} c.id IN :ids", ids={each for each in ids if each})
    return {row.id: row for row in rows}


class LaunchLog:
    """One launch's answers."""

    def __init__(self, tx: Tx, launch: Launch) -> None:
        self.launch = launch
        # Its first and last rows bound each look-up, which would otherwise pass over every launch's capture of a URL.
        sql = "SELECT id FROM captures WHERE launch_id = :id ORDER BY id {} LIMIT 1"
        self.first, self.last = (tx.value(sql.format(way), id=launch.id) or 0 for way in ("ASC", "DESC"))

    def batches(self, db: Database) -> Iterator[list[LoggedAnswer]]:
        sql, after = (
            f"{_SELECT} c.launch_id = :id AND c.id > :after AND c.id <= :last ORDER BY c.id LIMIT :most",
            0,
        )
        while True:
            with db.read() as tx:
                rows = tx.rows(
                    LoggedAnswer, sql, id=self.launch.id, after=after, last=self.last, most=ROWS_AT_ONCE
                )
            if not rows:
                return
            yield rows
            after = rows[-1].id

    def records(self, tx: Tx, urls: Collection[str]) -> dict[str, LoggedAnswer]:
        """The best recorded answer for each URL that has one."""
        rows = _records(tx, urls, [self.launch.id], self.first, self.last)
        return {row.url: row for row in sorted(rows, key=lambda row: row.rank)}

    def held_earlier(self, tx: Tx, url: str) -> LoggedAnswer | None:
        """The page as the job last held it before this launch, unless it had been seen to go since."""
        sql = "SELECT id FROM launches WHERE job_id = :job AND started_at < :at ORDER BY started_at DESC LIMIT :most"
        ids = tx.column(sql, job=self.launch.job_id, at=self.launch.started_at, most=_LAUNCHES_LOOKED_BACK)
        told = [each for each in _records(tx, [url], ids, 0, 2**62) if each.is_page or each.is_missing]
        latest = max(told, key=lambda each: (each.at, each.id), default=None)
        return latest if latest and latest.is_page else None


def _records(
    tx: Tx, urls: Collection[str], launch_ids: list[int], first: int, last: int
) -> list[LoggedAnswer]:
    if not (urls and launch_ids):
        return []
    sql = f"""{_SELECT} c.url_key IN :keys AND c.warc_id IS NOT NULL AND c.id BETWEEN :first AND :last
              AND c.launch_id + 0 IN :launches"""  # the sum keeps the planner to the index by URL
    wanted = set(urls)
    rows = tx.rows(
        LoggedAnswer, sql, keys=set(map(hash64, urls)), first=first, last=last, launches=launch_ids
    )
    return [row for row in rows if row.url in wanted]
