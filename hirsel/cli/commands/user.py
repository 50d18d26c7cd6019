"""`hirsel user`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from hirsel.cli.commands.common import Dir, Json, installation, say, say_json, say_table
from hirsel.server.roles import Role

if TYPE_CHECKING:
    from hirsel.shared.runtime.db.database import Tx

app = typer.Typer(help="Let people sign in to the console, each with a role.", no_args_is_help=True)

PersonName = Annotated[str, typer.Argument(metavar="NAME", help="The name that they sign in with.")]
Force = Annotated[bool, typer.Option("--force", help="Even if no operator is left.")]


@app.command()
def add(
    name: PersonName,
    role: Annotated[Role, typer.Option(help="What they may do.")] = "curator",
    folder: Dir = None,
) -> None:
    """Add a person. It asks for their password, or reads it from standard input."""
    from hirsel.server.accounts import people
    from hirsel.shared.base import names

    password_hash = _new_password_hash(names.checked(name))
    with installation(folder, create=True) as services, services.db.write() as tx:
        person = people.add(tx, name, role, password_hash)
        said = _recorded(tx, "add person", f"Added {person.name} as {role}.")
    say(said)


@app.command("list")
def list_(folder: Dir = None, as_json: Json = False) -> None:
    """List the people and their roles."""
    from hirsel.server.accounts import people

    with installation(folder) as services, services.db.read() as tx:
        found = people.listed(tx)
    if as_json:
        say_json({"people": found})
        return
    rows = [
        (
            each.name,
            each.role or "none yet",
            each.signs_in_by,
            f"{each.last_signed_in:%Y-%m-%d %H:%M}" if each.last_signed_in else "never",
        )
        for each in found
    ]
    say_table(("NAME", "ROLE", "SIGNS IN BY", "LAST SIGNED IN (UTC)"), rows)


@app.command("role")
def role_(
    name: PersonName,
    role: Annotated[Role, typer.Argument(metavar="ROLE", help="viewer, curator or operator.")],
    force: Force = False,
    folder: Dir = None,
) -> None:
    """Change a person's role. A lower one signs them out."""
    from hirsel.server.accounts import people

    with installation(folder) as services, services.db.write() as tx:
        person = people.set_role(tx, name, role, even_if_last=force)
        said = _recorded(tx, "change role", f"The role of {person.name} is now {role}.")
    say(said)


@app.command()
def password(name: PersonName, folder: Dir = None) -> None:
    """Set a person's password, and sign them out. It asks for it, or reads it from standard input."""
    from hirsel.server.accounts import people

    with installation(folder) as services:
        password_hash = _new_password_hash(services.db.query(people.named, name).name)
        with services.db.write() as tx:
            person = people.set_password(tx, name, password_hash)
            said = _recorded(tx, "set password", f"{person.name} has a new password, and is signed out.")
    say(said)


@app.command()
def remove(name: PersonName, force: Force = False, folder: Dir = None) -> None:
    """Remove a person, and sign them out at once on every server."""
    from hirsel.server.accounts import people

    with installation(folder) as services, services.db.write() as tx:
        person = people.remove(tx, name, even_if_last=force)
        said = _recorded(tx, "remove person", f"{person.name} is removed, and signed out.")
    say(said)


def _recorded(tx: "Tx", action: str, detail: str) -> str:
    from hirsel.server import api_changes

    api_changes.record_command(tx, action, detail)
    return detail


def _new_password_hash(name: str) -> str:
    """A password is never an argument, which other users could see and the shell would keep."""
    from hirsel.server.accounts import passwords

    if sys.stdin.isatty():
        typed = typer.prompt(f"Password for {name}", hide_input=True, confirmation_prompt=True, err=True)
    else:
        typed = sys.stdin.readline(2 * passwords.LONGEST).rstrip("\r\n")
    return passwords.hash_of_new(typed, name)
