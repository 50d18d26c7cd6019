"""Adds URLs to the frontier. A URL that is found again moves up its queue, and keeps the lower hop count and cost."""

from collections.abc import Collection, Sequence
from operator import itemgetter
from typing import Any

from msgspec import Struct

from hirsel.shared.frontier import origins, profiles
from hirsel.shared.frontier.admit import shared_urls
from hirsel.shared.frontier.document_sightings import note_documents
from hirsel.shared.frontier.seeds import SeedRow
from hirsel.shared.frontier.urls import (
    WAITING,
    Extra,
    Reach,
    UrlRow,
    key_of,
    read_extra,
    url_with_key,
    urls_where,
    write_extra,
)
from hirsel.shared.rules.causes import Cause, stop_in_words
from hirsel.shared.rules.guesses import is_guess
from hirsel.shared.rules.order import RETRY_TIER, ROBOTS_TIER, QueueRank, last_hop, place, shorter
from hirsel.shared.rules.roles import role_of
from hirsel.shared.rules.scope import LinkPath
from hirsel.shared.runtime.db.database import LAUNCHES, Tx
from hirsel.shared.web.http.cookie_trails import Trail
from hirsel.shared.web.traps.trials import ViewTrial
from hirsel.shared.web.urls import split

MAX_OTHER_SEEDS = 8  # a page is read again for each, so the overlap between seeds must be bounded
MAX_REPEATS = 4
_IN_LINE = ("queued", "leased")


class Candidate(Struct):
    """A URL that a seed's scope has accepted."""

    seed: SeedRow
    url: str
    key: str
    way: LinkPath
    via: str | None = None
    times: int = 1
    chain: list[str] = []
    headers: dict[str, str] = {}
    loops_back: bool = False  # a redirect to a URL in its own chain, as cookie gates make
    forced: bool = False
    trail: Trail | None = None
    is_last: bool = False  # it waits until plain URLs have been fetched
    is_first: bool = False  # it goes ahead of other links, as an embed does
    trial: ViewTrial | None = None

    @classmethod
    def of(
        cls, seed: SeedRow, url: str, way: LinkPath, via: str | None = None, **details: Any
    ) -> "Candidate":
        return cls(seed, url, key_of(url, seed.settings), way, via, **details)


class Admitted(Struct):
    not_queued: set[str]  # keys that another sighting would no longer move up the queue
    to_extract: list[int]  # captures whose links must be looked at again


class _Entry(Struct):
    """A row, while the candidates that name it are applied to it."""

    id: int | None
    url: str
    state: str
    reach: Reach
    place: QueueRank
    extra: Extra
    origin_id: int | None = None
    capture_id: int | None = None
    cause: Cause | None = None
    reason: str | None = None
    sightings: int = 0
    queued_by: SeedRow | None = None  # set if it joins a queue now
    changed: bool = False
    read_again: bool = False


def admit(tx: Tx, launch_id: int, candidates: Sequence[Candidate], *, is_held: bool = False) -> Admitted:
    """`is_held` is for a launch that may not lease yet."""
    if not candidates:
        return Admitted(set(), [])
    entries = _load(tx, launch_id, {candidate.key for candidate in candidates})
    sharers: list[tuple[_Entry, int]] = []
    for candidate in candidates:
        if entry := entries.get(candidate.key):
            if candidate.seed.id != entry.reach.seed_id:
                sharers += [(entry, entry.reach.seed_id), (entry, candidate.seed.id)]
            _merge(entry, candidate)
        else:
            entries[candidate.key] = _new_entry(candidate)
    _store(tx, launch_id, entries)
    shared_urls.note(tx, launch_id, ((entry.id, seed_id) for entry, seed_id in sharers if entry.id))
    if any(each.seed.settings.delay and entries[each.key].state == "leased" for each in candidates):
        tx.ring(LAUNCHES)  # a fetcher that rests between requests has time to hear of the new order
    _note_fronts(tx, [(each, entries[each.key]) for each in candidates if not last_hop(each.way.path)])
    moved = (each for each in entries.values() if each.queued_by or (each.changed and each.state == "queued"))
    (origins.set_aside if is_held else origins.wake)(tx, {each.origin_id for each in moved if each.origin_id})
    # A watched seed may reach a document that another seed has already captured.
    if shared := [each.capture_id for each in entries.values() if each.read_again and each.capture_id]:
        if any(each.seed.settings.watched for each in candidates):
            tx.require_exclusive("the indexer may be looking at the same documents")
        note_documents(tx, shared)
    return Admitted(
        {key for key, entry in entries.items() if entry.state not in _IN_LINE},
        extract_again(tx, shared),
    )


def find(tx: Tx, launch_id: int, url: str) -> UrlRow | None:
    """The URL's row, under any seed's way of normalising it, or None."""
    keys = {key_of(url, settings) for settings in profiles.of_launches(tx, launch_id).values()}
    return url_with_key(tx, launch_id, *keys)


def seen_among(tx: Tx, launch_id: int, keys: Collection[str]) -> set[str]:
    return set(
        tx.column("SELECT key FROM urls WHERE launch_id = :id AND key IN :keys", id=launch_id, keys=keys)
    )


def extract_again(tx: Tx, capture_ids: Collection[int]) -> list[int]:
    """Marks captures for re-extraction. Returns those that need a message: not already pending, and with links."""
    if not capture_ids:
        return []
    return tx.column(
        """UPDATE captures SET to_extract = TRUE, issued_at = :now
           WHERE id IN :ids AND NOT to_extract AND kind IS NOT NULL RETURNING id""",
        ids=capture_ids,
        now=tx.now,
    )


def _load(tx: Tx, launch_id: int, keys: Collection[str]) -> dict[str, _Entry]:
    rows = urls_where(tx, "launch_id = :id AND key IN :keys", id=launch_id, keys=keys)
    return {
        row.key: _Entry(
            row.id,
            row.url,
            row.state,
            row.reach,
            QueueRank(row.tier, row.priority, row.rank),
            read_extra(row.extra),
            row.origin_id,
            row.capture_id,
            row.cause,
            row.reason,
        )
        for row in rows
    }


def _new_entry(found: Candidate) -> _Entry:
    reach = Reach(found.seed.id, found.way, found.via)
    entry = _Entry(None, found.url, "queued", reach, QueueRank(0, 0, 0), Extra(), sightings=found.times)
    _queue(entry, found)
    return entry


def _queue(entry: _Entry, found: Candidate) -> None:
    """Queues the URL under the candidate's seed."""
    seed = found.seed
    if entry.reach.seed_id != seed.id:
        others = [other for other in entry.extra.others if other.seed_id != seed.id]
        entry.extra.others = [*others, entry.reach][:MAX_OTHER_SEEDS]
    entry.url, entry.reach = found.url, Reach(seed.id, found.way, found.via)
    entry.place = place(found.way, seed.settings.priority)
    entry.extra.chain, entry.extra.headers = found.chain, found.headers
    entry.extra.trail, entry.extra.is_last = found.trail, found.is_last
    # One that has been fetched has rows that refer to it, and another seed may want it.
    entry.extra.trial = found.trial if entry.id is None and not entry.extra.others else None
    if found.is_last:
        entry.place = entry.place._replace(tier=RETRY_TIER)
    elif found.is_first:
        entry.place = entry.place._replace(rank=0)
    entry.state = "left" if seed.stopped_by else "queued"
    entry.cause, entry.reason = None, seed.stopped_by and stop_in_words(seed.stopped_by)
    entry.queued_by, entry.changed = seed, True


def _merge(entry: _Entry, found: Candidate) -> None:
    was_guess, is_guessed = is_guess(entry.reach.way.path), is_guess(found.way.path)
    if is_guessed and found.seed.id == entry.reach.seed_id and not (was_guess and entry.place.tier):
        return  # it adds nothing to a real link, or to a guess that has failed
    entry.sightings += found.times
    if entry.extra.trial and entry.state in WAITING and _ends_trial(entry, found):
        entry.extra.trial, entry.changed = None, True
    if was_guess and not is_guessed:
        _make_real(entry, found)
    if entry.extra.is_chosen and not (found.trail and (found.trail.is_choice or found.trail.if_refused)):
        _make_plain(entry, found)
    if found.forced and entry.state not in WAITING:
        _queue(entry, found)
    elif found.loops_back and entry.state == "fetched" and entry.extra.repeats < MAX_REPEATS:
        entry.extra.repeats += 1
        _queue(entry, found)
    elif found.seed.id == entry.reach.seed_id:
        _improve(entry, found)
    else:
        _share(entry, found)


def _ends_trial(entry: _Entry, found: Candidate) -> bool:
    """Whether a likely view is now wanted anyway. The links of a page that is only read again change nothing."""
    is_link = last_hop(found.way.path) == "L" and found.seed.id == entry.reach.seed_id and not found.forced
    return not is_link or (found.times > 0 and not found.trial)


def _make_real(entry: _Entry, found: Candidate) -> None:
    """A real link reaches a URL that was only guessed. It now counts, and so does its failure."""
    has_counted = entry.state == "fetched" and entry.place.tier != ROBOTS_TIER
    if not (has_counted or entry.state == "leased"):
        _queue(entry, found)
        return
    others = [other for other in (*entry.extra.others, entry.reach) if other.seed_id != found.seed.id]
    entry.extra.others = others[:MAX_OTHER_SEEDS]
    entry.reach = Reach(found.seed.id, found.way, found.via)
    entry.place = place(found.way, found.seed.settings.priority)
    entry.changed = entry.read_again = True


def _make_plain(entry: _Entry, found: Candidate) -> None:
    """An ordinary link now reaches a URL that had needed a preference cookie, so it is fetched without one."""
    if entry.state in ("queued", "fetched"):
        _queue(entry, found)
    else:
        entry.extra.trail, entry.extra.is_last, entry.changed = found.trail, False, True


def _improve(entry: _Entry, found: Candidate) -> None:
    known = entry.reach
    if way := shorter(known.way, found.way):
        entry.reach = Reach(known.seed_id, way, known.via if way.path == known.way.path else found.via)
        entry.changed = True
        entry.read_again |= _opens_more(found.seed, known.way, way)
    if entry.state == "queued" and entry.place.tier != RETRY_TIER:
        old, new = entry.place, place(found.way, found.seed.settings.priority)
        entry.place = QueueRank(
            min(old.tier, new.tier), max(old.priority, new.priority), min(old.rank, new.rank)
        )
        entry.changed |= entry.place != old


def _share(entry: _Entry, found: Candidate) -> None:
    """Records that another seed reaches the URL. With its own scope and budget, it may fetch or follow more."""
    seed, others = found.seed, entry.extra.others
    position = next((at for at, other in enumerate(others) if other.seed_id == seed.id), None)
    if position is not None:
        known = others[position].way
        if way := shorter(known, found.way):
            others[position] = Reach(seed.id, way, found.via)
            entry.changed = True
            entry.read_again |= _opens_more(seed, known, way)
    elif entry.state == "left" and not seed.stopped_by:
        _queue(entry, found)
    elif len(others) < MAX_OTHER_SEEDS:
        if entry.state in ("forbidden", "skipped") and not seed.stopped_by:
            _queue(entry, found)
        else:
            others.append(Reach(seed.id, found.way, found.via))
            entry.changed = entry.read_again = True


def _opens_more(seed: SeedRow, old: LinkPath, new: LinkPath) -> bool:
    return new.hops_off < old.hops_off or not last_hop(new.path) or seed.scope(()).depth_matters


def _store(tx: Tx, launch_id: int, entries: dict[str, _Entry]) -> None:
    queued = [(each, split(each.url).origin, each.queued_by) for each in entries.values() if each.queued_by]
    if queued:
        origin_ids = origins.ids_for(tx, launch_id, {origin: seed.settings for _, origin, seed in queued})
        for entry, origin, _ in queued:
            entry.origin_id = origin_ids[origin]
    known = [entry for entry in entries.values() if entry.id]
    tx.each(
        """UPDATE urls SET seed_id = :seed_id, origin_id = :origin_id, url = :url, state = :state, tier = :tier,
                  priority = :priority, rank = :rank, cost = :cost, hops = :hops, hops_off = :hops_off,
                  path = :path, via = :via, extra = :extra, role = :role, cause = :cause, reason = :reason,
                  revision = revision + :revised, tries = tries * :keep_tries
           WHERE id = :id""",
        [
            _columns(each)
            | {"id": each.id, "revised": int(each.read_again), "keep_tries": int(not each.queued_by)}
            for each in known
            if each.changed
        ],
    )
    tx.update(
        "urls",
        "links = urls.links + :links",
        [
            {"id": each.id, "links": each.sightings}
            for each in known
            if each.state in _IN_LINE and each.sightings
        ],
    )
    new = {key: entry for key, entry in entries.items() if not entry.id}
    rows = [
        _columns(each) | {"launch_id": launch_id, "key": key, "links": each.sightings}
        for key, each in new.items()
    ]
    for entry, url_id in zip(new.values(), tx.insert("urls", rows), strict=True):
        entry.id = url_id


def _columns(entry: _Entry) -> dict[str, Any]:
    return {
        "seed_id": entry.reach.seed_id,
        "origin_id": entry.origin_id,
        "url": entry.url,
        "state": entry.state,
        "via": entry.reach.via,
        "extra": write_extra(entry.extra),
        "role": role_of(entry.url) if last_hop(entry.reach.way.path) == "E" else None,
        "cause": entry.cause,
        "reason": entry.reason,
        **entry.place._asdict(),
        **entry.reach.way._asdict(),
    }


def _note_fronts(tx: Tx, fronts: list[tuple[Candidate, _Entry]]) -> None:
    """A seed's verdict rests on the last URL in its chain of redirects."""
    rows = [{"id": it.seed.id, "front_id": entry.id, "front_depth": len(it.way.path)} for it, entry in fronts]
    last = {row["id"]: row for row in sorted(rows, key=itemgetter("front_depth"))}
    tx.update(
        "seeds",
        """front_id = CASE WHEN seeds.front_depth <= :front_depth THEN :front_id ELSE seeds.front_id END,
           front_depth = GREATEST(seeds.front_depth, :front_depth)""",
        list(last.values()),
    )
