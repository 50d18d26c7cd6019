"""Options and output that the commands share."""

import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hirsel.shared.base.errors import InputError
from hirsel.shared.base.terminal import printable

if TYPE_CHECKING:
    from hirsel.shared.runtime.services import Services

Dir = Annotated[
    Path | None,
    typer.Option(
        "--dir", help="The data folder. Default: HIRSEL_DIR, else ./hirsel-data.", show_default=False
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
JobId = Annotated[str, typer.Argument(metavar="JOB", help="A job's id, as `hirsel job list` shows it.")]
StoreOption = Annotated[
    str | None,
    typer.Option(
        "--store",
        metavar="PATH_OR_URL",
        help="A folder, webhdfs://user@host:9870/path or s3://bucket/path. Default: HIRSEL_STORE.",
    ),
]

NO_STORE = "Name the store with --store, or set HIRSEL_STORE."


def say(text: str = "") -> None:
    print(printable(text), flush=True)


def warn(text: object) -> None:
    if any(getattr(handler.formatter, "as_json", False) for handler in logging.root.handlers):
        logging.getLogger("hirsel").warning("%s", text)
    else:
        print(printable(f"warning: {text}"), file=sys.stderr)


def say_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [[printable(" ".join(str(cell).split())) for cell in row] for row in (headings, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def say_json(value: object) -> None:
    import msgspec

    sys.stdout.flush()
    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(value), indent=1) + b"\n")


def given(**options: Any) -> dict[str, Any]:
    """The options that the user gave."""
    return {name: value for name, value in options.items() if value is not None}


@contextmanager
def explaining(place: str = "") -> Iterator[None]:
    """Turns a Mistake raised in the block into an InputError. `place` names the option, as in `--delay:`."""
    from hirsel.shared.base.problems import Mistake

    try:
        yield
    except Mistake as mistake:
        raise InputError(f"{place} {mistake.cause}. {mistake.remedy}".lstrip()) from None


def read_url(written: str) -> str:
    from hirsel.shared.jobs.addresses import read_address

    with explaining():
        return read_address(written).url


@contextmanager
def installation(folder: Path | None, *, create: bool = False) -> Iterator["Services"]:
    """Opens the services. Without `create`, a missing data folder is an error, so that none is made by accident."""
    from hirsel.shared.runtime.services import open_services
    from hirsel.shared.runtime.settings import load_settings

    settings = load_settings(folder)
    if not (create or settings.database_url or (settings.dir / "state.sqlite").exists()):
        raise InputError(f"Nothing has been crawled into {settings.dir}. Name the data folder with --dir.")
    with open_services(settings) as services:
        yield services
