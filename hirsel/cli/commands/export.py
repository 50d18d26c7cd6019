"""`hirsel export`: captures as a WACZ, a CDXJ index or result items."""

import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from hirsel.cli.commands.common import Dir, installation, say, warn
from hirsel.shared.base.errors import InputError

if TYPE_CHECKING:
    from hirsel.shared.curation.exports.export_files import Exported


def export(
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE", help="Ends in .wacz, .cdxj or .jsonl.")
    ],
    job: Annotated[
        str | None,
        typer.Argument(metavar="JOB", help="A job's id. Without one, give --collection, --tag or dates."),
    ] = None,
    launch: Annotated[
        str | None,
        typer.Option(metavar="N", help="A number, latest or all. Default: latest for a job alone, else all."),
    ] = None,
    tags: Annotated[
        list[str] | None, typer.Option("--tag", metavar="TAG", help="Only jobs with this tag. Repeatable.")
    ] = None,
    collection: Annotated[
        str | None, typer.Option("--collection", metavar="TITLE", help="Only what is in this collection.")
    ] = None,
    earliest: Annotated[
        str | None, typer.Option("--from", metavar="DATE", help="In UTC: 2026, 2026-01-31, 20260131120000.")
    ] = None,
    latest: Annotated[
        str | None, typer.Option("--to", metavar="DATE", help="To the end of this year, day or second.")
    ] = None,
    bodies: Annotated[
        Literal["auto", "base64", "none"], typer.Option(help="For .jsonl. auto gives text as text.")
    ] = "auto",
    folder: Dir = None,
) -> None:
    """Write captures as a WACZ, a CDXJ index or result items. Choose a launch, a collection, dates or tags."""
    from hirsel.shared.curation.exports import export_files
    from hirsel.shared.curation.exports.selection import select

    if export_files.format_of(output) != ".jsonl" and bodies != "auto":
        raise InputError("--bodies is only for result items. Leave it out, or export to a .jsonl file.")
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that the draft is removed
    with installation(folder) as services:
        with services.db.read() as tx:
            selection = select(
                tx,
                job,
                launch=launch,
                tags=tags or (),
                collection=collection,
                earliest=earliest,
                latest=latest,
            )
        exported = export_files.export(services, selection, output, bodies)
    for each in selection.launches:
        if each.ended_at is None:
            warn(f"launch {each.number} of {each.job_id} has not ended, so this is what it holds so far.")
    say(_summary(exported, output))


def _summary(exported: "Exported", output: Path) -> str:
    from hirsel.shared.base.words import counted

    text = f"Wrote {counted(exported.captures, 'capture')} to {output} ({counted(exported.size, 'byte')})."
    if exported.originals:
        text += f" It also holds {counted(exported.originals, 'earlier original')} of revisits or still fresh URLs."
    if exported.withheld:
        text += f" Access rules withheld {counted(exported.withheld, 'capture')}."
    if exported.infected:
        text += f" It leaves out {counted(exported.infected, 'infected capture')}."
    return text
