"""`hirsel access`: what is withheld, and which outside Waybacks may read the rest."""

import time
from typing import TYPE_CHECKING, Annotated

import typer

from hirsel.cli.commands.common import Dir, Json, installation, say, say_json, warn

if TYPE_CHECKING:
    from hirsel.shared.archive.access_rules import Rule
    from hirsel.shared.runtime.services import Services

app = typer.Typer(
    help="Withhold captures, and let outside Waybacks in.", no_args_is_help=True, rich_markup_mode=None
)

KeyName = Annotated[str, typer.Argument(metavar="NAME", help="Who holds the key, such as reading-room.")]


@app.command()
def withhold(
    pattern: Annotated[str, typer.Argument(metavar="URL", help="A URL, example.org/path/* or *.example.org")],
    match: Annotated[str | None, typer.Option(help="exact, prefix, host or domain, in place of a *.")] = None,
    earliest: Annotated[str | None, typer.Option("--from", help="Only captures from this date on.")] = None,
    latest: Annotated[str | None, typer.Option("--to", help="Only captures up to this date's end.")] = None,
    until: Annotated[str | None, typer.Option(help="The date on which the rule lapses.")] = None,
    reason: Annotated[str, typer.Option(help="Kept with the rule. Readers never see it.")] = "",
    folder: Dir = None,
) -> None:
    """Keep captures out of replay, /cdx and exports. Dates are UTC: 2026, 2026-01-31 or 20260131235959."""
    from hirsel.shared.archive.access_rules import add_rule, read_rule

    rule = read_rule(pattern, match_type=match, earliest=earliest, latest=latest, until=until, reason=reason)
    with installation(folder) as services:
        with services.db.write() as tx:
            number = add_rule(tx, rule)
        say(f"Rule {number} withholds {_describe(rule)}")
        warn_of_merged_index(services)


def warn_of_merged_index(services: "Services") -> None:
    with services.db.read() as tx:
        merged = tx.value("SELECT 1 FROM packages WHERE access_nodes <> '' LIMIT 1")
    if merged:
        warn("a Wayback that reads a merged index.cdx does not see this rule. Exclude the URL there too.")


@app.command()
def release(
    number: Annotated[int, typer.Argument(metavar="RULE", help="Its number, as `list` shows it.")],
    folder: Dir = None,
) -> None:
    """Remove a rule."""
    from hirsel.shared.archive.access_rules import remove_rule

    with installation(folder) as services, services.db.write() as tx:
        remove_rule(tx, number)
    say(f"Removed rule {number}.")


@app.command("list")
def list_all(
    url: Annotated[str | None, typer.Argument(help="Show only the rules that name this URL.")] = None,
    as_json: Json = False,
    folder: Dir = None,
) -> None:
    """Show the rules, the takedowns, and the names of the read-only keys."""
    from hirsel.server.read_keys import key_names
    from hirsel.shared.archive.access_rules import Rules, list_rules
    from hirsel.shared.base.words import counted
    from hirsel.shared.curation.takedowns import records

    with installation(folder) as services, services.db.read() as tx:
        rules, keys, takedowns = list_rules(tx), key_names(tx), records.listed(tx)
    if url is not None:
        about = set(Rules(rules).about(url))
        rules, keys = [rule for rule in rules if rule in about], []
        takedowns = [each for each in takedowns if any(rule.takedown_id == each.id for rule in rules)]
    else:
        rules = [rule for rule in rules if rule.takedown_id is None]
    if as_json:
        say_json({"rules": rules, "takedowns": takedowns, "keys": keys})
        return
    for rule in rules:
        say(f"Rule {rule.id}: {_describe(rule)}")
    for each in takedowns:
        others = f"{counted(each.captures, 'other capture')} ({each.later:,} of which came later)"
        say(
            f"Takedown {each.id}: {each.url}, and {others}"
            + f": {' '.join(each.reason.split())}" * bool(each.reason)
        )
    if not (rules or takedowns):
        say("No rule withholds anything." if url is None else "No rule names that URL.")
    for name in keys:
        say(f"Read-only key: {name}")


@app.command()
def grant(name: KeyName, folder: Dir = None) -> None:
    """Print a new read-only key for an outside Wayback. It cannot be shown again."""
    from hirsel.server import read_keys

    with installation(folder) as services, services.db.write() as tx:
        key = read_keys.grant(tx, name)
    say(key)


@app.command()
def revoke(name: KeyName, folder: Dir = None) -> None:
    """End a read-only key at once."""
    from hirsel.server import read_keys

    with installation(folder) as services, services.db.write() as tx:
        read_keys.revoke(tx, name)
    say(f"Revoked {name}.")


def _describe(rule: "Rule") -> str:
    from hirsel.shared.archive.cdx.query_terms import EARLIEST, LATEST

    parts = [f"{rule.url} ({rule.match_type})" if rule.url else "every URL"]
    if rule.earliest != EARLIEST:
        parts.append(f"captured from {rule.earliest}")
    if rule.latest != LATEST:
        parts.append(f"captured up to {rule.latest}")
    if rule.takedown_id:
        parts.append(f"for takedown {rule.takedown_id}")
    if rule.lapses_at is not None:
        when = time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(rule.lapses_at))
        parts.append(f"until {when}" if rule.lapses_at > time.time() else f"lapsed on {when}")
    return ", ".join(parts) + (f": {' '.join(rule.reason.split())}" if rule.reason else "")
