"""`hirsel report`."""

import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from hirsel.cli.commands.common import Dir, Json, installation, say, say_json, warn
from hirsel.shared.base.errors import InputError
from hirsel.shared.base.terminal import printable

if TYPE_CHECKING:
    from hirsel.shared.runtime.services import Services


class Table(StrEnum):
    SEEDS = "seeds"
    STATUS = "status"
    TYPE = "type"
    HOST = "host"
    WAITS = "waits"


def report(
    job: Annotated[
        str | None, typer.Argument(metavar="[JOB]", help="A job's id.", show_default=False)
    ] = None,
    folder: Dir = None,
    launch: Annotated[int | None, typer.Option(help="A launch's number. Default: the latest.")] = None,
    since: Annotated[str | None, typer.Option(help="All jobs' launches in this time, such as 24h.")] = None,
    tags: Annotated[
        list[str] | None, typer.Option("--tag", help="With --since: only jobs with this tag.")
    ] = None,
    seeds: Annotated[
        str | None, typer.Option(help="Print a seed list of those with these outcomes, such as limit,failed.")
    ] = None,
    as_json: Json = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    table: Annotated[Table | None, typer.Option(help="Which table to print as CSV. Default: seeds.")] = None,
) -> None:
    """Say how a launch went, seed by seed. With --since, how all jobs have done lately."""
    if as_json and (as_csv or table):
        raise InputError("Give --json or --csv, not both.")
    if since is not None:
        if job or seeds or table or launch is not None:
            raise InputError("--since covers all jobs, so it takes no JOB, --launch, --seeds or --table.")
        seconds = _seconds(since)
        with installation(folder) as services:
            _say_overview(services, seconds, tags or [], as_json, as_csv)
        return
    if job is None or tags:
        raise InputError("Name one job, or give --since 24h for all jobs, which --tag can narrow.")
    with installation(folder) as services:
        if seeds is None:
            _say_report(services, job, launch, as_json, table or (Table.SEEDS if as_csv else None))
        else:
            _say_seed_list(services, job, launch, seeds, as_json)


def _seconds(since: str) -> float:
    from hirsel.shared.base import quantities
    from hirsel.shared.base.problems import Mistake

    try:
        return quantities.seconds(since)
    except Mistake:
        raise InputError(f"--since {since!r} is not a length of time. Write it like 24h or 7 days.") from None


def _say_data(text: str) -> None:
    """Prints in UTF-8 whatever the locale, since the output is meant for a file."""
    sys.stdout.buffer.write(printable(text).encode(errors="replace"))
    sys.stdout.buffer.flush()


def _say_report(
    services: "Services", job: str, number: int | None, as_json: bool, table: Table | None
) -> None:
    from hirsel.shared.curation.reports.full_report import full_report, numbered_launch
    from hirsel.shared.curation.reports.full_text import report_lines
    from hirsel.shared.curation.reports.tables import as_csv, report_rows

    with services.db.read() as tx:
        made = full_report(tx, services.settings, numbered_launch(tx, job, number))
    if as_json:
        say_json(made)
    elif table:
        _say_data(as_csv(report_rows(made, table.value)))
    else:
        say("\n".join(report_lines(made)))


def _say_overview(services: "Services", seconds: float, tags: list[str], as_json: bool, as_csv: bool) -> None:
    from hirsel.shared.curation.reports import tables
    from hirsel.shared.curation.reports.full_text import overview_lines
    from hirsel.shared.curation.reports.overview import overview

    with services.db.read() as tx:
        made = overview(tx, services.settings, max(0.0, tx.now - seconds), tags)
    if as_json:
        say_json(made)
    elif as_csv:
        _say_data(tables.as_csv(tables.overview_rows(made)))
    else:
        say("\n".join(overview_lines(made)))


def _say_seed_list(services: "Services", job: str, number: int | None, outcomes: str, as_json: bool) -> None:
    from hirsel.shared.curation.reports.damage import flag_damage
    from hirsel.shared.curation.reports.full_report import numbered_launch
    from hirsel.shared.curation.reports.seed_reports import seed_reports
    from hirsel.shared.curation.reports.tables import seed_list, seeds_as_data
    from hirsel.shared.rules.verdicts import WORST_FIRST

    wanted = {word.strip().lower() for word in outcomes.split(",")}
    if unknown := wanted - set(WORST_FIRST):
        raise InputError(f"{min(unknown)!r} is not an outcome. They are: {', '.join(WORST_FIRST)}.")
    with services.db.read() as tx:
        launch = numbered_launch(tx, job, number)
        judged = seed_reports(tx, launch)
        flag_damage(tx, services.settings, launch, judged)
        chosen = seeds_as_data(tx, launch, [seed for seed in judged if seed.outcome in wanted])
    if not chosen:
        warn("no seed has that outcome.")
    if as_json:
        say_json({"seeds": chosen})
        return
    if any({"accepts", "blocks"} & seed["scope"].keys() for seed in chosen):
        warn("a seed list cannot hold these seeds' accepts and blocks. With --json they are kept.")
    _say_data(seed_list(chosen))
