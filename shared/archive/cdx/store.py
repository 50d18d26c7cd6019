"""Adding lines to the index."""

import hashlib
from collections.abc import Sequence

from msgspec import Struct, structs

from hirsel.shared.rules.attempts import Flaw
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.twin_requests import MAX_KEY as MAX_KEY

REVISIT = "warc/revisit"
METHOD = "__wb_method="  # in the key of every request but a GET


class Line(Struct, frozen=True):
    key: str
    timestamp: str  # 14 digits, UTC
    url: str
    mime: str | None
    status: int | None
    digest: str | None  # with its label, such as sha1:
    redirect: str | None
    length: int | None
    start: int
    filename: str
    flaw: Flaw | None = None  # as the WARC shows it; a flaw in the capture's row takes precedence


def stored_key(key: str) -> str:
    """The key, truncated to MAX_KEY. A POST's ends in a hash, since two bodies may differ only past the cut."""
    if len(key) <= MAX_KEY or METHOD not in key:
        return key[:MAX_KEY]
    ending = f"&{METHOD}sha1:{hashlib.sha1(key.encode(), usedforsecurity=False).hexdigest()}"
    return key[: MAX_KEY - len(ending)] + ending


def timestamp_of(warc_date: str) -> str:
    return "".join(filter(str.isdigit, warc_date[:19]))


def add(tx: Tx, lines: Sequence[Line]) -> None:
    """Adds lines to the index. Adding the same record again changes nothing."""
    if tx.is_parallel:  # two indexers may be adding the same lines, and would deadlock in different orders
        lines = sorted(lines, key=lambda line: (line.filename, line.start))
    tx.insert_new("cdx", [structs.asdict(line) | {"key": stored_key(line.key)} for line in lines])
