"""`hirsel job`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hirsel.cli.commands.common import Dir, JobId, Json, installation, say, say_json, say_table

if TYPE_CHECKING:
    from hirsel.shared.frontier.launch.launches import Launch
    from hirsel.shared.runtime.db.database import Tx

app = typer.Typer(help="List jobs, and control their launches.", no_args_is_help=True)


@app.command("list")
def list_(
    folder: Dir = None,
    tag: Annotated[list[str] | None, typer.Option(help="Only jobs with this tag. May be repeated.")] = None,
    name: Annotated[str | None, typer.Option(help="Only jobs with this in their name or id.")] = None,
    as_json: Json = False,
) -> None:
    """List the jobs, each with its latest launch."""
    from hirsel.shared.base.words import in_bytes
    from hirsel.shared.curation.reports.job_list import newest_jobs

    with installation(folder) as services, services.db.read() as tx:
        jobs = [job for _, job in newest_jobs(tx, tag or [], name)]
    if as_json:
        say_json({"jobs": jobs})
        return
    say_table(
        ("JOB", "LAUNCH", "STATE", "STARTED (UTC)", "URLS", "SIZE", "NAME", "TAGS"),
        [
            (
                job.id,
                job.launch,
                job.state,
                f"{job.started:%Y-%m-%d %H:%M}",
                f"{job.items:,}",
                in_bytes(job.bytes),
                job.name,
                ", ".join(job.tags),
            )
            for job in jobs
        ],
    )


@app.command()
def pause(job: JobId, folder: Dir = None) -> None:
    """Stop a launch and its clocks until it is resumed."""
    from hirsel.shared.frontier.launch import launches

    with _unfinished(job, folder) as (tx, launch):
        launches.pause(tx, launch.id)
    say(f"Launch {launch.number} of {job} is paused.")


@app.command()
def resume(job: JobId, folder: Dir = None) -> None:
    """Let a paused or interrupted launch go on."""
    from hirsel.shared.frontier.launch import launches

    with _unfinished(job, folder) as (tx, launch):
        launches.resume(tx, launch.id)
    say(f"Launch {launch.number} of {job} goes on whenever agents are running.")


@app.command()
def cancel(job: JobId, folder: Dir = None) -> None:
    """End a launch now, keeping what it has captured."""
    from hirsel.shared.frontier.launch.backlog import cancel_job

    with installation(folder) as services:
        launch = cancel_job(services.db, job)
    say(f"Launch {launch.number} of {job} is cancelled. What it captured is kept.")


@app.command()
def delete(
    job: JobId,
    folder: Dir = None,
    warcs: Annotated[
        bool, typer.Option("--warcs", help="Delete its captures too, even if the job is deleted already.")
    ] = False,
) -> None:
    """Forget a job and its launches. Its WARCs are kept, and stay in the index."""
    from hirsel.shared.base.words import counted
    from hirsel.shared.curation.job_deletion import delete_job

    with installation(folder) as services:
        deleted = delete_job(services, job, with_warcs=warcs)
    say(f"Deleted {job}" + (f" and {counted(len(deleted.removed), 'WARC')}." if warcs else "."))
    if deleted.kept:
        say(
            "Out of replay, but kept while other jobs' revisits need them:"
            if warcs
            else "Its WARCs are kept:"
        )
        say("\n".join(f"  {path}" for path in deleted.kept))
    if deleted.stored:
        say("Copies in a store are never deleted" + (":" if warcs else ", and are still replayed:"))
        say("\n".join(f"  {copy}" for copy in deleted.stored))


@app.command()
def prune(job: JobId, folder: Dir = None) -> None:
    """Free the frontiers of a job's ended launches now. Their reports, logs, index and WARCs are kept."""
    import threading

    from hirsel.shared.curation.prune import prune_due
    from hirsel.shared.frontier.launch import launches

    with installation(folder) as services:
        with services.db.read() as tx:
            launches.latest(tx, job)
        numbers = [str(launch.number) for launch in prune_due(services.db, 0, threading.Event(), job)]
    which = f"launch{'es' * (len(numbers) > 1)} {', '.join(numbers)}"
    say(
        f"Pruned the frontier of {which} of {job}."
        if numbers
        else f"{job} has no ended launch left to prune."
    )


@contextmanager
def _unfinished(job: str, folder: Path | None) -> Iterator[tuple["Tx", "Launch"]]:
    from hirsel.shared.frontier.launch import launches

    with installation(folder) as services, services.db.write() as tx:
        yield tx, launches.unfinished(tx, job)
