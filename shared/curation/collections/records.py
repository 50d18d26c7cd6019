"""Reads collections."""

import msgspec
from msgspec import Struct

from hirsel.shared.base.errors import NotFound
from hirsel.shared.base.problems import nearest, shown
from hirsel.shared.frontier.launch import memberships
from hirsel.shared.rules.dublin_core import Description, first_of
from hirsel.shared.runtime.db.database import Tx


class CollectionRecord(Struct, frozen=True):
    id: str  # made from its first title, and never changed, so that addresses last
    title: str
    description: Description
    created_at: float
    published_at: float | None  # None while it is private


def listed(tx: Tx, *, published: bool = False) -> list[CollectionRecord]:
    """All collections, or only those that are published, by title."""
    found = _read(tx, "published_at IS NOT NULL" if published else "TRUE")
    return sorted(found, key=lambda each: (each.title.casefold(), each.id))


def find(tx: Tx, name: str, *, published: bool = False) -> CollectionRecord | None:
    """The collection with this id or title. With `published`, a private one is not found."""
    found = _read(tx, "id = :id", id=memberships.id_of(tx, name) or "")
    return found[0] if found and (found[0].published_at is not None or not published) else None


def get(tx: Tx, name: str) -> CollectionRecord:
    """For staff: the error names private collections too."""
    if found := find(tx, name):
        return found
    close = nearest(memberships.id_for(name), tuple(tx.column("SELECT id FROM collections")))
    hint = f" Did you mean {shown(close)}?" if close else ""
    raise NotFound(f"There is no collection called {shown(name)}.{hint}")


def _read(tx: Tx, where: str, **values: str) -> list[CollectionRecord]:
    records = []
    sql = f"SELECT id, description, created_at, published_at FROM collections WHERE {where}"
    for identifier, stored, created_at, published_at in tx.all(sql, **values):
        description = msgspec.json.decode(stored, type=Description)
        title = first_of(description, "title", identifier)
        records.append(CollectionRecord(identifier, title, description, created_at, published_at))
    return records
