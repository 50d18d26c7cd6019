"""The WARCs that one fetcher has open: one for each launch, prefix and kind of virus verdict."""

import secrets
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from hirsel.shared.archive import warcs
from hirsel.shared.base import clock
from hirsel.shared.base.errors import TransientError
from hirsel.shared.base.version import VERSION
from hirsel.shared.capture.fetcher.damage import check_sealed
from hirsel.shared.capture.fetcher.salvage import salvage_own
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.launch.new_launches import file_name_for
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.viruses.verdicts import NOT_SCANNED, VirusVerdict
from hirsel.shared.web.warc.files import VIRAL_ENDING
from hirsel.shared.web.warc.writer import WarcWriter

IDLE_SECONDS = 300.0  # a file that nothing is written to for so long is sealed
MOST_OPEN = 200
ASK_EVERY = 0.4  # seconds between looks for a checkpoint, and at files that are not being written to


class WarcChanged(TransientError):
    """Another program has changed an open WARC. Records that were not yet synced must be written again."""


@dataclass
class OpenWarc:
    id: int
    launch_id: int
    writer: WarcWriter
    synced: int
    used_at: float


class OpenWarcs:
    """Opens, syncs and seals WARCs. Only `all` may be called from other threads."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._open: dict[tuple[int, str, str | None, bool], OpenWarc] = {}
        self._full: list[OpenWarc] = []
        self._spoiled: list[int] = []  # ids of changed WARCs that await salvage
        self._lock = threading.Lock()
        self._mark = secrets.token_hex(4)
        self._serial = 0
        self._ask_at = 0.0

    def all(self) -> list[OpenWarc]:
        with self._lock:
            return [*self._open.values(), *self._full]

    def warc_for(self, launch: Launch, prefix: str | None, verdict: VirusVerdict = NOT_SCANNED) -> OpenWarc:
        """The WARC to write to. Virus verdicts are never mixed, so a file's verdict holds for all its records."""
        key = launch.id, file_name_for(prefix or launch.job_id), verdict.scanner, verdict.virus is not None
        if warc := self._open.get(key):
            self._insist_intact([warc])
        if warc and warc.writer.size >= self._services.settings.warc_size:
            with self._lock:
                self._full.append(self._open.pop(key))
            warc = None
        if warc is None:
            warc = self._start(launch, key[1], verdict)
            with self._lock:
                self._open[key] = warc
        warc.used_at = time.monotonic()
        return warc

    def sync(self) -> None:
        written = [warc for warc in self.all() if warc.writer.size > warc.synced]
        for warc in written:
            warc.writer.sync()
        self._insist_intact(written)
        for warc in written:
            warc.synced = warc.writer.size

    def rewind(self) -> None:
        """Drops whatever has not been synced."""
        for warc in self.all():
            warc.writer.rewind(warc.synced)

    def seal(self, launch_ids: set[int] | None = None) -> None:
        """Seals the WARCs of these launches (by default, all), and any that are full, idle or in a checkpoint.

        All their records must have been committed.
        """
        taken = set()
        if launch_ids is not None and time.monotonic() >= self._ask_at:
            self._ask_at = time.monotonic() + ASK_EVERY
            self._let_go_of_spoiled(self.all())
            taken = self._checkpointed()
        # Check while the launch still has a WARC open, so that it cannot end with a loss unnoticed.
        if ending := {
            warc.launch_id for warc in self.all() if launch_ids is None or warc.launch_id in launch_ids
        }:
            check_sealed(self._services, ending)
        by_use = sorted(self._open, key=lambda key: self._open[key].used_at, reverse=True)
        idle_since = time.monotonic() - IDLE_SECONDS
        with self._lock:
            for position, key in enumerate(by_use):
                wanted = launch_ids is None or key[0] in launch_ids or self._open[key].id in taken
                if wanted or position >= MOST_OPEN or self._open[key].used_at < idle_since:
                    self._full.append(self._open.pop(key))
        while self._full:
            warc = self._full[-1]
            if not warc.writer.is_intact() or warc.writer.was_touched:
                self._let_go(warc)
                continue
            warc.writer.seal()
            with self._lock:
                self._full.pop()
            # If this fails, the file is no longer ours, and recovery will find it sealed.
            with self._services.db.write() as tx:
                warcs.close(tx, warc.id, warc.writer.size)
        while self._spoiled:
            salvage_own(self._services, self._spoiled[-1])
            self._spoiled.pop()

    def abandon(self) -> None:
        """Leaves what is still open to recovery."""
        for warc in self.all():
            warc.writer.close()

    def _insist_intact(self, files: Iterable[OpenWarc]) -> None:
        if spoiled := self._let_go_of_spoiled(files):
            raise WarcChanged(f"Something else keeps changing the WARCs in {spoiled[0].writer.path.parent}.")

    def _let_go_of_spoiled(self, files: Iterable[OpenWarc]) -> list[OpenWarc]:
        spoiled = [warc for warc in files if not warc.writer.is_intact()]
        for warc in spoiled:
            self._let_go(warc)
        return spoiled

    def _let_go(self, warc: OpenWarc) -> None:
        with suppress(TransientError):  # else salvage cuts it back
            warc.writer.rewind(warc.synced)
        warc.writer.close()
        with self._lock:
            self._open = {key: each for key, each in self._open.items() if each is not warc}
            self._full = [each for each in self._full if each is not warc]
        self._spoiled.append(warc.id)

    def _checkpointed(self) -> set[int]:
        if not self._open:
            return set()
        with self._services.db.read() as tx:
            sql = "SELECT warc_id FROM package_files WHERE warc_id IS NOT NULL AND warc_id IN :ids"
            return set(tx.column(sql, ids=[warc.id for warc in self._open.values()]))

    def _start(self, launch: Launch, prefix: str, verdict: VirusVerdict) -> OpenWarc:
        settings = self._services.settings
        self._serial += 1
        ending = VIRAL_ENDING if verdict.virus else ".warc.gz"
        name = f"{prefix}-{clock.moment():%Y%m%d%H%M%S}-{self._serial:05}-{self._mark}{ending}"
        # The row comes first, so that no file is ever unknown to recovery.
        with self._services.db.write() as tx:
            warc_id = warcs.register(tx, settings, launch.id, launch.folder, name, verdict)
        info = {
            "software": f"Hirsel/{VERSION}",
            "conformsTo": "https://iipc.github.io/warc-specifications/specifications/warc-format/warc-1.1/",
            "hostname": settings.node,
            "isPartOf": launch.job_id,
            "description": f"{launch.name}, launch {launch.number}",
            "http-header-user-agent": settings.user_agent,
        } | ({"operator": settings.contact} if settings.contact else {})
        if verdict.scanner:
            info |= {"virus-scanner": verdict.scanner, "virus-scan": "infected" if verdict.virus else "clean"}
        writer = WarcWriter(settings.dir / launch.folder, name, info)
        return OpenWarc(warc_id, launch.id, writer, writer.size, time.monotonic())
