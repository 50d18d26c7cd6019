"""Sweeps: changes to any number of a launch's rows, made in many small transactions.

A sweep is stored with how far it has got, in the same transaction as each batch. So it may be cut short at any point,
or be carried on by two processes at once. `launch/backlog.py` does that. A launch does not end while it has a sweep.
"""

from collections.abc import Callable, Collection, Sequence
from typing import Any, ClassVar, NamedTuple

import msgspec
from msgspec import Struct, structs

from hirsel.shared.runtime.db import batches
from hirsel.shared.runtime.db.database import FRONTIER, Tx

WHOLE_LAUNCH = "launch_id = :launch_id"
_COMPARED = 50  # of a launch's newest sweeps, when looking for one that is the same


class Sweep(Struct, kw_only=True, tag_field="kind"):
    """Each kind is a subclass with a `tag`, listed in `launch/sweep_kinds.py`. Its fields are its SQL's parameters."""

    adds_work: ClassVar[bool] = False  # if so, no seed is reported as complete until it is over

    launch_id: int
    seed_ids: list[int] | None = None  # None is all of the launch's
    stage: int = 0
    after: int = 0  # the last id that the stage has dealt with

    def stages(self) -> Sequence["Stage | Deletion"]:
        raise NotImplementedError

    def conclusion(self, tx: Tx) -> str:
        """What it did, in words. Asked for in a read transaction, after the last stage."""
        return ""

    def finish(self, tx: Tx, conclusion: str) -> None:
        """Called in the transaction that removes the sweep."""

    @property
    def its_seeds(self) -> str:
        return WHOLE_LAUNCH if self.seed_ids is None else "id IN :seed_ids"

    @property
    def its_urls(self) -> str:
        return WHOLE_LAUNCH if self.seed_ids is None else "seed_id IN :seed_ids"


class Stage(NamedTuple):
    """One pass over some rows of a table, in order of id."""

    table: str
    within: str  # finds the rows, by an index
    change: Callable[[Tx, list[int]], object]
    which: str = "TRUE"  # must hold when they are found, and still hold when they are changed
    sift: Callable[[Tx, list[int]], list[int]] | None = None  # a slow test, made outside the write lock
    is_one_by_one: bool = False

    def find(self, tx: Tx, sweep: Sweep, most: int) -> list[int]:
        # CASE and `+ 0` leave the planner only the index that `within` is written for.
        sql = f"""SELECT id FROM {self.table} WHERE {self.within}
                  AND CASE WHEN id > :after AND ({self.which}) THEN 1 END = 1 ORDER BY id + 0 LIMIT :most"""
        if (
            self.within == WHOLE_LAUNCH and sweep.after
        ):  # goes on by id, or each search would read the whole launch
            sql = f"""SELECT id FROM {self.table} WHERE id > :after
                      AND CASE WHEN {WHOLE_LAUNCH} AND ({self.which}) THEN 1 END = 1 ORDER BY id LIMIT :most"""
        return tx.column(sql, most=most, **structs.asdict(sweep))

    def apply(self, tx: Tx, sweep: Sweep, ids: list[int]) -> None:
        sql = f"""SELECT id FROM {self.table} WHERE id IN :found
                  AND CASE WHEN id > :after AND ({self.which}) THEN 1 END = 1"""
        if still := tx.column(sql, found=ids, **structs.asdict(sweep)):
            self.change(tx, still)


class Deletion(NamedTuple):
    """Deletes some rows of a table that has no ids."""

    table: str
    key: str  # the columns of its primary key
    within: str

    def find(self, tx: Tx, sweep: Sweep, most: int) -> list[Any]:
        sql = f"SELECT {self.key} FROM {self.table} WHERE {self.within} LIMIT :most"
        return tx.all(sql, most=most, **structs.asdict(sweep))

    def apply(self, tx: Tx, sweep: Sweep, rows: list[Any]) -> None:
        batches.delete_rows(tx, self.table, self.key, rows)


def begin(tx: Tx, sweep: Sweep, *, is_small: bool = False) -> None:
    """Makes a small change at once, and stores any other. It is small if no stage has more than a batch to search."""
    if is_small:
        for stage in sweep.stages():
            if found := stage.find(tx, sweep, batches.AT_ONCE):
                sift = stage.sift if isinstance(stage, Stage) else None
                stage.apply(tx, sweep, sift(tx, found) if sift else found)
        return
    state = as_stored(sweep)
    # The first is left out, since its rows may have been found already.
    newest = "SELECT state FROM sweeps WHERE launch_id = :id ORDER BY id DESC LIMIT :most"
    if state not in tx.column(newest, id=sweep.launch_id, most=_COMPARED)[:-1]:
        tx.insert("sweeps", [{"launch_id": sweep.launch_id, "adds_work": sweep.adds_work, "state": state}])
    sql = "UPDATE launches SET backlog_due_at = :now WHERE id = :id AND backlog_due_at IS NULL"
    tx.run(sql, id=sweep.launch_id, now=tx.now)
    tx.ring(FRONTIER)


def as_stored(sweep: Sweep) -> str:
    return msgspec.json.encode(sweep).decode()


def are_few(tx: Tx, rows: str, /, **parameters: object) -> bool:
    """Whether these rows, given as `table WHERE ...`, fit in one batch. It reads no more than that."""
    return not tx.value(f"SELECT 1 FROM {rows} LIMIT 1 OFFSET :most", most=batches.AT_ONCE, **parameters)


def have_few_urls(tx: Tx, seed_ids: Collection[int]) -> bool:
    return are_few(tx, "urls WHERE seed_id IN :ids", ids=seed_ids)


def may_add_work(tx: Tx, launch_id: int) -> bool:
    return bool(tx.value("SELECT 1 FROM sweeps WHERE launch_id = :id AND adds_work LIMIT 1", id=launch_id))
