"""`hirsel qa`."""

import logging
import signal
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from hirsel.cli.commands.common import Dir, JobId, Json, installation, say, say_json
from hirsel.shared.base.errors import InputError
from hirsel.shared.base.terminal import printable

if TYPE_CHECKING:
    from hirsel.qa.model import Run
    from hirsel.shared.runtime.services import Services

HAS_GAPS = 3


def qa(
    job: JobId,
    patch: Annotated[bool, typer.Option("--patch", help="Fetch the gaps, and check again.")] = False,
    pages: Annotated[int, typer.Option(min=0, help="The size of the sample. 0 is every page.")] = 100,
    every_page: Annotated[bool, typer.Option("--all", help="Replay every page.")] = False,
    urls: Annotated[
        list[str] | None, typer.Option("--url", help="Replay this page, and no sample. Repeatable.")
    ] = None,
    rounds: Annotated[int, typer.Option(min=1, max=20, help="The most rounds of patching.")] = 5,
    timeout: Annotated[float, typer.Option(min=1, max=600, help="Seconds for one page.")] = 60,
    number: Annotated[int | None, typer.Option("--launch", help="Default: the latest.")] = None,
    last: Annotated[bool, typer.Option("--last", help="Show the last check, and replay nothing.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 3 if gaps remain, or a page fails.")] = False,
    as_json: Json = False,
    folder: Dir = None,
) -> None:
    """Replay a job's pages, and list or fetch what they lack."""
    from hirsel.qa import store
    from hirsel.qa.check import run_check
    from hirsel.qa.model import Options
    from hirsel.qa.preparation import prepare
    from hirsel.shared.base.signals import stop_on
    from hirsel.shared.curation.reports.full_report import numbered_launch
    from hirsel.shared.runtime.heartbeats.logs import log_as

    if last and patch:
        raise InputError("--last only shows results, so it cannot go with --patch.")
    size = 0 if every_page else pages
    options = Options(patch=patch, pages=size, urls=tuple(urls or ()), rounds=rounds, timeout=timeout)
    with installation(folder) as services:
        with services.db.read() as tx:
            launch = numbered_launch(tx, job, number)
            earlier = store.runs_of(tx, launch.id)
        if last and not earlier:
            raise InputError(f"Launch {launch.number} of {job} has not been checked. Leave out --last.")
        run = earlier[0] if last else prepare(services, launch.id, options)
    if not last:
        log_as("qa", logging.WARNING, services.settings)
        stop = stop_on(signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        run_check(services.settings, launch.id, run, stop, tell=_tell)
    with installation(folder) as services:
        run = _show(services, run.id, as_json)
    if run.state != "finished" and not last:
        raise typer.Exit(1)
    if strict and (run.gaps or run.pages_failed or run.state != "finished"):
        raise typer.Exit(HAS_GAPS)


def _tell(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def _show(services: "Services", run_id: int, as_json: bool) -> "Run":
    from msgspec import structs

    from hirsel.qa import store
    from hirsel.qa.text import qa_lines

    with services.db.read() as tx:
        run, pages = store.get(tx, run_id), list(store.all_pages(tx, run_id))
    if run is None:
        raise InputError("The job has been deleted.")
    if as_json:
        say_json(structs.asdict(run) | {"pages": pages})
    else:
        say("\n".join(qa_lines(run, pages)))
    return run
