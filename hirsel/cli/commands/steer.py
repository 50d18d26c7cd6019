"""The subcommands of `hirsel job` that steer a launch, and those that show what there is to steer."""

from collections.abc import Callable
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hirsel.cli.commands.block import Place, Reason, Regex, Substring
from hirsel.cli.commands.common import (
    Dir,
    JobId,
    Json,
    explaining,
    installation,
    say,
    say_json,
    say_table,
    warn,
)
from hirsel.cli.commands.crawl import SkipBad
from hirsel.shared.base.errors import InputError

if TYPE_CHECKING:
    from hirsel.shared.frontier.steer.changes import ChangePlan

SeedUrl = Annotated[str | None, typer.Option("--seed", metavar="URL", help="Only this seed.")]


class Kind(StrEnum):
    ADMITTED = "admitted"
    CAPPED = "capped"
    OUTSIDE = "outside"


def add_to(app: typer.Typer) -> None:
    for command in (add, block, unblock, retry, raise_, branches, reopen, changes, hosts):
        app.command(command.__name__.rstrip("_"))(command)


def add(
    job: JobId,
    sources: Annotated[list[str], typer.Argument(metavar="URL... | SEEDLIST", show_default=False)],
    folder: Dir = None,
    skip_bad: SkipBad = False,
) -> None:
    """Add seeds to the latest launch, with the job's settings."""
    from hirsel.shared.frontier import seeds
    from hirsel.shared.frontier.launch import launches
    from hirsel.shared.frontier.steer.new_seeds import add_seeds
    from hirsel.shared.jobs import saved
    from hirsel.shared.jobs.load import load_job

    with installation(folder) as services, saved.policies_in(services.db):
        with services.db.read() as tx:
            defaults = seeds.defaults(tx, launches.latest(tx, job).id)
        loaded = load_job(sources, skip_bad=skip_bad, beneath=defaults)
    for problem in (*loaded.warnings, *(f"skipped {each}" for each in loaded.skipped)):
        warn(problem)
    _steer(job, folder, partial(add_seeds, addition=loaded.job))


def block(
    job: JobId,
    place: Place = None,
    substring: Substring = None,
    regex: Regex = None,
    reason: Reason = "",
    folder: Dir = None,
) -> None:
    """Block URLs in the latest launch, and prune its queue."""
    from hirsel.shared.frontier.steer.new_blocks import block_in_job, rule_from

    rule = rule_from(place, substring, regex)
    with installation(folder) as services:
        say(block_in_job(services.db, job, rule, reason))


def unblock(
    job: JobId, place: Place = None, substring: Substring = None, regex: Regex = None, folder: Dir = None
) -> None:
    """Remove a block from the latest launch, and crawl what it kept out."""
    from hirsel.shared.frontier.steer.new_blocks import rule_from
    from hirsel.shared.frontier.steer.removed_blocks import unblock_in_job

    rule = rule_from(place, substring, regex)
    with installation(folder) as services:
        say(unblock_in_job(services, job, rule))


def retry(
    job: JobId,
    url: Annotated[str | None, typer.Argument(help="Only this URL.", show_default=False)] = None,
    seed: SeedUrl = None,
    folder: Dir = None,
) -> None:
    """Try what failed or was refused again."""
    from hirsel.shared.frontier.steer.retries import retry_failures, retry_url

    if url and seed:
        raise InputError("Give a URL or --seed, and not both.")
    if url:
        _steer(job, folder, partial(retry_url, url=_url(url)))
    else:
        _steer(job, folder, partial(retry_failures, seed_url=seed and _url(seed)))


def raise_(
    job: JobId,
    items: Annotated[str | None, typer.Option(help="The new total of URLs, or none.")] = None,
    size: Annotated[str | None, typer.Option("--bytes", help="The new total, such as 2GB, or none.")] = None,
    time: Annotated[str | None, typer.Option(help="The new total, such as 90min, or none.")] = None,
    seed: SeedUrl = None,
    launch: Annotated[bool, typer.Option("--launch", help="Raise job_limits, and not each seed's.")] = False,
    folder: Dir = None,
) -> None:
    """Raise a budget. A finished launch goes on from where it stopped."""
    from hirsel.shared.base import quantities
    from hirsel.shared.frontier.steer.budgets import raise_job_limits, raise_seed_budgets

    options = {
        "max_items": ("--items", items, quantities.count),
        "max_bytes": ("--bytes", size, quantities.size),
        "max_duration": ("--time", time, quantities.seconds),
    }
    wanted = {name: _total(option, text, read) for name, (option, text, read) in options.items() if text}
    if not wanted or (launch and seed):
        raise InputError("Give any of --items, --bytes and --time, and at most one of --seed and --launch.")
    if launch:
        _steer(job, folder, partial(raise_job_limits, wanted=wanted))
    else:
        _steer(job, folder, partial(raise_seed_budgets, wanted=wanted, seed_url=seed and _url(seed)))


def branches(job: JobId, folder: Dir = None, as_json: Json = False) -> None:
    """List the branches that were closed as traps, or left out as views of what is held."""
    from msgspec.structs import asdict

    from hirsel.shared.frontier import seeds
    from hirsel.shared.frontier.admit.branches import closed_branches
    from hirsel.shared.frontier.launch import launches

    with installation(folder) as services, services.db.read() as tx:
        closed = closed_branches(tx, launches.latest(tx, job).id)
        known = seeds.load(tx, {each.seed_id for each in closed})
    if as_json:
        say_json({"branches": [{"seed": known[each.seed_id].url, **asdict(each)} for each in closed]})
    else:
        say_table(
            ("FAMILY", "LINKS", "REASON", "EXAMPLE"),
            [(each.family, f"{each.links_stopped:,}", each.reason, each.examples[0]) for each in closed],
        )


def reopen(
    job: JobId,
    name: Annotated[str | None, typer.Argument(metavar="[FAMILY | URL]", show_default=False)] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every closed branch.")] = False,
    folder: Dir = None,
) -> None:
    """Follow the links of a closed branch after all. If it is a trap, only a budget will end it."""
    from hirsel.shared.frontier.steer.closed_branches import reopen_branches

    if bool(name) == everything:
        raise InputError("Name a family as `hirsel job branches` shows it, or a URL in it, or give --all.")
    _steer(job, folder, partial(reopen_branches, name=name or None))


def changes(job: JobId, folder: Dir = None, as_json: Json = False) -> None:
    """List what operators have changed in the latest launch."""
    from hirsel.shared.frontier.launch import launches
    from hirsel.shared.frontier.steer.change_log import changes_of

    with installation(folder) as services, services.db.read() as tx:
        made = changes_of(tx, launches.latest(tx, job).id)
    if as_json:
        say_json({"changes": made})
    else:
        say_table(
            ("TIME (UTC)", "CHANGE", "DETAIL", "BY"),
            [(f"{c.at:%Y-%m-%d %H:%M:%S}", c.action, c.detail, c.holder or "") for c in made],
        )


def hosts(
    job: JobId,
    only: Annotated[list[Kind] | None, typer.Option(help="Only hosts of this kind. May be repeated.")] = None,
    folder: Dir = None,
    as_json: Json = False,
) -> None:
    """Print the hosts that the latest launch found, as a seed list."""
    from hirsel.shared.frontier.admit.domains import OUT_OF_SCOPE, hosts_found
    from hirsel.shared.frontier.launch import launches

    kinds = {None: Kind.ADMITTED, OUT_OF_SCOPE: Kind.OUTSIDE}
    with installation(folder) as services, services.db.read() as tx:
        found = hosts_found(tx, launches.latest(tx, job))
    chosen = [host for host in found if not only or kinds.get(host.refused_by, Kind.CAPPED) in only]
    if as_json:
        say_json({"hosts": chosen})
    elif chosen:
        say("\n".join(host.url for host in chosen))


def _steer(job: str, folder: Path | None, plan: "ChangePlan") -> None:
    from hirsel.shared.frontier.steer.changes import steer_by

    with installation(folder) as services:
        launch, detail = steer_by(services, job, plan)
    say(detail)
    if launch.state == "interrupted":
        say(f"To carry on with launch {launch.number}, run the same `hirsel crawl` command as before.")
    elif launch.state == "paused":
        say(f"Launch {launch.number} is paused. To carry on, run: hirsel job resume {job}")
    elif launch.attended_until is None:
        say(f"Launch {launch.number} goes on whenever agents are running; the same `hirsel crawl` runs some.")


def _url(written: str) -> str:
    from hirsel.shared.jobs.addresses import read_address

    with explaining():
        return read_address(written).url


def _total(option: str, written: str, read: Callable[[str], float]) -> float | None:
    from hirsel.shared.frontier.steer.budgets import read_total

    with explaining(f"{option}:"):
        return read_total(written, read)
