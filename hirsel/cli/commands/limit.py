"""`hirsel limit`: rate limits for all jobs. A change applies to running crawls at once."""

from typing import TYPE_CHECKING, Annotated

import typer

from hirsel.cli.commands.common import Dir, Json, explaining, installation, say, say_json, say_table, warn
from hirsel.shared.base.errors import InputError

if TYPE_CHECKING:
    from hirsel.shared.frontier.lease.rate_limits import Limit

app = typer.Typer(help="Set rate limits for hosts and groups.", no_args_is_help=True, rich_markup_mode=None)

Hosts = Annotated[
    list[str] | None, typer.Argument(metavar="[HOST]...", help="Host names, or `default` for every host.")
]
Group = Annotated[str | None, typer.Option(metavar="NAME", help="A group, whose hosts share one limit.")]

_DEFAULT = ("default", "*")


@app.command("set")
def set_limits(
    hosts: Hosts = None,
    delay: Annotated[str | None, typer.Option(help="The rest between requests: 2, 500ms, 1min.")] = None,
    connections: Annotated[int | None, typer.Option(help="How many requests may be open at once.")] = None,
    group: Group = None,
    folder: Dir = None,
) -> None:
    """Set or change a limit. With --group, the hosts join that group."""
    from hirsel.shared.frontier.lease import rate_limits

    tokens, seconds = _tokens(hosts, group), _seconds(delay)
    if seconds is None and connections is None and not (group and tokens):
        raise InputError("There is nothing to set. Give --delay, --connections or both.")
    changed = tokens if group is None else [rate_limits.group_token(group)]
    with installation(folder, create=True) as services, services.db.write() as tx:
        if group is None:
            for token in tokens:
                rate_limits.set_limit(tx, token, seconds, connections)
        else:
            rate_limits.set_group(tx, changed[0], tokens, seconds, connections)
        limits = rate_limits.list_limits(tx)
    for limit in limits:
        if limit.outranked_by and limit.name in tokens:
            warn(f"the limit of {limit.name} is not used while it is in the group.")
    _show([each for each in limits if each.token in changed])


@app.command("list")
def list_limits(as_json: Json = False, folder: Dir = None) -> None:
    """Show the limits."""
    from hirsel.shared.frontier.lease import rate_limits

    with installation(folder) as services, services.db.read() as tx:
        limits = rate_limits.list_limits(tx)
    if as_json:
        say_json({"limits": limits, "leases_per_address": services.settings.leases_per_address})
    elif limits:
        _show(limits)
    else:
        say("No limit is set. Each host gets one connection, and its job's delay.")


@app.command()
def remove(hosts: Hosts = None, group: Group = None, folder: Dir = None) -> None:
    """Remove a limit. With --group, the hosts leave that group; with no hosts, the group goes."""
    from hirsel.shared.frontier.lease import rate_limits

    tokens = _tokens(hosts, group)
    with installation(folder) as services, services.db.write() as tx:
        if group is None:
            for token in tokens:
                rate_limits.remove_limit(tx, token)
        elif tokens:
            rate_limits.leave_group(tx, rate_limits.group_token(group), tokens)
        else:
            rate_limits.remove_limit(tx, rate_limits.group_token(group))
    say("Removed.")


def _tokens(hosts: list[str] | None, group: str | None) -> list[str]:
    from hirsel.shared.frontier.lease.rate_limits import host_token
    from hirsel.shared.frontier.lease.turns import EVERY_HOST

    words = [word for each in hosts or () for word in each.replace(",", " ").split()]
    tokens = [EVERY_HOST if word.lower() in _DEFAULT else host_token(word) for word in words]
    if not tokens and (group is None or hosts):
        raise InputError("Say which limit: name hosts, `default` or a --group.")
    if group is not None and EVERY_HOST in tokens:
        raise InputError("The default cannot be in a group. Name each host.")
    return list(dict.fromkeys(tokens))


def _seconds(written: str | None) -> float | None:
    from hirsel.shared.base.quantities import seconds

    with explaining("--delay:"):
        return None if written is None else seconds(written)


def _show(limits: list["Limit"]) -> None:
    say_table(
        ("KIND", "NAME", "DELAY", "CONNECTIONS", "HOSTS"),
        [
            (
                limit.kind,
                limit.name,
                "-" if limit.delay is None else f"{limit.delay:g} s",
                limit.connections or "-",
                f"(unused: in {limit.outranked_by})" if limit.outranked_by else " ".join(limit.hosts),
            )
            for limit in limits
        ],
    )
