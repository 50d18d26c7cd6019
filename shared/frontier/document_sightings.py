"""Noticing documents: among Hirsel's own captures, and in Heritrix's crawl-log messages."""

import re
from collections.abc import Collection
from typing import Any

import msgspec

from hirsel.shared.archive.cdx.store import timestamp_of
from hirsel.shared.base.errors import InputError
from hirsel.shared.frontier import documents, seeds
from hirsel.shared.frontier.captures import OF_URL, of_url
from hirsel.shared.frontier.documents import Sighting
from hirsel.shared.frontier.urls import read_extra
from hirsel.shared.rules.document_kinds import is_document, is_under_prefix
from hirsel.shared.rules.job_model import SeedSettings
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.messages import LoggedDocument
from hirsel.shared.web.urls import resolve


def note_documents(tx: Tx, capture_ids: Collection[int]) -> list[int]:
    """Catalogues the indexed captures that are documents of watched seeds. Returns the entries that need work."""
    rows = tx.all(
        """SELECT c.id, c.launch_id, c.seed_id, c.url, c.date, c.path, c.via, u.extra, l.job_id,
                  COALESCE(o.mime, c.mime) AS mime, COALESCE(o.payload_size, c.payload_size) AS size
           FROM captures c JOIN launches l ON l.id = c.launch_id JOIN urls u ON u.id = c.url_id
           LEFT JOIN captures o ON o.id = c.original_id
           WHERE c.id IN :ids AND c.warc_id IS NOT NULL AND NOT c.to_index AND c.virus IS NULL
             AND COALESCE(o.status, c.status) IN (200, 203)
             AND COALESCE(o.mime, c.mime, '') <> 'text/html' AND COALESCE(c.mime, '') NOT LIKE :images
           ORDER BY c.id""",
        ids=capture_ids,
        images="image/%",
    )
    added = []
    for row in rows:
        if is_document(row.url, row.mime) and (sighting := _sighting(tx, row)):
            added += documents.add(tx, sighting, row.job_id)
    return added


def sighting_in(message: LoggedDocument) -> Sighting | None:
    """None for a fetch that failed, which the crawl log reports like any other."""
    if not 200 <= message.status_code < 300 or not resolve(message.url):
        return None
    timestamp = re.match(r"[0-9]{14}", message.start_time_plus_duration or "")
    if not timestamp:
        raise InputError("The message has no start_time_plus_duration, which is the time of the capture.")
    url = _as_logged(message.url)
    return Sighting(
        url=url,
        timestamp=timestamp[0],
        landing_url=_as_logged(message.via or "") or url,
        size=max(message.content_length or 0, 0),
        media_type=(message.mimetype or "")[:200] or None,
        source=(message.seed or message.source or "")[:10_000] or None,
    )


def _as_logged(url: str) -> str:
    """The URL as the crawler logged it, which is how the index knows it. It is normalised only if it must be."""
    resolved = resolve(url) or ""
    return url if resolved and re.fullmatch(r"https?://[!-~]+", url) else resolved


def _sighting(tx: Tx, row: Any) -> Sighting | None:
    extra = read_extra(row.extra)
    # Any seed that reaches the URL may be watching it, and each has its own referring page.
    reaches = {other.seed_id: (other.way.path, other.via) for other in extra.others}
    reaches = {row.seed_id: (row.path, row.via)} | reaches
    loaded = seeds.load(tx, set(reaches))
    seed = next((loaded[each] for each in reaches if _watches(loaded[each].settings, row.url)), None)
    if seed is None:
        return None
    path, via = reaches[seed.id]
    chain = tuple(extra.chain) if path.endswith("R") else ()
    if chain and (first := _capture_of(tx, row.launch_id, chain[0])):
        path, via = first.path, first.via
    # A sitemap is no landing page, and the seed is the nearest thing to one.
    landing = _capture_of(tx, row.launch_id, via) if via and not path.endswith(("I", "M")) else None
    metadata = msgspec.json.decode(tx.value("SELECT metadata FROM seeds WHERE id = :id", id=seed.id) or "{}")
    target_id = metadata.get("w3act_target")
    return Sighting(
        url=row.url,
        timestamp=timestamp_of(row.date),
        landing_url=landing.url if landing else seed.url,
        size=row.size or 0,
        media_type=row.mime,
        source=seed.url,
        redirected_from=chain,
        capture_id=row.id,
        landing_capture_id=landing and landing.id,
        crawled_for=target_id if type(target_id) is int and 0 <= target_id < 2**63 else None,
    )


def _watches(settings: SeedSettings, url: str) -> bool:
    return settings.watched and is_under_prefix(url, settings.document_prefix)


def _capture_of(tx: Tx, launch_id: int, url: str) -> Any:
    """The URL's latest capture in this launch or an earlier one, as recrawl_after may have skipped it here."""
    return tx.one(
        f"""SELECT id, url, path, via FROM captures c
           WHERE {OF_URL} AND launch_id <= :launch AND status < 400
             AND virus IS NULL
           ORDER BY id DESC LIMIT 1""",
        **of_url(url),
        launch=launch_id,
    )
