"""`hirsel block`."""

from typing import Annotated

import typer

from hirsel.cli.commands.common import Dir, Json, installation, say, say_json, say_table

app = typer.Typer(help="Keep every job away from a site or from some URLs.", no_args_is_help=True)

Place = Annotated[
    str | None,
    typer.Argument(
        metavar="[HOST | URL]", help="A host with its subdomains, or how the URLs start.", show_default=False
    ),
]
Substring = Annotated[str | None, typer.Option(help="Only URLs that hold this text.")]
Regex = Annotated[str | None, typer.Option(help="Only URLs that this pattern matches whole.")]
Reason = Annotated[str, typer.Option(help="Why, for the record.", show_default=False)]


@app.command()
def add(
    reason: Reason, place: Place = None, substring: Substring = None, regex: Regex = None, folder: Dir = None
) -> None:
    """Block URLs in every job, running or future, at once."""
    from hirsel.shared.base.words import counted
    from hirsel.shared.frontier.steer.new_blocks import block_everywhere, rule_from
    from hirsel.shared.rules.conditions import spell

    rule = rule_from(place, substring, regex)
    with installation(folder, create=True) as services:
        number, pruned = block_everywhere(services.db, rule, reason)
    say(f"Block {number} ({spell(rule)}) binds every job; {counted(pruned, 'URL')} pruned.")


@app.command("list")
def list_(folder: Dir = None, as_json: Json = False) -> None:
    """List the installation's blocks."""
    from hirsel.shared.frontier import blocks
    from hirsel.shared.rules.conditions import spell

    with installation(folder) as services, services.db.read() as tx:
        found = blocks.listed(tx)
    if as_json:
        say_json(
            {"blocks": [{"id": b.id, "rule": b.rule, "reason": b.reason, "added": b.added} for b in found]}
        )
    else:
        say_table(
            ("BLOCK", "ADDED (UTC)", "RULE", "REASON"),
            [(each.id, f"{each.added:%Y-%m-%d %H:%M}", spell(each.rule), each.reason) for each in found],
        )


@app.command()
def remove(
    number: Annotated[int, typer.Argument(min=1, help="As `list` shows it.")], folder: Dir = None
) -> None:
    """Lift a block. What it pruned is left to each job's next launch."""
    from hirsel.shared.frontier import blocks

    with installation(folder) as services, services.db.write() as tx:
        blocks.remove(tx, number)
    say(f"Block {number} is lifted.")
