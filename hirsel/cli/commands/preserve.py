"""`hirsel preserve` and `hirsel merge-cdx`."""

from pathlib import Path
from typing import Annotated

import typer

from hirsel.cli.commands.common import NO_STORE, Dir, Json, StoreOption, installation, say, say_json
from hirsel.shared.base.errors import HirselError, InputError


def preserve(
    job: Annotated[str | None, typer.Argument(metavar="JOB", help="A job's id.", show_default=False)] = None,
    store: StoreOption = None,
    status: Annotated[bool, typer.Option("--status", help="Only show each package's stage.")] = False,
    delete_local: Annotated[
        bool, typer.Option("--delete-local", help="Delete local WARCs once their stored copies match.")
    ] = False,
    heritrix: Annotated[
        Path | None,
        typer.Option(
            exists=True, file_okay=False, help="A Heritrix job's folder or checkpoint, in place of JOB."
        ),
    ] = None,
    detach: Annotated[
        bool, typer.Option("--detach", help="Checkpoint, and leave the rest to agents.")
    ] = False,
    accept_losses: Annotated[
        bool, typer.Option("--accept-losses", help="Go on though a WARC is lost, or the store is now empty.")
    ] = False,
    quick: Annotated[
        bool, typer.Option("--quick", help="Check what was stored before by its size, and do not read it.")
    ] = False,
    wait: Annotated[float, typer.Option(min=0, help="Seconds to wait for a fault to pass.")] = 120,
    as_json: Json = False,
    folder: Dir = None,
) -> None:
    """Take a job's WARCs into a store and a repository. It checkpoints first. Run again, it resumes and mends."""
    from hirsel.cli import preserve_run
    from hirsel.shared.frontier import handover

    if status and (delete_local or heritrix or detach or accept_losses or quick):
        raise InputError("--status only looks, so it takes just a job and --json.")
    if not status and (job is None) == (heritrix is None):
        raise InputError("Name one job to preserve, or give --heritrix or --status.")
    with installation(folder, create=heritrix is not None) as services:
        if status:
            found = preserve_run.statuses(services, job)
        else:
            options = preserve_run.PreserveOptions(
                store, delete_local, accept_losses, detach, wait, quiet=as_json, rehash=not quick
            )
            found = preserve_run.preserve(services, heritrix or str(job), options)
        if as_json:
            say_json({"packages": found})
        else:
            preserve_run.show(found)
        if detach:
            handover.confirm_packages(services)
        if not (status or detach):
            preserve_run.require_success(services, found)


def merge_cdx(
    store: StoreOption = None,
    node: Annotated[
        str | None,
        typer.Option(help="Its name in HIRSEL_ACCESS_NODES. Default: this machine's, else `local`."),
    ] = None,
    into: Annotated[
        Path | None,
        typer.Option(file_okay=False, help="The index's folder. Default: `access` in the data folder."),
    ] = None,
    quiet: Annotated[bool, typer.Option("--quiet", help="Print only what goes wrong.")] = False,
    folder: Dir = None,
) -> None:
    """Merge verified packages' CDX into this access node's index. It needs only the store."""
    from hirsel.shared.base.words import counted
    from hirsel.shared.preservation.access_indexes import INDEX, merge_waiting, node_of
    from hirsel.shared.runtime.settings import load_settings
    from hirsel.shared.runtime.stores import open_store

    settings = load_settings(folder)
    if not (address := store or settings.preservation.store):
        raise InputError(NO_STORE)
    into, node = into or settings.dir / "access", node or node_of(settings)
    merged = merge_waiting(open_store(address, settings), node, into)
    if not quiet:
        say(f"Merged {counted(len(merged.packages), 'package')} for {node} into {into / INDEX}.")
    if merged.problems:
        raise HirselError("\n".join(f"{name}: {problem}" for name, problem in merged.problems.items()))
