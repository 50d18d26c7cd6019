"""`hirsel import`: make a launch from WARC, ARC and WACZ files."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hirsel.cli.commands.common import Dir, Json, installation, say, say_json
from hirsel.shared.base.errors import HirselError, InputError
from hirsel.shared.base.terminal import printable_line

if TYPE_CHECKING:
    from hirsel.shared.curation.imports.model import ImportProgress, ImportResult
    from hirsel.shared.runtime.services import Services

_FILES_LISTED = 10


def import_files(
    job: Annotated[str, typer.Option(metavar="ID", help="The job that takes them. It is made if it is new.")],
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="FILE...", help="WARC, ARC or WACZ files, or folders of them.", show_default=False
        ),
    ] = None,
    with_login: Annotated[
        bool, typer.Option("--with-login", help="They were captured with a login, so must never be public.")
    ] = False,
    as_json: Json = False,
    folder: Dir = None,
) -> None:
    """Take in WARC, ARC and WACZ files as a launch of a job. The files are copied, and never changed."""
    from hirsel.cli.progress import Display
    from hirsel.shared.base.words import counted
    from hirsel.shared.curation.imports import importer
    from hirsel.shared.curation.reports.imports import fault_lines

    job_id, sources, display = importer.job_id_in(job), importer.sources_at(paths or []), Display()
    with installation(folder, create=bool(sources)) as services:
        try:
            with nullcontext() if as_json else display:
                result = importer.import_files(
                    services,
                    job_id,
                    sources,
                    with_login=with_login,
                    on_progress=lambda progress: None if as_json else display.say(_in_words(progress)),
                )
        except KeyboardInterrupt:
            raise HirselError("Stopped. Run the same command to carry on.") from None
        if as_json:
            say_json(result)
        else:
            _say_result(services, result)
    for line in (line for file in result.files for line in fault_lines(file)):
        print(printable_line(line), file=sys.stderr)
    if not any(file.is_archive for file in result.files):
        raise InputError(result.in_words())
    if faulty := sum(file.fault_count > 0 for file in result.files):
        raise HirselError(
            f"Faults were found in {counted(faulty, 'file')}. The job has all the sound records."
            " If there is a better copy, import that too."
        )


def _in_words(progress: "ImportProgress") -> str:
    from hirsel.shared.base.words import counted, in_bytes

    if progress.stage == "adding":
        return f"Added {progress.done:,} of {counted(progress.total, 'capture')}"
    return f"Read {in_bytes(progress.done)} of {in_bytes(progress.total)}, {counted(progress.captures, 'capture')}"


def _say_result(services: "Services", result: "ImportResult") -> None:
    import shlex

    from hirsel.shared.base.words import counted
    from hirsel.shared.curation.reports.full_report import numbered_launch
    from hirsel.shared.curation.reports.imports import file_line
    from hirsel.shared.curation.reports.launch_report import report_on
    from hirsel.shared.curation.reports.text import summary

    archives = [file for file in result.files if file.is_archive]
    for file in archives[:_FILES_LISTED]:
        say(printable_line(file_line(file)))
    if len(archives) > _FILES_LISTED:
        say(f"and {counted(len(archives) - _FILES_LISTED, 'more file')}")
    if result.launch is None:
        if archives:
            say(result.in_words())
        return
    with services.db.read() as tx:
        launch = numbered_launch(tx, result.job, result.launch)
        say(summary(report_on(tx, services.settings, launch)))
    for line in result.consequences():
        say(printable_line(line))
    if result.revisits_resolved:
        say(
            f"These files had the originals of {counted(result.revisits_resolved, 'revisit')} imported earlier."
        )
    if not result.is_latest:
        say(
            "It is not the job's latest launch. To see this one, run:"
            f" hirsel report {shlex.quote(result.job)} --launch {launch.number}"
        )
