"""`hirsel token`."""

from typing import Annotated

import typer

from hirsel.cli.commands.common import Dir, Json, installation, say, say_json, say_table

app = typer.Typer(help="Give people and programs their own tokens for the API.", no_args_is_help=True)

Holder = Annotated[str, typer.Argument(metavar="NAME", help="Who holds it.")]


@app.command()
def create(
    name: Holder,
    read_only: Annotated[bool, typer.Option("--read-only", help="It can look, and change nothing.")] = False,
    folder: Dir = None,
) -> None:
    """Print a new token. It is not kept, so it cannot be shown again."""
    from hirsel.server import api_tokens

    with installation(folder, create=True) as services, services.db.write() as tx:
        secret = api_tokens.create(tx, name, "read" if read_only else "full")
    say(secret)


@app.command("list")
def list_(folder: Dir = None, as_json: Json = False) -> None:
    """List the tokens' holders."""
    from hirsel.server import api_tokens

    with installation(folder) as services, services.db.read() as tx:
        found = api_tokens.listed(tx)
    if as_json:
        say_json({"tokens": found})
    else:
        rows = [(each.name, each.access, f"{each.created:%Y-%m-%d %H:%M}") for each in found]
        say_table(("NAME", "ACCESS", "CREATED (UTC)"), rows)


@app.command()
def revoke(name: Holder, folder: Dir = None) -> None:
    """End a token at once, on every server."""
    from hirsel.server import api_tokens

    with installation(folder) as services, services.db.write() as tx:
        api_tokens.revoke(tx, name)
    say(f"The token of {name} is revoked.")


@app.command()
def changes(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Only this holder's.")] = None,
    last: Annotated[int, typer.Option(min=1, max=1_000_000, help="How many to show.")] = 50,
    folder: Dir = None,
    as_json: Json = False,
) -> None:
    """List who changed what through the API, newest first."""
    from hirsel.server import api_changes
    from hirsel.shared.base.stored_text import storable

    with installation(folder) as services, services.db.read() as tx:
        made = api_changes.newest(tx, last, holder=storable(name)).rows
    if as_json:
        say_json({"changes": made})
    else:
        rows = [
            (f"{c.at:%Y-%m-%d %H:%M:%S}", c.holder, c.action, c.outcome, c.detail or c.path) for c in made
        ]
        say_table(("TIME (UTC)", "HOLDER", "CHANGE", "OUTCOME", "DETAIL"), rows)
