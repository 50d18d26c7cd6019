"""One round of the launcher. A slot is claimed and launched in one transaction, so rounds may run concurrently."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from msgspec.structs import replace

from hirsel.shared.base.errors import InputError, TransientError
from hirsel.shared.base.terminal import printable_line
from hirsel.shared.base.words import counted
from hirsel.shared.curation.schedules import ledger
from hirsel.shared.curation.schedules.due_launches import (
    SlotDecision,
    is_abandoned,
    is_stalled,
    judge,
    shown_time,
)
from hirsel.shared.curation.schedules.ledger import ScheduleState
from hirsel.shared.curation.schedules.outside import OutsideQueues
from hirsel.shared.curation.schedules.sources import ScheduledJob, SourceContents
from hirsel.shared.frontier.launch import launches, new_launches
from hirsel.shared.frontier.launch.launches import UNFINISHED, Launch
from hirsel.shared.frontier.launch.new_launches import PreparedJob
from hirsel.shared.rules.job_model import JobSpec, Schedule
from hirsel.shared.rules.schedules import at_least, launch_name
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.worker import publish_all

Action = Literal["launched", "resumed", "sent", "skipped", "put_off", "due", "waiting", "error"]


class RoundEvent(NamedTuple):
    action: Action
    subject: str  # a job's id, or the source of an error
    detail: str
    next_due: float | None = None
    is_news: bool = True

    def __str__(self) -> str:
        if self.action == "error":
            return self.detail
        return printable_line(f"{self.subject}: {self.detail}")


@dataclass(frozen=True)
class Round:
    services: Services
    tell: Callable[[RoundEvent], None]
    timestamp: float | None = None  # in place of the database's clock
    at_once: bool = False
    dry_run: bool = False
    outside: OutsideQueues | None = None

    def run(self, listings: Sequence[SourceContents]) -> None:
        """Whatever goes wrong with a job is added to its listing's errors."""
        with self.services.db.read() as tx:
            began = self._now(tx)
            self._drop_duplicates(tx, listings)
        for listing in listings:
            for entry in listing.entries:
                with listing.blaming(entry.source):
                    self.tell(self._deal_with(entry, listing))
                if isinstance(outage := listing.errors.get(entry.source), TransientError):
                    raise outage  # every other job would wait for it too, holding up the database's writers
            errors = {source: _storable(str(error)) for source, error in listing.errors.items()}
            news = set(errors) if self.dry_run else self._close(listing, errors, began)
            for source, error in errors.items():
                self.tell(RoundEvent("error", source, error, is_news=source in news))

    @property
    def _patience(self) -> float:
        return self.services.settings.stall_after

    def _now(self, tx: Tx) -> float:
        return tx.now if self.timestamp is None else self.timestamp

    def _key(self, name: str) -> str:
        """The ledger key. Launches sent to another crawler are tracked apart, so one feed can drive two."""
        return f"{name} to {self.outside.queue}" if self.outside else name

    def _starts_now(self, job: JobSpec, listing: SourceContents) -> bool:
        schedule = job.settings.schedule
        if listing.kind == "file":
            return self.at_once or schedule is None
        return self.at_once and (schedule is None or schedule.enabled)

    def _drop_duplicates(self, tx: Tx, listings: Sequence[SourceContents]) -> None:
        """The file that had an id first keeps it, so that a stray copy cannot take over a job."""
        holders = {state.job_id: state.source for state in ledger.current(tx)}
        claims = [
            (listing, entry)
            for listing in listings
            for entry in listing.entries
            if entry.job.settings.schedule or self._starts_now(entry.job, listing)
        ]
        claims.sort(key=lambda claim: holders.get(self._key(claim[1].job.id)) != claim[1].source)
        winners: dict[str, ScheduledJob] = {}
        for listing, entry in claims:
            winner = winners.setdefault(entry.job.id, entry)
            if winner is not entry:
                listing.entries = [each for each in listing.entries if each is not entry]
            if winner.source != entry.source:
                listing.errors[entry.source] = InputError(
                    f"{entry.source}: the id {entry.job.id!r} belongs to {winner.source}. Give this job another."
                )

    def _deal_with(self, entry: ScheduledJob, listing: SourceContents) -> RoundEvent:
        job, schedule = entry.job, entry.job.settings.schedule
        if self._starts_now(job, listing):
            if self.dry_run:
                return RoundEvent("due", job.id, "would launch now")
            prepared = self.services.db.query(new_launches.prepare, job)
            with self.services.db.write() as tx:
                return (
                    self._send(tx, job, self.outside)
                    if self.outside
                    else _start_or_resume(tx, job, prepared, self._patience)
                )
        if schedule is None:
            return RoundEvent("waiting", job.id, "has no schedule", is_news=False)
        # Most rounds change nothing, and so need not wait for the write lock.
        with self.services.db.read() as tx:
            known, state, verdict = self._weigh(tx, entry, schedule, listing)
        if self.dry_run or (verdict.slot is None and state == known):
            return _foreseen(job, verdict)
        is_due = verdict.slot is not None and not verdict.waits_for
        ahead = self.services.db.query(new_launches.prepare, job) if is_due else None
        with self.services.db.write() as tx:
            known, state, verdict = self._weigh(tx, entry, schedule, listing)
            ledger.save(tx, state)
            if known and self._is_in_order(tx, known) and known.changed_at == state.changed_at:
                _note_missed(tx, known, verdict, self._now(tx))
            if verdict.slot is None:
                return _foreseen(job, verdict)
            return self._take_slot(tx, job, ahead, state, verdict, verdict.slot)

    def _is_in_order(self, tx: Tx, state: ScheduleState) -> bool:
        """False if --timestamp is out of sequence. Such a round may launch, but must not move `next_due`."""
        return self.timestamp is None or state.checked_at <= self.timestamp <= tx.now

    def _weigh(
        self, tx: Tx, entry: ScheduledJob, schedule: Schedule, listing: SourceContents
    ) -> tuple[ScheduleState | None, ScheduleState, SlotDecision]:
        """The job's ledger entry before and after this round, and the verdict."""
        now, key, place = self._now(tx), self._key(entry.job.id), self._key(listing.place)
        known, schedule = ledger.find(tx, key), ledger.as_kept(schedule)
        state = known or ScheduleState(
            key, place, entry.source, schedule, now, now, checked_at=min(now, tx.now)
        )
        if state.retired or _timing(state.schedule) != _timing(schedule):
            state = replace(state, changed_at=min(now, tx.now), next_due=None, retired=False)
        # A file that is named once by hand still belongs to its folder.
        if listing.kind != "file" or state.source != entry.source:
            state = replace(state, place=place, source=entry.source)
        state = replace(state, schedule=schedule)
        verdict = judge(tx, state, now, self._patience)
        if self._is_in_order(tx, state):
            state = replace(
                state,
                known_since=min(state.known_since, now),
                changed_at=min(state.changed_at, now),
                next_due=verdict.next_due,
            )
        return known, state, verdict

    def _take_slot(
        self,
        tx: Tx,
        job: JobSpec,
        prepared: PreparedJob | None,
        state: ScheduleState,
        verdict: SlotDecision,
        slot: float,
    ) -> RoundEvent:
        if verdict.waits_for:
            return _put_off(tx, job, verdict, slot, verdict.waits_for)
        if verdict.skip:
            ledger.close_slot(tx, state.job_id, slot, verdict.reason)
            return RoundEvent("skipped", job.id, verdict.reason, verdict.next_due)
        last = launches.find_latest(tx, state.job_id)
        ledger.close_slot(tx, state.job_id, slot, _loss_of(tx, last, self._patience), "replaced")
        event = (
            self._send(tx, job, self.outside)
            if self.outside
            else _start_afresh(tx, job, prepared, slot, self._patience)
        )
        return event._replace(detail=f"{event.detail} ({verdict.reason})", next_due=verdict.next_due)

    def _send(self, tx: Tx, job: JobSpec, outside: OutsideQueues) -> RoundEvent:
        """Publishes inside the slot's transaction, so the slot is still due if the broker does not confirm."""
        publish_all(self.services.broker, outside.outputs(job, tx.now))
        count = len(job.seeds)
        return RoundEvent(
            "sent", job.id, f"sent {count} {'seed' if count == 1 else 'seeds'} to {outside.queue}"
        )

    def _close(self, listing: SourceContents, errors: dict[str, str], began: float) -> set[str]:
        """Brings the ledger into line with a listing. Returns the sources whose error is news."""
        place = self._key(listing.place)
        scheduled = [entry for entry in listing.entries if entry.job.settings.schedule]
        with self.services.db.write(durable=False) as tx:
            if began <= tx.now and not self.at_once:
                looked_at = [self._key(entry.job.id) for entry in scheduled if entry.source not in errors]
                ledger.mark_checked(tx, looked_at, began)
            # An error in a file that was named once by hand is not stored.
            typed_once = listing.kind == "file" and all(each.place != place for each in ledger.current(tx))
            if listing.partial or (typed_once and errors):
                return set(errors)
            if listing.place not in errors:
                ledger.retire_the_rest(tx, place, {self._key(entry.job.id) for entry in scheduled}, errors)
            stored = {place if source == listing.place else source: error for source, error in errors.items()}
            news = ledger.replace_faults(tx, place, stored)
        return {listing.place if source == place else source for source in news}


def _timing(schedule: Schedule) -> Schedule:
    return replace(schedule, job_name=None, overlap="replace")


def _storable(error: str) -> str:
    return "\n".join(map(printable_line, error.split("\n")))


def _foreseen(job: JobSpec, verdict: SlotDecision) -> RoundEvent:
    if verdict.slot is None:
        return RoundEvent("waiting", job.id, verdict.reason, verdict.next_due, is_news=False)
    if verdict.skip:
        return RoundEvent("skipped", job.id, f"would be {verdict.reason}", verdict.next_due)
    if verdict.waits_for:
        detail = f"would be put off until launch {verdict.waits_for.number} ends ({verdict.reason})"
        return RoundEvent("put_off", job.id, detail, verdict.next_due)
    return RoundEvent("due", job.id, f"would launch ({verdict.reason})", verdict.next_due)


def _note_missed(tx: Tx, known: ScheduleState, verdict: SlotDecision, now: float) -> None:
    """Records missed slots, with one row for the whole run of them."""
    if verdict.slot is not None and verdict.missed:
        more = f"{at_least(verdict.missed)}{verdict.missed - 1:,}"
        what = "missed" if verdict.missed == 1 else f"missed, with {more} more after it"
    elif verdict.slot is None and known.schedule.end is not None and known.schedule.end < now:
        what = "missed, and the schedule has since ended"
    else:
        return
    if known.next_due is not None and known.next_due < (verdict.slot or now):
        why = f"the launcher could not read or launch the job after {shown_time(known.checked_at)}"
        ledger.close_slot(tx, known.job_id, known.next_due, f"{what}: {why}")


def _put_off(tx: Tx, job: JobSpec, verdict: SlotDecision, slot: float, last: Launch) -> RoundEvent:
    if resumed := is_abandoned(last, tx.now):  # or nothing would ever end it
        launches.detach(tx, last.id)
    state = "unfinished, and has been resumed" if resumed else f"still {last.state}"
    is_news = ledger.put_off_slot(tx, job.id, slot, f"launch {last.number} was {state}")
    detail = f"put off until launch {last.number} ends: it is {state} ({verdict.reason})"
    return RoundEvent("put_off", job.id, detail, verdict.next_due, is_news or resumed)


def _loss_of(tx: Tx, last: Launch | None, patience: float) -> str | None:
    """Describes what is lost by replacing the last launch, if anything."""
    if last is None or last.state not in UNFINISHED:
        return None
    why = "It had stalled" if is_stalled(tx, last, patience) else "The schedule has `overlap: replace`"
    return f"launch {last.number} was cancelled unfinished, after {counted(last.items, 'URL')}. {why}"


def _start_afresh(
    tx: Tx, job: JobSpec, prepared: PreparedJob | None, slot: float, patience: float
) -> RoundEvent:
    last, replacing = launches.find_latest(tx, job.id), ""
    if last and last.state in UNFINISHED:
        replacing = (
            f", in place of {'stalled ' if is_stalled(tx, last, patience) else ''}launch {last.number}"
        )
        launches.cancel(tx, last.id)
    schedule, number = job.settings.schedule, launches.next_number(tx, job.id)
    name = launch_name(schedule, job.name, number, slot) if schedule else job.name
    launch, _ = new_launches.start_or_join(tx, job, name, prepared=prepared)
    return RoundEvent("launched", job.id, f"started launch {launch.number}{replacing}")


def _start_or_resume(tx: Tx, job: JobSpec, prepared: PreparedJob, patience: float) -> RoundEvent:
    last = launches.find_latest(tx, job.id)
    if last and is_abandoned(last, tx.now):
        launches.detach(tx, last.id)
        return RoundEvent(
            "resumed", job.id, f"resumed launch {last.number}, with the settings that it began with"
        )
    if last and last.state in UNFINISHED and not is_stalled(tx, last, patience):
        return RoundEvent("skipped", job.id, f"launch {last.number} is still {last.state}")
    return _start_afresh(tx, job, prepared, tx.now, patience)
