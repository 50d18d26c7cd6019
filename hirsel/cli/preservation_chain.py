"""Runs every preservation step in this process. Agents that are running may take some of the work."""

import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress

from hirsel.agents import cdx_generator, merge_checker, submitter, verifier
from hirsel.agents.cdx_merger import merge_here
from hirsel.agents.packager import agent as packager
from hirsel.agents.packager.local_files import clear
from hirsel.agents.sip_generator import agent as sip_generator
from hirsel.shared.base.errors import TransientError
from hirsel.shared.preservation import packages, stages
from hirsel.shared.preservation.copies import with_originals
from hirsel.shared.preservation.packages import Package
from hirsel.shared.preservation.requests import take_up
from hirsel.shared.preservation.steps import advance
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.worker import patiently

DUTIES = [
    agent.DUTY for agent in (packager, sip_generator, submitter, cdx_generator, verifier, merge_checker)
]
STEPS = {stage: step for duty in DUTIES for stage, step in duty.steps.items()}

_SHORTEST_REST = 0.1
_LONGEST_REST = 2.0


def advance_all(
    services: Services,
    package_ids: Collection[int],
    stop: threading.Event,
    patience: float,
    on_change: Callable[[Package], object] = lambda package: None,
) -> list[Package]:
    """Advances packages until each is done, stopped or awaiting an outside system, or for `patience` idle seconds.

    Returns them, with the packages that hold the originals of their revisits.
    """
    ids, moved_at = set(package_ids), time.monotonic()
    seen: dict[int, tuple[str, str | None]] = {}
    while True:
        found, moving = patiently(lambda: _round(services, ids, stop), stop), False
        for package in found:
            before, seen[package.id] = seen.get(package.id), (package.stage, package.waiting)
            if before != seen[package.id]:
                on_change(package)
            moving |= not before or before[0] != package.stage
        if all(map(_is_out_of_our_hands, found)) or stop.is_set():
            break
        if moving or _any_is_held(services, found):
            moved_at = time.monotonic()
        elif time.monotonic() - moved_at >= patience:
            break
        if not moving:
            stop.wait(min(_SHORTEST_REST + (time.monotonic() - moved_at) / 2, _LONGEST_REST))
    for package in found:
        with suppress(TransientError):  # the files are kept, which the caller can see
            clear(services, package)
    return _load(services, ids)


def _round(services: Services, ids: set[int], stop: threading.Event) -> list[Package]:
    for package in _load(services, ids):
        if stop.is_set() or package.stopped or package.stage == stages.DONE:
            continue
        if package.stage == stages.MERGING:
            merge_here(services)
        advance(services, package.id, {package.stage: STEPS[package.stage]})
        if package.stage == stages.VERIFICATION:
            _include_originals(services, package, ids)
    return _load(services, ids)


def _include_originals(services: Services, package: Package, ids: set[int]) -> None:
    with services.db.write() as tx:
        for other in with_originals(tx, [package]):
            if other.stage != stages.DONE and other.id not in ids:
                ids.add(take_up(tx, other).id)


def _load(services: Services, ids: set[int]) -> list[Package]:
    with services.db.read() as tx:
        return packages.where(tx, "id IN :ids ORDER BY id", ids=ids)


def _any_is_held(services: Services, found: list[Package]) -> bool:
    """Whether an agent is working on one of the packages, which is worth waiting for."""
    with services.db.read() as tx:
        return any(package.held_until > tx.now for package in found)


def _is_out_of_our_hands(package: Package) -> bool:
    return bool(package.stopped or package.stage == stages.DONE or (package.waiting and package.awaited))
