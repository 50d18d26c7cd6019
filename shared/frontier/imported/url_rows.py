"""The rows in `urls` of an imported launch, from which its counts, verdicts and comparisons are made."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from msgspec import Struct

from hirsel.shared.frontier import origins, seeds
from hirsel.shared.frontier.imported.model import ImportedCapture
from hirsel.shared.frontier.urls import key_of
from hirsel.shared.rules.attempts import flaw_of, worth_of
from hirsel.shared.rules.causes import Cause
from hirsel.shared.rules.challenges import CHALLENGE
from hirsel.shared.rules.order import ROBOTS_TIER, last_hop, place
from hirsel.shared.rules.roles import role_of
from hirsel.shared.rules.scope import LinkPath
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.urls import resolve, split

NOT_IMPORTED: Cause = (
    "not_imported"  # also the rule under which `refusals` counts links to pages that are absent
)
ROBOTS_HOP = "P"

_REASONS: dict[Cause, str] = {
    "not_imported": "not in the imported files",
    "no_original": "it is a revisit, and its original has not been imported",
    "challenge": CHALLENGE,
    "cut_at_size": "cut by the crawler, at its size limit",
    "broken_reply": "the record holds only a part of the reply",
}


class ReachedUrl(NamedTuple):
    url: str
    seed_id: int
    path: str
    via: str | None


class ImportedUrl(Struct):
    id: int
    worth: int  # of its best capture so far; -1 if it has none


def is_web_address(url: str) -> bool:
    return url[:6].lower().startswith(("http:", "https:"))


def rows_for(tx: Tx, launch_id: int, batch: Sequence[ImportedCapture]) -> list[ImportedUrl | None]:
    """Each capture's row, made where it is missing. As in a crawl, only a GET of a web address has one."""
    urls = [None if each.record.request_key else resolve(each.url) for each in batch]
    reached = [ReachedUrl(url, c.seed_id, c.path, c.via) for url, c in zip(urls, batch, strict=True) if url]
    rows = _ensure(tx, launch_id, reached, "no_original")
    return [rows[url] if url else None for url in urls]


def add_absent(tx: Tx, launch_id: int, embeds: Sequence[ReachedUrl]) -> None:
    """Notes parts of pages that the archive lacks."""
    _ensure(tx, launch_id, embeds, NOT_IMPORTED)


def forget_absent_pages(tx: Tx, seed_ids: Sequence[int]) -> None:
    tx.run("DELETE FROM refusals WHERE rule = :rule AND seed_id IN :ids", ids=seed_ids, rule=NOT_IMPORTED)


def count_absent_pages(tx: Tx, by_seed: Mapping[int, int]) -> None:
    rows = [{"seed_id": seed, "rule": NOT_IMPORTED, "links": links} for seed, links in by_seed.items()]
    tx.insert_new("refusals", rows)


def point_at(tx: Tx, added: Iterable[tuple[ImportedUrl | None, ImportedCapture, int]]) -> None:
    """Makes each capture, with this id, the one that stands for its URL, unless the URL has a better one."""
    changes = {}
    for url, capture, capture_id in added:
        record = capture.record
        flaw = flaw_of(record.truncated, capture.notes, False)
        worth = worth_of(capture.status, flaw, is_revisit=record.original_id is not None)
        if url and worth >= url.worth:
            url.worth = worth
            cut: Cause = "cut_at_size" if record.truncated == "length" else "broken_reply"
            cause: Cause | None = "challenge" if flaw == "challenge" else cut if flaw else None
            outcome = {"status": capture.status, "cause": cause, "reason": cause and _REASONS[cause]}
            changes[url.id] = outcome | {"id": url.id, "capture_id": capture_id}
    tx.update(
        "urls",
        "state = 'fetched', status = :status, cause = :cause, reason = :reason, capture_id = :capture_id",
        list(changes.values()),
    )


def _ensure(tx: Tx, launch_id: int, reached: Sequence[ReachedUrl], cause: Cause) -> dict[str, ImportedUrl]:
    """A new row has failed for this cause, until a capture is found for it."""
    if not reached:
        return {}
    settings = seeds.defaults(tx, launch_id)
    keys = {each.url: key_of(each.url, settings) for each in reached}
    rows = _known(tx, launch_id, set(keys.values()))
    new = {keys[each.url]: each for each in reversed(reached) if keys[each.url] not in rows}
    new = dict(reversed(new.items()))
    origin_ids = origins.ids_for(tx, launch_id, {split(each.url).origin: settings for each in new.values()})
    failed = {"launch_id": launch_id, "state": "failed", "cause": cause, "reason": _REASONS[cause]}
    ids = tx.insert(
        "urls",
        [
            failed | _columns(each) | {"key": key, "origin_id": origin_ids[split(each.url).origin]}
            for key, each in new.items()
        ],
    )
    rows |= {key: ImportedUrl(url_id, -1) for key, url_id in zip(new, ids, strict=True)}
    for each in reached:
        if not last_hop(each.path):
            _note_front(tx, each, rows[keys[each.url]].id)
    return {url: rows[key] for url, key in keys.items()}


def _known(tx: Tx, launch_id: int, keys: set[str]) -> dict[str, ImportedUrl]:
    rows = {}
    for row in tx.all(
        """SELECT u.key, u.id, c.status, c.truncated, c.notes, c.original_id
           FROM urls u LEFT JOIN captures c ON c.id = u.capture_id WHERE u.launch_id = :id AND u.key IN :keys""",
        id=launch_id,
        keys=keys,
    ):
        worth = worth_of(
            row.status, flaw_of(row.truncated, row.notes, False), is_revisit=bool(row.original_id)
        )
        rows[row.key] = ImportedUrl(row.id, -1 if row.status is None else worth)
    return rows


def _columns(reached: ReachedUrl) -> dict[str, Any]:
    way, hop = LinkPath(hops=reached.path.count("L"), path=reached.path), last_hop(reached.path)
    rank = place(way, None)
    return {
        **reached._asdict(),
        **way._asdict(),
        **(rank._replace(tier=ROBOTS_TIER) if hop == ROBOTS_HOP else rank)._asdict(),
        "role": role_of(reached.url) if hop == "E" else None,
    }


def _note_front(tx: Tx, reached: ReachedUrl, url_id: int) -> None:
    """A seed's verdict rests on the last URL in its chain of redirects."""
    sql = "UPDATE seeds SET front_id = :url, front_depth = :depth WHERE id = :seed AND front_depth <= :depth"
    tx.run(sql, url=url_id, depth=len(reached.path), seed=reached.seed_id)
    if reached.path:
        seeds.adopt(tx, reached.seed_id, reached.url)
