"""Where each WARC is, and whether it is still being written."""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from hirsel.shared.runtime.db.database import FRONTIER, Tx
from hirsel.shared.runtime.settings import Settings
from hirsel.shared.runtime.stores import open_store
from hirsel.shared.web.viruses.verdicts import NOT_SCANNED, VirusVerdict
from hirsel.shared.web.warc.files import open_either, open_name

UNREACHABLE_FOR = 900.0  # seconds before work that waits for a WARC is redone without it


class WarcRow(NamedTuple):
    id: int
    launch_id: int
    name: str
    node: str
    root: str
    folder: str
    size: int
    state: str
    store: str | None
    store_key: str | None
    scanner: str | None
    viral: bool
    lost_captures: int
    seen_at: float


COLUMNS = ", ".join(WarcRow._fields)


class Located(Protocol):
    @property
    def node(self) -> str: ...
    @property
    def root(self) -> str: ...
    @property
    def folder(self) -> str: ...
    @property
    def name(self) -> str: ...


def locate(settings: Settings, warc: Located) -> Path | None:
    """The WARC's sealed path on this machine (it may still be `.open`), or None. Allows for a moved data folder."""
    for root in (settings.dir, warc.root):
        path = _path_of(root, warc.folder, warc.name)
        if open_name(path).exists() or path.exists():  # in this order, a rename cannot hide it
            return path
    return None


_path_of = lru_cache(maxsize=256)(Path)  # joining a path costs more than looking for the file


def whereabouts(settings: Settings, warc: WarcRow) -> str:
    """A WARC's location to show users: its local path, else its stored copy, else its path on its own node."""
    path = locate(settings, warc)
    return str(path or stored_at(settings, warc) or Path(warc.root, warc.folder, warc.name))


def damage_to(settings: Settings, warc: WarcRow) -> Literal["missing", "short"] | None:
    """Whether the local file is missing or too short. Does not read its content."""
    if not (path := locate(settings, warc)):
        return "missing" if warc.size and warc.node == settings.node and not warc.store else None
    with suppress(OSError), open_either(path) as file:
        if os.fstat(file.fileno()).st_size < warc.size:
            return "short"
    return None


def stored_at(settings: Settings, warc: WarcRow) -> str | None:
    if warc.store and warc.store_key:
        return open_store(warc.store, settings).describe(warc.store_key)
    return None


def register(
    tx: Tx, settings: Settings, launch_id: int, folder: str, name: str, verdict: VirusVerdict = NOT_SCANNED
) -> int:
    row = {"launch_id": launch_id, "name": name, "node": settings.node, "root": str(settings.dir)}
    scan = {"scanner": verdict.scanner, "viral": verdict.virus is not None}
    return tx.insert("warcs", [row | scan | {"folder": folder, "seen_at": tx.now}])[0]


def grown(tx: Tx, sizes: Mapping[int, int]) -> None:
    tx.each(
        "UPDATE warcs SET size = :size, seen_at = :now WHERE id = :id",
        [{"id": n, "size": size, "now": tx.now} for n, size in sizes.items()],
    )


def still_writing(tx: Tx, warc_ids: Collection[int]) -> None:
    free = set(warc_ids) - tx.try_lock("warcs", warc_ids)  # the others are growing at this moment
    tx.run("UPDATE warcs SET seen_at = :now WHERE id IN :ids", ids=free, now=tx.now)


def launches_writing(tx: Tx, launch_ids: Collection[int]) -> set[int]:
    """Which of these launches may still write captures, so that their WARCs should stay open."""
    return set(
        tx.column(
            """SELECT id FROM launches l WHERE id IN :ids AND ((state = 'running' AND NOT sealing)
               OR EXISTS (SELECT 1 FROM leases WHERE launch_id = l.id AND worker IS NOT NULL))""",
            ids=launch_ids,
        )
    )


def close(tx: Tx, warc_id: int, size: int) -> None:
    if size:
        tx.run(
            "UPDATE warcs SET state = 'sealed', size = :size, seen_at = :now WHERE id = :id",
            id=warc_id,
            size=size,
            now=tx.now,
        )
        tx.ring(FRONTIER)
    else:
        lose(tx, warc_id)


def lose(tx: Tx, warc_id: int) -> None:
    """Marks a WARC as lost. If it ever held a capture its row is kept, for reports and in case it turns up."""
    tx.run("DELETE FROM warcs WHERE id = :id AND lost_captures = 0", id=warc_id)
    tx.run("UPDATE warcs SET state = 'lost', size = 0 WHERE id = :id", id=warc_id)
    tx.ring(FRONTIER)


def _where(tx: Tx, condition: str, **parameters: object) -> list[WarcRow]:
    return tx.rows(WarcRow, f"SELECT {COLUMNS} FROM warcs w WHERE {condition}", **parameters)


def only_copies(tx: Tx, node: str, launch_ids: Collection[int]) -> list[WarcRow]:
    """This node's sealed WARCs that hold captures of these launches, and are in no store."""
    condition = """launch_id IN :ids AND node = :node AND state = 'sealed' AND store IS NULL
                   AND EXISTS (SELECT 1 FROM captures WHERE warc_id = w.id AND warc_id IS NOT NULL)"""
    return _where(tx, condition, ids=launch_ids, node=node)


def unsealed(tx: Tx) -> list[WarcRow]:
    """The WARCs being written, and those marked as lost, which may still turn up."""
    return _where(tx, "state <> 'sealed'")


def give_up_on_silent(tx: Tx) -> None:
    """Marks open WARCs as lost if their node is silent, so that a dead node cannot keep launches open for ever."""
    sql = "SELECT id FROM warcs WHERE state = 'open' AND seen_at < :since"
    if silent := tx.column(sql, since=tx.now - UNREACHABLE_FOR):
        tx.require_exclusive("a node has fallen silent")
        tx.run("UPDATE warcs SET state = 'lost' WHERE id IN :ids", ids=silent)


def of_launch(tx: Tx, launch_id: int) -> list[WarcRow]:
    return _where(tx, "launch_id = :id ORDER BY id", id=launch_id)


def named(tx: Tx, name: str) -> WarcRow | None:
    return next(iter(_where(tx, "name = :name", name=name)), None)
