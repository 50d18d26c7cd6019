"""Stored takedowns. Each is a set of access rules: one for the page, and one for each capture that is a copy."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec
from msgspec import Struct

from hirsel.shared.archive.access_rules import remove_rules_of_takedown
from hirsel.shared.archive.cdx.query_terms import EARLIEST, LATEST
from hirsel.shared.base.errors import NotFound
from hirsel.shared.base.words import counted
from hirsel.shared.curation.takedowns import wording
from hirsel.shared.curation.takedowns.model import FoundCapture, Holds, SurveyGap, Takedown, Traces
from hirsel.shared.curation.takedowns.surveys import Surveyed
from hirsel.shared.frontier.seeds import to_json
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.urls import MAX_URL_LENGTH


class WithheldCapture(Struct, frozen=True):
    rule: int
    url: str
    timestamp: str | None  # None for the page itself, which is withheld at all dates
    holds: Holds
    is_later: bool


class Watch(NamedTuple):
    """Names a takedown, in whichever installation."""

    id: int
    added_at: float


def create(tx: Tx, surveyed: Surveyed, reason: str, holder: str) -> int:
    survey = surveyed.survey
    row = {
        "url": survey.url,
        "reason": reason,
        "holder": holder,
        "added_at": tx.now,
        "sites": " ".join(survey.sites),
        "traces": to_json(surveyed.traces),
        "gaps": to_json([gap for gap in survey.gaps if gap.cause != "arriving"]),
    }
    (number,) = tx.insert("takedowns", [row])
    tx.insert("access_rules", [_rule(number, survey.url, EARLIEST, LATEST, "page", tx.now)])
    return number


def add_captures(tx: Tx, number: int, found: Iterable[tuple[FoundCapture, Holds]], *, is_later: bool) -> None:
    """Does nothing if the takedown has been undone meanwhile. Adding a capture again changes nothing."""
    if (added_at := tx.value("SELECT added_at FROM takedowns WHERE id = :id", id=number)) is None:
        return
    at = max(tx.now, added_at + 0.001) if is_later else added_at
    rows = [
        _rule(number, each.url, each.timestamp, each.timestamp, holds, at)
        for each, holds in dict(found).items()
    ]
    sql = """SELECT 1 FROM access_rules WHERE takedown_id = :takedown_id AND takedown_id IS NOT NULL
             AND url = :url AND earliest = :earliest"""
    tx.insert("access_rules", [row for row in rows if not tx.value(sql, **row)])


def undo(tx: Tx, number: int) -> str:
    takedown = get(tx, number)
    remove_rules_of_takedown(tx, number)
    tx.run("DELETE FROM takedowns WHERE id = :id", id=number)
    others = counted(takedown.captures, "other capture")
    return f"Undid the takedown of {takedown.url} and {others}. What other rules withhold stays withheld."


def listed(tx: Tx, number: int | None = None) -> list[Takedown]:
    """Newest first."""
    rules = (
        "FROM access_rules r WHERE r.takedown_id = t.id AND r.takedown_id IS NOT NULL AND r.holds <> 'page'"
    )
    rows = tx.all(
        f"""SELECT id, url, reason, holder, added_at, gaps, (SELECT count(*) {rules}) AS captures,
                   (SELECT count(*) {rules} AND r.added_at > t.added_at) AS later
            FROM takedowns t {"" if number is None else "WHERE id = :id"} ORDER BY id DESC""",
        id=number,
    )
    return [
        Takedown(
            row.id,
            row.url,
            row.reason,
            row.holder,
            datetime.fromtimestamp(row.added_at, UTC),
            row.captures,
            row.later,
            [wording.caution(gap) for gap in msgspec.json.decode(row.gaps, type=list[SurveyGap])],
        )
        for row in rows
    ]


def get(tx: Tx, number: int) -> Takedown:
    if not (0 < number < 2**63 and (found := listed(tx, number))):
        raise NotFound(f"There is no takedown {number}. It may have been undone.")
    return found[0]


def captures_of(tx: Tx, number: int, after: int, limit: int) -> list[WithheldCapture]:
    rows = tx.all(
        """SELECT r.id, r.url, r.earliest, r.holds, r.added_at > t.added_at AS is_later
           FROM access_rules r JOIN takedowns t ON t.id = r.takedown_id
           WHERE r.takedown_id = :id AND r.takedown_id IS NOT NULL AND r.id > :after ORDER BY r.id LIMIT :most""",
        id=get(tx, number).id,
        after=after,
        most=limit,
    )
    return [
        WithheldCapture(
            row.id, row.url, None if row.holds == "page" else row.earliest, row.holds, bool(row.is_later)
        )
        for row in rows
    ]


def watches(tx: Tx) -> dict[str, list[Watch]]:
    """By site."""
    by_site = defaultdict(list)
    for number, added_at, sites in tx.all("SELECT id, added_at, sites FROM takedowns ORDER BY id"):
        for site in sites.split():
            by_site[site].append(Watch(number, added_at))
    return dict(by_site)


def traces_of(tx: Tx, number: int) -> Traces | None:
    stored = tx.value("SELECT traces FROM takedowns WHERE id = :id", id=number)
    return msgspec.json.decode(stored, type=Traces) if stored else None


def _rule(number: int, url: str, earliest: str, latest: str, holds: Holds, at: float) -> dict[str, object]:
    match = {"url": url[:MAX_URL_LENGTH], "match_type": "exact" if len(url) <= MAX_URL_LENGTH else "prefix"}
    dates = {"earliest": earliest, "latest": latest, "added_at": at}
    return {**match, **dates, "reason": "", "takedown_id": number, "holds": holds}
