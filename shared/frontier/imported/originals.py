"""Finds the original of an imported revisit, among all the captures of the installation."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple

from hirsel.shared.archive.cdx.store import stored_key
from hirsel.shared.frontier.captures import OF_URL, of_url
from hirsel.shared.frontier.imported.model import ImportedCapture, RevisitReference
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.urls import cdx_key


class FoundOriginal(NamedTuple):
    number: int
    id: int
    status: int
    mime: str | None
    digest: str | None
    payload_size: int | None
    kind: str | None
    title: str | None


_SELECT = "SELECT :number AS number, o.id, o.status, o.mime, o.digest, o.payload_size, o.kind, o.title"
# `c` is the capture that the revisit names. It may be a revisit itself, as when one 304 follows another.
_OF_URL = f"""FROM captures c JOIN captures o ON o.id = COALESCE(c.original_id, c.id) JOIN warcs w ON w.id = o.warc_id
             WHERE {OF_URL}"""
_OF_KEY = """FROM cdx x JOIN warcs w ON w.name = x.filename
             JOIN captures o ON o.warc_id = w.id AND o.warc_id IS NOT NULL AND o.start = x.start
             WHERE x.key = :index_key AND o.original_id IS NULL"""
_IN_OWN_JOB = """w.launch_id + 0 IN (SELECT l.id FROM warcs own JOIN launches its ON its.id = own.launch_id
                                     JOIN launches l ON l.job_id = its.job_id WHERE own.id = :warc)"""


class _Way(NamedTuple):
    """A way to find an original. Most stop at the first match, since one URL may have a million revisits."""

    applies: Callable[[RevisitReference], object]
    match: str
    order: str


# A date or an ETag decides only where no digest can: a wrong original would show what the site never sent.
_WAYS = (
    _Way(
        lambda named: named.record_id or named.date,
        f"""{_OF_URL} AND (c.record_id = :record_id
            OR substr(c.date, 1, 19) = :named_date AND (o.digest = :sha1 OR :sha1 = '' AND o.status <> 304))""",
        "c.id",
    ),
    _Way(lambda named: named.sha1, f"{_OF_URL} AND o.digest = :sha1", "c.id"),
    # The index has digests as they were written, and one key for http and https.
    _Way(
        lambda named: named.digest, f"{_OF_KEY} AND (x.digest = :digest OR o.digest = :sha1)", "x.timestamp"
    ),
    _Way(
        lambda named: named.is_not_modified and not (named.record_id or named.date or named.digest),
        f"{_OF_URL} AND o.status = 200 AND c.date <= :own_date AND (:etag = '' OR o.etag = :etag)",
        "c.date DESC",
    ),
)


def give_originals(tx: Tx, revisits: Sequence[ImportedCapture]) -> None:
    """Completes each of the revisits whose original is there. One in its own job is preferred."""
    for scope, way in product((_IN_OWN_JOB, "TRUE"), _WAYS):
        alike = defaultdict(list)
        for each in revisits:
            if each.reference and not each.record.original_id and way.applies(each.reference):
                alike[_question(each, each.reference)].append(each)
        groups = list(alike.values())
        sql = f"{_SELECT} {way.match} AND NOT w.withdrawn AND o.virus IS NULL AND {scope} ORDER BY {way.order} LIMIT 1"
        asked = [question._asdict() | {"number": number} for number, question in enumerate(alike)]
        for original in tx.rows_for_each(FoundOriginal, sql, asked):
            for revisit in groups[original.number]:
                _complete(revisit, original)


def lacks_original(capture: ImportedCapture) -> bool:
    return bool(capture.reference and capture.reference.needs_original and not capture.record.original_id)


def _complete(revisit: ImportedCapture, original: FoundOriginal) -> None:
    record = revisit.record
    record.original_id, record.digest = original.id, original.digest
    record.mime, record.payload_size = record.mime or original.mime, original.payload_size
    record.size = (record.size or 0) + (revisit.status != 304) * (original.payload_size or 0)
    revisit.status = revisit.status or original.status
    revisit.kind, revisit.title = original.kind or "other", original.title


class _OriginalWanted(NamedTuple):
    warc: int
    url_key: int
    url: str
    index_key: str
    record_id: str
    sha1: str
    digest: str
    named_date: str
    own_date: str
    etag: str


def _question(revisit: ImportedCapture, named: RevisitReference) -> _OriginalWanted:
    return _OriginalWanted(
        warc=revisit.record.warc_id or 0,
        **of_url(named.url),
        index_key=stored_key(revisit.line.key if named.url == revisit.url else cdx_key(named.url)),
        record_id=named.record_id,
        sha1=named.sha1,
        digest=named.digest,
        named_date=named.date,
        own_date=(revisit.record.date or "") * named.is_not_modified,
        etag=named.etag,
    )
