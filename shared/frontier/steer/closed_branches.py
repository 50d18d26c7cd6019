"""Reopening closed branches: their pages are read again, and no link of theirs is stopped from then on."""

from collections.abc import Sequence

from hirsel.shared.base.errors import InputError
from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.base.words import counted
from hirsel.shared.frontier.admit import branches
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.steer.changes import Effect, LaunchChange, Steering
from hirsel.shared.frontier.steer.restarts import reweigh_seeds, rewind_idle_clocks
from hirsel.shared.frontier.sweeps import Stage
from hirsel.shared.runtime.db import batches
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.traps.shapes import family
from hirsel.shared.web.urls import resolve

_FAMILIES_NAMED = 20


class BranchReopening(Steering, tag="reopen", kw_only=True):
    families: list[str] | None  # None is all
    named: str
    pages: int = 0

    def stages(self) -> Sequence[Stage]:
        pages = branches.reopened_pages(self.launch_id)

        def read_again(tx: Tx, url_ids: list[int]) -> None:
            pages.change(tx, url_ids)
            self.pages += len(url_ids)

        return [
            Stage("seeds", f"id IN (SELECT seed_id FROM branches WHERE {self._chosen})", self._reopen),
            pages._replace(change=read_again),
            self.requeue_among(self.its_urls),
        ]

    def conclusion(self, tx: Tx) -> str:
        return f"Reopened {self.named}; {counted(self.pages, 'page')} to read again.{self.held_back(tx)}"

    @property
    def _chosen(self) -> str:
        return "launch_id = :launch_id AND NOT reopened" + " AND family IN :families" * bool(self.families)

    def _reopen(self, tx: Tx, seed_ids: list[int]) -> None:
        sql = f"UPDATE branches SET reopened = TRUE WHERE seed_id IN :ids AND {self._chosen}"
        tx.run(sql, ids=seed_ids, launch_id=self.launch_id, families=self.families)
        rewind_idle_clocks(tx, seed_ids)
        reweigh_seeds(tx, self.launch_id, seed_ids)


def reopen_branches(tx: Tx, launch: Launch, name: str | None) -> LaunchChange:
    """`name` is a family, any URL in it, or a link that it stopped. Without one, all are reopened."""
    url = resolve(name) if name else None
    stopped = branches.who_stopped(tx, launch.id, url) if url else None
    names = {name, stopped[1].family if stopped else url and family(url)}
    chosen = [
        each for each in branches.closed_branches(tx, launch.id) if name is None or each.family in names
    ]
    if not chosen:
        which = f" that matches {name!r}" if name else ""
        raise InputError(
            f"{launch.job_id} has no closed branch{which}.", Remedy(Action.LIST_TRAPS, job=launch.job_id)
        )
    families, seed_ids = sorted({each.family for each in chosen}), sorted({each.seed_id for each in chosen})
    more = len(families) - _FAMILIES_NAMED
    sweep = BranchReopening(
        launch_id=launch.id,
        seed_ids=seed_ids if len(seed_ids) <= batches.AT_ONCE else None,
        families=families if name else None,
        named=", ".join(families[:_FAMILIES_NAMED]) + f" and {more:,} more" * (more > 0),
    )
    return lambda tx, launch: Effect("reopen", f"Began to reopen {sweep.named}.", sweep=sweep)
