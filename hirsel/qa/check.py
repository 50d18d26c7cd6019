"""One check from start to end: replay, and while patching finds something new, fetch and replay again."""

import secrets
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, redirect_stdout, suppress
from functools import partial
from typing import TYPE_CHECKING

from more_itertools import chunked
from msgspec import structs

from hirsel.cli.after_launch import wind_up
from hirsel.cli.crawl_run import watch
from hirsel.processes.team import Team
from hirsel.qa import sample, store
from hirsel.qa.causes import Gap, PageGaps
from hirsel.qa.model import PageResult, Run, State, Tally
from hirsel.qa.patches import queue_gaps, require_patchable, why_held_back
from hirsel.qa.preparation import require_pywb
from hirsel.qa.sample import SampledPage
from hirsel.replay.process import Replay
from hirsel.server.sockets import listen, url_of
from hirsel.shared.base.errors import HirselError, TransientError
from hirsel.shared.base.signals import in_background
from hirsel.shared.base.words import counted
from hirsel.shared.frontier import crawl_log
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.steer.changes import Effect, steer
from hirsel.shared.runtime.db import batches
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.services import Services, open_services
from hirsel.shared.runtime.settings import Settings

if TYPE_CHECKING:
    from hirsel.qa.inspection import Inspector

_BEAT_EVERY = 1.0


def run_check(
    settings: Settings,
    launch_id: int,
    run: Run,
    stop: threading.Event,
    *,
    tell: Callable[[str], None] | None = None,
    is_wanted: Callable[[], bool] = lambda: True,
) -> None:
    """Runs a check, and records how it ended, even on failure. It forks, so call it before starting any thread."""
    tally = Tally(**{name: getattr(run, name) for name in Tally.__struct_fields__})
    state: State = "failed"
    try:
        with ExitStack() as stack:
            team = stack.enter_context(Team(settings, without=["checker"])) if run.options.patch else None
            services = stack.enter_context(open_services(settings))
            stack.enter_context(_heartbeat(services, run, tally, stop, is_wanted))
            replay = stack.enter_context(_replay(services))
            _Check(services, launch_id, run, tally, stop, tell).go(replay, team)
        state = "cancelled" if stop.is_set() else "finished"
    except Exception as error:
        tally.note = error.remark.text if isinstance(error, HirselError) else repr(error)
        raise
    finally:
        with open_services(settings) as services, services.db.write() as tx:
            store.end(tx, run.id, state, tally)
    if tally.rounds:
        with open_services(settings) as services, redirect_stdout(sys.stderr):
            with services.db.read() as tx:
                launch = launches.get(tx, launch_id)
            wind_up(services, launch, stop)
            crawl_log.catch_up(services, launch)


class _Check:
    def __init__(
        self,
        services: Services,
        launch_id: int,
        run: Run,
        tally: Tally,
        stop: threading.Event,
        tell: Callable[[str], None] | None,
    ) -> None:
        self._services, self._launch_id, self._run = services, launch_id, run
        self._tally, self._stop, self._tell = tally, stop, tell
        self._checked: set[int] = set()
        self._failed: set[int] = set()
        self._lacking: dict[int, PageGaps] = {}  # like the two sets above, keyed by the page's url_id
        self._pages_lacking: Counter[str] = Counter()  # pages per gap; a closed gap stays, at 0
        self._to_patch: dict[int, SampledPage] = {}  # those of them that patching is meant for
        self._tried: set[str] = set()

    def go(self, replay: Replay, team: Team | None) -> None:
        from hirsel.qa.inspection import Inspector  # after the fork, so that agents do not carry Playwright

        with closing(Inspector(self._services, self._launch_id, self._run, replay.url)) as inspector:
            self._go_round(inspector, replay, team)

    def _go_round(self, inspector: "Inspector", replay: Replay, team: Team | None) -> None:
        tally, options = self._tally, self._run.options
        with self._services.db.read() as tx:
            pages = sample.choose(tx, launches.get(tx, self._launch_id), options).pages

        def hear(page: SampledPage, result: PageResult, findings: PageGaps) -> None:
            replay.tend()
            self._count(page, result, findings)

        if team:
            self._run_patch(team)  # an earlier patch may have been interrupted
        self._say(f"Replaying {tally.sample}.")
        inspector.inspect(pages, hear, self._stop)
        tally.gaps_before = tally.gaps if team else None
        while team and not self._stop.is_set() and (gaps := self._new_gaps()):
            if tally.rounds == options.rounds:
                tally.note = f"New gaps were still appearing after {counted(tally.rounds, 'round')}."
                return
            tally.rounds += 1
            self._queue(gaps)
            self._run_patch(team)
            with self._services.db.read() as tx:
                pages = sample.load(tx, self._launch_id, list(self._lacking))
            inspector.inspect(pages, hear, self._stop)
        if team and (seed_ids := {page.seed_id for page in self._to_patch.values()}):
            with self._services.db.read() as tx:
                tally.note, tally.held_by_limit = why_held_back(tx, seed_ids)

    def _say(self, text: str) -> None:
        if self._tell:
            self._tell(text)

    def _count(self, page: SampledPage, result: PageResult, findings: PageGaps) -> None:
        self._checked.add(page.url_id)
        (self._failed.add if result.error else self._failed.discard)(page.url_id)
        if earlier := self._lacking.pop(page.url_id, None):
            self._pages_lacking.subtract(earlier.gaps)
        self._to_patch.pop(page.url_id, None)
        if findings.gaps or findings.patchable:
            self._lacking[page.url_id] = findings._replace(missing=[])
            if page.url in (self._run.options.patch_only or [page.url]):
                self._to_patch[page.url_id] = page
        self._pages_lacking.update(findings.gaps)
        tally = self._tally
        tally.pages_checked, tally.pages_failed = len(self._checked), len(self._failed)
        tally.pages_with_gaps = sum(bool(each.gaps) for each in self._lacking.values())
        tally.gaps = sum(map(bool, self._pages_lacking.values()))
        tally.patched = len(self._pages_lacking) - tally.gaps

    def _new_gaps(self) -> list[Gap]:
        found = {
            gap.request.identity: gap for page in self._to_patch for gap in self._lacking[page].patchable
        }
        return [gap for identity, gap in found.items() if identity not in self._tried]

    def _queue(self, gaps: list[Gap]) -> None:
        def change(batch: list[Gap], tx: Tx, launch: Launch) -> Effect:
            if launch.id != self._launch_id:
                require_patchable(tx, launches.get(tx, self._launch_id))
            launches.attend(tx, launch.id)
            return queue_gaps(tx, launch, batch)

        self._tried.update(gap.request.identity for gap in gaps)
        for batch in chunked(gaps, batches.AT_ONCE):
            steered = steer(self._services, self._run.job, partial(change, batch))
            self._say(f"Round {self._tally.rounds}: {steered.detail}")

    def _run_patch(self, team: Team) -> None:
        with self._services.db.read() as tx:
            launch = launches.get(tx, self._launch_id)
        if launch.ended_at is not None:
            return
        try:
            watch(self._services, team, launch, self._stop, quiet=self._tell is None)
        finally:
            if launch.attended_until is not None:
                with suppress(HirselError), self._services.db.write() as tx:
                    launches.pause(tx, launch.id, "interrupted")


@contextmanager
def _replay(services: Services) -> Iterator[Replay]:
    """Starts a private pywb and server on free ports, so that a check does not depend on `hirsel serve`."""
    key, settings = secrets.token_hex(24), services.settings
    with ExitStack() as outer, ExitStack() as stack:
        listener = outer.enter_context(listen("127.0.0.1", 0, ""))
        replay = stack.enter_context(
            Replay(
                require_pywb(settings),
                stack.enter_context(listen("127.0.0.1", 0, "")),
                settings.dir / "replay",
                server_url=url_of(listener),
                key=key,
                framed=False,  # so that the page fills the window, as it did at capture
            )
        )
        # Imported only now, while pywb starts.
        from hirsel.server.archive_app import create_archive_app
        from hirsel.server.auth import Context, ServerKeys
        from hirsel.server.thread import Server

        keyring = ServerKeys(secrets.token_hex(24), replay_key=key)
        outer.callback(Server(create_archive_app(Context(services, keyring)), listener).stop)
        yield replay


def _heartbeat(
    services: Services, run: Run, tally: Tally, stop: threading.Event, is_wanted: Callable[[], bool]
) -> AbstractContextManager[None]:
    def beat(over: threading.Event) -> None:
        while not over.wait(_BEAT_EVERY):
            with suppress(TransientError), services.db.write(durable=False) as tx:
                if not (store.save_progress(tx, run.id, structs.replace(tally)) and is_wanted()):
                    stop.set()

    return in_background(beat)
