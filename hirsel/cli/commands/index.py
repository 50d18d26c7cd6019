"""`hirsel index`: add WARC files to the index, or rebuild it."""

import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hirsel.cli.commands.common import Dir, installation, say, warn
from hirsel.shared.base.errors import HirselError, InputError
from hirsel.shared.base.terminal import printable

if TYPE_CHECKING:
    from hirsel.shared.archive.cdx.files import FileResult


def index(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="WARC", help="WARC files, or folders of them.", show_default=False),
    ] = None,
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Read again all WARCs that are known or in the data folder.")
    ] = False,
    only_print: Annotated[
        bool, typer.Option("--print", help="Print the files' sorted CDXJ, and leave the index alone.")
    ] = False,
    folder: Dir = None,
) -> None:
    """Add any tool's WARC files to the index, or rebuild it. The files stay where they are."""
    from hirsel.shared.archive.cdx import files
    from hirsel.shared.base.named_files import files_at
    from hirsel.shared.runtime.settings import load_settings

    if only_print and (rebuild or not paths):
        raise InputError("--print takes WARC files, and no --rebuild. For a job, use `hirsel export`.")
    if not (paths or rebuild):
        raise InputError("Name the WARC files or folders to add, or give --rebuild.")
    found = files_at(paths or [], files.SUFFIXES, "WARC")
    if only_print:
        _judge(_printing(found))
        return
    # The database may have been lost, so create it, but not in a folder that does not exist.
    with installation(folder, create=bool(found) or load_settings(folder).dir.is_dir()) as services:
        if rebuild:
            if files.was_forgotten(services):
                warn("the database is new. Add any access rules again before serving: no WARC holds them.")
            for node in files.nodes_out_of_reach(services):
                warn(f"the WARCs on {node} keep their lines. Run `hirsel index --rebuild` there too.")
        added = (files.add_file(services, path) for path in found)
        _judge(_counting(chain(added, files.rebuild(services)) if rebuild else added))


def _printing(paths: list[Path]) -> Iterator["FileResult"]:
    from hirsel.shared.archive.cdx.cdxj import SortedLines, cdxj
    from hirsel.shared.archive.cdx.files import FileResult, read_file

    with SortedLines() as lines:
        for path in paths:
            outcome = FileResult(path)
            for line in read_file(path, outcome):
                lines.add(cdxj(line))
            yield outcome
        sys.stdout.buffer.writelines(lines)
        sys.stdout.flush()


def _counting(outcomes: Iterable["FileResult"]) -> Iterator["FileResult"]:
    from hirsel.shared.base.words import counted

    lines = read = 0
    for outcome in outcomes:
        lines += outcome.lines
        read += outcome.problem is None and not outcome.viral
        yield outcome
    say(f"Indexed {counted(lines, 'capture')} in {counted(read, 'file')}.")


def _judge(outcomes: Iterable["FileResult"]) -> None:
    """Reports each file's faults, and raises only at the end, so that one bad file does not stop the others."""
    faulty = 0
    for outcome in outcomes:
        if outcome.viral:
            warn(printable(f"{outcome.path} holds infected captures, so it is left out."))
        complaints = list(_complaints(outcome))
        faulty += bool(complaints)
        for complaint in complaints:
            print(printable(complaint), file=sys.stderr)
    if faulty:
        raise HirselError(f"{faulty:,} file{' has' if faulty == 1 else 's have'} faults.")


def _complaints(outcome: "FileResult") -> Iterator[str]:
    for fault in outcome.faults:
        yield f"{outcome.path} at offset {fault.offset}: {fault.cause}. {fault.remedy}."
    if more := outcome.fault_count - len(outcome.faults):
        yield f"{outcome.path} has {more:,} more faults."
    if outcome.problem:
        yield f"{outcome.path} {outcome.problem}"
