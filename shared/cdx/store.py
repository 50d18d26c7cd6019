"""Adding lines to the index."""

from collections.abc import Sequence

from msgspec import Struct, structs

from shared.state.database import Tx

MAX_KEY = 2000  # PostgreSQL cannot index much more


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


def timestamp_of(warc_date: str) -> str:
    return "".join(filter(str.isdigit, warc_date[:19]))


def add(tx: Tx, lines: Sequence[Line]) -> None:
    """A record has one line, however often it is added."""
    tx.insert_new("cdx", [structs.asdict(line) | {"key": line.key[:MAX_KEY]} for line in lines])
