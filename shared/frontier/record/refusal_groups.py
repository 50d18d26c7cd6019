"""Groups of refused URLs, for which one probe URL is retried. `hirsel.shared.rules.refusals` explains the method.

A group `is_open` while refusals may join it. Once decided it has no `probe_id`. If it is forbidden, its URLs
stay in `others`. If its probe succeeded it stays empty, to show that refusals in this section can pass.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
from msgspec import Struct, structs

from hirsel.shared.frontier import origins
from hirsel.shared.frontier.lease.claims import Task
from hirsel.shared.frontier.record.walls import IS_CHALLENGE, IS_INNER_PAGE
from hirsel.shared.frontier.seeds import to_json
from hirsel.shared.frontier.urls import hash64
from hirsel.shared.rules import refusals
from hirsel.shared.rules.order import RETRY_TIER, ROBOTS_TIER
from hirsel.shared.rules.politeness import RETRIES, retry_wait
from hirsel.shared.rules.walls import is_inner_page
from hirsel.shared.runtime.db.database import Tx

if TYPE_CHECKING:
    from hirsel.shared.frontier.record.outcomes import Outcome

_COLUMNS = "id, launch_id, origin_id, section, probe_id, probes, is_open, others"
_MOST_KEPT = 20  # groups of one section that were found forbidden


class Probe(NamedTuple):
    witness: str | None
    is_patient: bool  # whether a second refusal is doubted even though no witness is refused


class _Group(Struct):
    id: int
    launch_id: int
    origin_id: int
    section: int
    probe_id: int | None
    probes: int
    is_open: bool
    others: list[int]  # the first `probes` of them have been probes


def probe_for(tx: Tx, task: Task) -> Probe | None:
    """How to probe with this URL. None unless it is a group's probe."""
    if not (groups := _load(tx, "probe_id = :id AND probe_id IS NOT NULL", id=task.id)):
        return None
    group = groups[0]
    if _has_spells(tx, group):
        return Probe(None, is_patient=True)
    is_worth_it = refusals.is_worth_waiting_for(task.path, len(group.others))
    # A wall often lets the front page and images through, so they cannot vouch for a run of pages.
    pages_only = is_worth_it and is_inner_page(task.path)
    witness = None if task.login else _witness(tx, task.seed.id, group.origin_id, pages_only=pages_only)
    return Probe(witness, is_patient=is_worth_it and not witness)


def _witness(tx: Tx, seed_id: int, origin_id: int, *, pages_only: bool) -> str | None:
    given = f"""seed_id = :seed AND origin_id = :origin AND state = 'fetched' AND status IN (200, 304)
                AND NOT {IS_CHALLENGE}"""
    names = {"seed": seed_id, "origin": origin_id}
    # The tallies say whether there is one, which spares a pass over all of the seed's URLs.
    kinds = set(map(bool, tx.column(f"SELECT is_page FROM url_tallies WHERE {given} AND urls > 0", **names)))
    if not kinds or (pages_only and True not in kinds):
        return None
    kind = IS_INNER_PAGE if True in kinds else f"tier <> {ROBOTS_TIER}"
    url: str | None = tx.value(f"SELECT url FROM urls WHERE {given} AND {kind} ORDER BY id LIMIT 1", **names)
    return url


def sort_out(tx: Tx, outcomes: Sequence["Outcome"]) -> tuple[list["Outcome"], list[int]]:
    """The outcomes with each probe deferred, and the other URLs that are to be asked for again.

    While nothing is refused, it costs one look-up.
    """
    origin_of = {each.origin_id for each in outcomes if each.origin_id}
    stored = _load(tx, "origin_id IN :ids AND is_open", ids=origin_of) if origin_of else []
    if retried := [each.task.id for each in outcomes if each.task.tries]:
        stored += _load(tx, "probe_id IN :ids AND probe_id IS NOT NULL", ids=retried)
    if not stored and not any(each.may_pass for each in outcomes):
        return list(outcomes), []
    groups = _Groups(tx, {group.id: group for group in stored}.values())
    results = [_deferred(each) if groups.take(each) else each for each in outcomes]
    groups.save()
    return results, groups.to_ask


class _Groups:
    """The groups that one commit touches."""

    def __init__(self, tx: Tx, stored: Collection[_Group]) -> None:
        self._tx = tx
        self._open = {(group.origin_id, group.section): group for group in stored if group.is_open}
        self._by_probe = {group.probe_id: group for group in stored}
        self._changed: dict[int, _Group] = {}
        self.to_ask: list[int] = []

    def take(self, outcome: "Outcome") -> bool:
        """Adds an outcome to its group. Returns whether it is a probe that must be retried."""
        task = outcome.task
        if outcome.state in ("deferred", "queued"):
            return False
        if group := self._by_probe.get(task.id):
            return self._hear_probe(group, outcome)
        if not outcome.origin_id or task.extra.robots_for:
            return False
        key = outcome.origin_id, hash64(refusals.section_of(task.url))
        group = self._open.get(key)
        if not outcome.may_pass:
            if group and outcome.status < 300 and outcome.state == "fetched":
                self._close(group)
        elif task.tries < RETRIES and group:
            group.others.append(task.id)
            self._changed[group.id] = group
            if len(group.others) >= refusals.LARGEST_GROUP:
                self._close(group)
        elif task.tries < RETRIES:
            group = self._open[key] = _Group(0, task.seed.launch_id, *key, task.id, 0, True, [])
            group.id = self._tx.insert("refusal_groups", [_row(group, without="id")])[0]
            return True
        return False

    def _hear_probe(self, group: _Group, outcome: "Outcome") -> bool:
        in_doubt = outcome.in_doubt or _has_spells(self._tx, group)
        if outcome.may_pass and in_doubt and outcome.task.tries < RETRIES:
            return True
        self._close(group)
        if outcome.state == "fetched" and outcome.status < 400 and not outcome.may_pass:
            self._lift(group)
            return False
        untried = len(group.others) - group.probes
        group.others.insert(0, outcome.task.id)  # a later probe that is given speaks for this one too
        group.probes += 1
        is_unsure = refusals.needs_another_probe(untried, group.probes)
        if untried > 0 and (not outcome.may_pass or (is_unsure and not in_doubt)):
            group.probe_id = group.others.pop(group.probes + refusals.next_probe(untried, group.probes))
            self.to_ask.append(group.probe_id)
        elif outcome.may_pass and not in_doubt and len(_closed_beside(self._tx, group)) < _MOST_KEPT:
            group.probe_id = None
            self._save([self._changed.pop(group.id)])
        else:
            self._tx.run("DELETE FROM refusal_groups WHERE id = :id", id=self._changed.pop(group.id).id)
        return False

    def _lift(self, group: _Group) -> None:
        """Requeues a group whose probe succeeded, and probes the section's forbidden groups again."""
        self.to_ask += group.others
        for earlier in _closed_beside(self._tx, group):
            if earlier.others:
                earlier.probe_id, earlier.probes = earlier.others.pop(), 0
                self.to_ask.append(earlier.probe_id)
                self._save([earlier])
            else:
                self._tx.run("DELETE FROM refusal_groups WHERE id = :id", id=earlier.id)
        group.probe_id, group.others = None, []
        self._save([self._changed.pop(group.id)])

    def _close(self, group: _Group) -> None:
        self._changed[group.id] = group
        if group.is_open:
            group.is_open = False
            del self._open[group.origin_id, group.section]

    def save(self) -> None:
        self._save(self._changed.values())

    def _save(self, groups: Iterable[_Group]) -> None:
        self._tx.each(
            """UPDATE refusal_groups SET probe_id = :probe_id, probes = :probes, is_open = :is_open, others = :others
               WHERE id = :id""",
            [_row(group) for group in groups],
        )


def _row(group: _Group, without: str = "") -> dict[str, Any]:
    row = structs.asdict(group) | {"others": to_json(group.others)}
    return {name: value for name, value in row.items() if name != without}


def _load(tx: Tx, where: str, **values: object) -> list[_Group]:
    rows = tx.all(f"SELECT {_COLUMNS} FROM refusal_groups WHERE {where}", **values)
    return [
        _Group(
            number,
            launch_id,
            origin_id,
            section,
            probe_id,
            probes,
            bool(is_open),
            msgspec.json.decode(others),
        )
        for number, launch_id, origin_id, section, probe_id, probes, is_open, others in rows
    ]


def _closed_beside(tx: Tx, group: _Group) -> list[_Group]:
    where = "origin_id = :origin AND section = :section AND probe_id IS NULL"
    return _load(tx, where, origin=group.origin_id, section=group.section)


def _has_spells(tx: Tx, group: _Group) -> bool:
    return any(not each.others for each in _closed_beside(tx, group))


def _deferred(outcome: "Outcome") -> "Outcome":
    wait = retry_wait(outcome.task.seed.settings.retry_delay, outcome.task.tries + 1)
    return structs.replace(outcome, state="deferred", retry_in=wait)


def ask_again(tx: Tx, url_ids: Collection[int]) -> None:
    """Requeues refused URLs and refunds their items, so that each counts once. Stopped seeds are left alone."""
    if not url_ids:
        return
    urls = tx.all(
        f"""UPDATE urls SET state = 'queued', tier = {RETRY_TIER}
            WHERE id IN :ids AND state = 'fetched' AND (status >= 400 OR {IS_CHALLENGE})
            AND (SELECT stopped_by FROM seeds WHERE id = urls.seed_id) IS NULL
            RETURNING launch_id, seed_id, origin_id""",
        ids=url_ids,
    )
    refund = "SET items = GREATEST(0, items - :items) WHERE id = :id"
    by_seed = Counter(url.seed_id for url in urls)
    tx.lock(seeds=by_seed)
    tx.each(f"UPDATE seeds {refund}", [{"id": seed_id, "items": items} for seed_id, items in by_seed.items()])
    for launch_id, items in Counter(url.launch_id for url in urls).items():
        tx.with_launch(launch_id, partial(tx.run, f"UPDATE launches {refund}", id=launch_id, items=items))
    origins.wake(tx, {url.origin_id for url in urls})
