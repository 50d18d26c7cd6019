"""Reopening closed branches: their pages are read again, and no link of theirs is stopped from then on."""

from hirsel.shared.base.errors import InputError
from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.base.words import counted
from hirsel.shared.frontier.admit import branches
from hirsel.shared.frontier.admit.admission import extract_again
from hirsel.shared.frontier.admit.branches import Key
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.steer.changes import Effect
from hirsel.shared.frontier.steer.restarts import restart, rewind_idle_clocks, still_stopped
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.traps.shapes import family
from hirsel.shared.web.urls import resolve


def reopen_branches(tx: Tx, launch: Launch, name: str | None) -> Effect:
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
    keys = [Key(launch.id, each.seed_id, each.family) for each in chosen]
    captures = {capture for key in keys for capture in branches.reopen(tx, key)}
    seed_ids = {each.seed_id for each in chosen}
    rewind_idle_clocks(tx, seed_ids)
    restart(tx, launch, seed_ids)
    families = ", ".join(sorted({each.family for each in chosen}))
    detail = (
        f"Reopened {families}; {counted(len(captures), 'page')} to read again.{still_stopped(tx, seed_ids)}"
    )
    return Effect("reopen", detail, extract_again(tx, captures))
