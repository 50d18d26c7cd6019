"""Checks and their results, kept in the database so that any node can show them."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import msgspec

from hirsel.qa.model import Options, PageResult, Run, State, Tally
from hirsel.shared.archive.access_rules import load_rules
from hirsel.shared.base.errors import Conflict
from hirsel.shared.frontier.seeds import to_json
from hirsel.shared.frontier.urls import wide_hash
from hirsel.shared.runtime.db import batches
from hirsel.shared.runtime.db.database import Database, Tx
from hirsel.shared.runtime.services import Services

RUNS_KEPT = 5  # for each launch
SILENT_FOR = 60.0  # seconds after which a running check is taken to have been killed

_RUNS = "SELECT r.*, l.job_id, l.number FROM qa_runs r JOIN launches l ON l.id = r.launch_id"
_PAGES_AT_ONCE = 500


class AlreadyRunning(Conflict):
    pass


def drop_oldest(db: Database, launch_id: int) -> None:
    old = [run.id for run in db.query(runs_of, launch_id)[RUNS_KEPT:] if run.state != "running"]
    if old:
        batches.delete_all(db, "qa_pages", "id", "run_id IN :ids", ids=old)
        db.apply(Tx.run, "DELETE FROM qa_runs WHERE id IN :ids", ids=old)


def begin(tx: Tx, launch_id: int, options: Options, tally: Tally) -> Run:
    row = {"launch_id": launch_id, "state": "running", "options": to_json(options), "tally": to_json(tally)}
    [run_id] = tx.insert("qa_runs", [row | {"started_at": tx.now, "seen_at": tx.now}])
    return _run(tx, tx.one(f"{_RUNS} WHERE r.id = :id", id=run_id))


def save_progress(tx: Tx, run_id: int, tally: Tally) -> bool:
    """Saves a check's progress. Returns False if it has been cancelled, or its job deleted."""
    sql = "UPDATE qa_runs SET tally = :tally, seen_at = :now WHERE id = :id AND state = 'running'"
    return bool(tx.run(sql, id=run_id, tally=to_json(tally), now=tx.now))


def end(tx: Tx, run_id: int, state: State, tally: Tally) -> None:
    save_progress(tx, run_id, tally)
    _close(tx, run_id, state)


def cancel(tx: Tx, run_id: int) -> bool:
    return _close(tx, run_id, "cancelled")


def _close(tx: Tx, run_id: int, state: State) -> bool:
    sql = "UPDATE qa_runs SET state = :state, ended_at = :now WHERE id = :id AND state = 'running'"
    return bool(tx.run(sql, id=run_id, state=state, now=tx.now))


def runs_of(tx: Tx, launch_id: int) -> list[Run]:
    """A launch's checks, newest first."""
    rows = tx.all(f"{_RUNS} WHERE r.launch_id = :id ORDER BY r.id DESC", id=launch_id)
    return [_run(tx, row) for row in rows]


def get(tx: Tx, run_id: int) -> Run | None:
    row = tx.one(f"{_RUNS} WHERE r.id = :id", id=run_id)
    return _run(tx, row) if row else None


def count_running(tx: Tx) -> int:
    sql = "SELECT count(*) FROM qa_runs WHERE state = 'running' AND seen_at >= :since"
    return int(tx.value(sql, since=tx.now - SILENT_FOR))


def _run(tx: Tx, row: Any) -> Run:
    run = Run(
        **msgspec.json.decode(row.tally),
        id=row.id,
        job=row.job_id,
        launch=row.number,
        state=row.state,
        started=datetime.fromtimestamp(row.started_at, UTC),
        ended=datetime.fromtimestamp(row.ended_at, UTC) if row.ended_at else None,
        options=msgspec.json.decode(row.options, type=Options),
    )
    if run.state == "running" and row.seen_at < tx.now - SILENT_FOR:
        run.state, run.ended = "failed", datetime.fromtimestamp(row.seen_at, UTC)
        run.note = "Its process ended before it had finished."
    return run


def save_page(tx: Tx, run_id: int, result: PageResult, picture: bytes) -> None:
    """Saves a page's result. A page that is checked again keeps its id."""
    if launch_id := tx.value("SELECT launch_id FROM qa_runs WHERE id = :id", id=run_id):
        tx.run(
            """INSERT INTO qa_pages (launch_id, run_id, url_key, result, screenshot)
               VALUES (:launch, :run, :key, :result, :picture) ON CONFLICT (run_id, url_key)
               DO UPDATE SET result = excluded.result, screenshot = excluded.screenshot""",
            launch=launch_id,
            run=run_id,
            key=wide_hash(result.url),
            result=to_json(result),
            picture=picture,
        )


def pages_of(tx: Tx, run_id: int, after: int = 0, limit: int = 100) -> list[PageResult]:
    sql = "SELECT id, result FROM qa_pages WHERE run_id = :run AND id > :after ORDER BY id LIMIT :most"
    return _results(tx, tx.all(sql, run=run_id, after=after, most=limit))


def all_pages(tx: Tx, run_id: int) -> Iterator[PageResult]:
    after = 0
    while some := pages_of(tx, run_id, after, _PAGES_AT_ONCE):
        yield from some
        after = some[-1].id


def page(tx: Tx, page_id: int) -> PageResult | None:
    found = _results(tx, tx.all("SELECT id, result FROM qa_pages WHERE id = :id", id=page_id))
    return found[0] if found else None


def _results(tx: Tx, rows: list[Any]) -> list[PageResult]:
    """Loads page results. A page that has since been withheld gets no screenshots."""
    rules, results = load_rules(tx), []
    for row in rows:
        result = msgspec.json.decode(row.result, type=PageResult)
        result.id = row.id
        if rules.withholds(result.url, result.timestamp):
            result.title, result.has_screenshot, result.has_capture_screenshot = None, False, False
        results.append(result)
    return results


def screenshot(tx: Tx, page_id: int) -> bytes | None:
    """The screenshot of a page's replay, as JPEG."""
    if not ((result := page(tx, page_id)) and result.has_screenshot):
        return None
    return bytes(tx.value("SELECT screenshot FROM qa_pages WHERE id = :id", id=page_id))


def capture_screenshot(services: Services, page_id: int) -> tuple[bytes, str] | None:
    """The screenshot taken at capture that the replay was compared with, and its media type."""
    from hirsel.shared.curation.reports.rendered_pages import read_artefact

    with services.db.read() as tx:
        result = page(tx, page_id)
    if not (result and result.has_capture_screenshot and result.capture_screenshot_id):
        return None
    return read_artefact(services, result.capture_screenshot_id), "image/jpeg"
