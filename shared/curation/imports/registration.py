"""Makes the launch from a journal, in small transactions. Every step may run twice."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime

from more_itertools import chunked

from hirsel.shared.archive import warcs
from hirsel.shared.archive.cdx.store import stored_key
from hirsel.shared.archive.withdrawn import IS_HELD
from hirsel.shared.base.errors import Conflict, HirselError
from hirsel.shared.curation.collections import publication
from hirsel.shared.curation.imports import provenance
from hirsel.shared.curation.imports.journal import HOPS, Journal, read_entry
from hirsel.shared.curation.imports.model import ImportedFile, ImportProgress, ImportResult, OnProgress
from hirsel.shared.curation.imports.routes import site_of, trace
from hirsel.shared.curation.takedowns.new_captures import screen_launch
from hirsel.shared.frontier import crawl_log, login_sites
from hirsel.shared.frontier.imported import capture_rows, import_launches, url_rows
from hirsel.shared.frontier.imported.capture_rows import AT_ONCE, Place
from hirsel.shared.frontier.imported.url_rows import ReachedUrl
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.launches import IMPORTING, Launch
from hirsel.shared.frontier.steer.restarts import all_seeds
from hirsel.shared.rules.order import last_hop
from hirsel.shared.rules.scope import extended
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.urls import cdx_key
from hirsel.shared.web.warc.files import sync_folder


def register(services: Services, job_id: str, journal: Journal, on_progress: OnProgress) -> ImportResult:
    files = journal.files()
    hidden = _hide_holders(services, job_id, journal) if journal.fact("with_login") else []
    with services.db.read() as tx:
        launch = import_launches.made_by(tx, job_id, journal.token)
        if not (launch or any(each.captures for each in files) or provenance.mended_by(tx, job_id, files)):
            return ImportResult(job=job_id, launch=None, files=files, now_hidden=hidden)
    trace(journal)
    launch = launch or _begin(services, job_id, journal, files)
    resolved = 0
    if launch.state == IMPORTING:
        try:
            resolved = _Registration(services, journal, launch).run(files, on_progress)
        except BaseException:
            with suppress(HirselError), services.db.write() as tx:
                import_launches.hold(tx, launch.id, 0.0)
            raise
    crawl_log.catch_up(services, launch)
    with services.db.read() as tx:
        waiting = tx.value("SELECT count(*) FROM waiting_revisits WHERE launch_id = :id", id=launch.id)
        is_latest = launches.latest(tx, job_id).id == launch.id
        others = [each for each in _holders(tx, job_id, journal) if each.id != launch.id]
        waits_in = publication.awaited_by(tx, job_id)
    return ImportResult(
        job=job_id,
        launch=launch.number,
        files=files,
        revisits_waiting=waiting,
        revisits_resolved=resolved,
        is_latest=is_latest,
        rest_in=[each.number for each in others],
        now_hidden=hidden,
        waits_in=waits_in,
    )


def _holders(tx: Tx, job_id: str, journal: Journal) -> list[Launch]:
    found = launches.load(tx, journal.holders()).values()
    return sorted((each for each in found if each.job_id == job_id), key=lambda each: each.number)


def _hide_holders(services: Services, job_id: str, journal: Journal) -> list[int]:
    """The files were imported before, with no word of their login. Returns the numbers of the launches."""
    with services.db.write() as tx:
        holders = _holders(tx, job_id, journal)
        return [each.number for each in holders if import_launches.mark_with_login(tx, each.id)]


def _begin(services: Services, job_id: str, journal: Journal, files: Sequence[ImportedFile]) -> Launch:
    started, sites = _time(journal, "min"), journal.login_sites()
    journal.note("began", True)
    with services.db.write() as tx:
        if provenance.last_file(tx, job_id) != journal.fact("last_file"):
            raise Conflict(
                f"Other files were imported into {job_id} while these were read. Import these again."
            )
        if mended := provenance.mended_by(tx, job_id, files):
            launch = import_launches.begin_again(tx, mended, journal.token, started)
        else:
            launch = import_launches.begin(tx, job_id, journal.token, started)
        provenance.add(tx, launch.id, files)
        login_sites.note(tx, launch.id, sites)
        sizes = {warc.name: warc.size for file in files for warc in file.warcs}
        import_launches.add_warcs(tx, services.settings, launch, sizes, needs_mask=bool(sites))
    return launch


def _time(journal: Journal, which: str) -> float:
    """The time of the first or last new capture. If there is none, that of those that were read."""
    sql = f"SELECT COALESCE((SELECT {which}(date) FROM entries WHERE is_new), {which}(date)) FROM entries"
    return datetime.fromisoformat(journal.value(sql)).timestamp()


class _Registration:
    def __init__(self, services: Services, journal: Journal, launch: Launch) -> None:
        self._services, self._journal, self._launch = services, journal, launch
        self._to_index = bool(services.settings.cdx_url)

    def run(self, files: Sequence[ImportedFile], on_progress: OnProgress) -> int:
        """Returns how many revisits of other launches got their originals."""
        self._move_warcs(files)
        self._add_captures(on_progress)
        resolved = self._retry_waiting()
        for launch_id in (self._launch.id, *resolved):
            screen_launch(self._services, launch_id, self._keep_hold)
        self._note_what_is_absent()
        with self._services.db.read() as tx:
            last = tx.value("SELECT max(logged_at) FROM captures WHERE launch_id = :id", id=self._launch.id)
        with self._turn(durable=True) as tx:
            for launch_id in launches.load(tx, resolved):
                capture_rows.note_late_originals(tx, launch_id, resolved[launch_id])
            import_launches.finish(tx, self._launch.id, max(last or 0.0, _time(self._journal, "max")))
        return resolved.total()

    @contextmanager
    def _turn(self, *, durable: bool = False) -> Iterator[Tx]:
        with self._services.db.write(durable=durable) as tx:
            import_launches.hold(tx, self._launch.id)
            yield tx

    def _keep_hold(self) -> None:
        self._services.db.apply(import_launches.hold, self._launch.id)

    def _move_warcs(self, files: Sequence[ImportedFile]) -> None:
        folder = self._services.settings.dir / self._launch.folder
        folder.mkdir(parents=True, exist_ok=True)
        for warc in (warc for file in files for warc in file.warcs):
            if not (folder / warc.name).exists():
                self._journal.copy_of(warc.name).rename(folder / warc.name)
        sync_folder(folder)

    def _add_captures(self, on_progress: OnProgress) -> None:
        journal, launch_id = self._journal, self._launch.id
        with self._services.db.read() as tx:
            warc_ids = {row.name: row.id for row in warcs.of_launch(tx, launch_id)}
        total, done = journal.value("SELECT count(*) FROM placed"), 0
        placed = journal.sql.execute("SELECT id, seed, path, via, title FROM placed ORDER BY date, turn, id")
        for rows in chunked(placed, AT_ONCE):
            on_progress(ImportProgress("adding", done, total, total))
            batch = []
            for entry_id, _, path, via, title in rows:
                capture = read_entry(
                    journal.value("SELECT entry FROM entries WHERE id = ?", entry_id)
                ).capture
                capture.record.warc_id = warc_ids[capture.line.filename]
                capture.path, capture.via, capture.title = path, via, capture.title or title
                batch.append(capture)
            with self._turn() as tx:
                seed_ids = import_launches.seed_ids(
                    tx, launch_id, list(dict.fromkeys(row[1] for row in rows))
                )
                for row, capture in zip(rows, batch, strict=True):
                    capture.seed_id = seed_ids[row[1]]
                capture_rows.add(tx, launch_id, batch, to_index=self._to_index)
            done += len(rows)

    def _retry_waiting(self) -> Counter[int]:
        """Goes round again while that helps, since a revisit may name another revisit."""
        resolved: Counter[int] = Counter()
        before = -1
        while resolved.total() > before:
            before = resolved.total()
            place: Place | None = (0, 0)
            while place:
                with self._turn() as tx:
                    place, found = capture_rows.retry_waiting(tx, place, to_index=self._to_index)
                resolved += found
        del resolved[self._launch.id]
        return resolved

    def _note_what_is_absent(self) -> None:
        """Notes the pages' embeds, and counts the pages of their own sites, that replay will not find."""
        links = self._journal.sql.execute(
            """SELECT l.url, l.strength, r.seed, r.path, r.url FROM links l JOIN routes r ON r.key = l.source
               WHERE l.key NOT IN (SELECT key FROM routes) AND r.seed IN (SELECT seed FROM placed)"""
        )
        absent = (
            (url, seed, path, via)
            for url, strength, seed, parent_path, via in links
            if last_hop(path := extended(parent_path, HOPS[strength])) == "E"
            or (last_hop(path) == "L" and site_of(url) == site_of(via))
        )
        pages: Counter[int] = Counter()
        for batch in chunked(absent, AT_ONCE):
            keys = [stored_key(cdx_key(url)) for url, *_ in batch]
            with self._turn() as tx:
                held = set(
                    tx.column(f"SELECT DISTINCT key FROM cdx WHERE key IN :keys AND {IS_HELD}", keys=keys)
                )
                seed_ids = import_launches.seed_ids(tx, self._launch.id, list({row[1] for row in batch}))
                lacking = [
                    ReachedUrl(url, seed_ids[seed], path, via)
                    for (url, seed, path, via), key in zip(batch, keys, strict=True)
                    if key not in held
                ]
                url_rows.add_absent(
                    tx, self._launch.id, [each for each in lacking if last_hop(each.path) == "E"]
                )
            pages.update(each.seed_id for each in lacking if last_hop(each.path) == "L")
        for ids in chunked(self._services.db.query(all_seeds, self._launch.id), AT_ONCE):
            with self._turn() as tx:
                url_rows.forget_absent_pages(tx, ids)
        for counts in chunked(pages.items(), AT_ONCE):
            with self._turn() as tx:
                url_rows.count_absent_pages(tx, dict(counts))
