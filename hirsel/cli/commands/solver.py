"""`hirsel login solver`: services that read the CAPTCHA in a login form."""

from typing import TYPE_CHECKING, Annotated

import typer

from hirsel.cli.commands.common import Dir, Json, given, installation, say, say_json, say_table
from hirsel.cli.commands.login import File, Variable, read_secret
from hirsel.shared.base.errors import InputError

if TYPE_CHECKING:
    from hirsel.shared.jobs.solvers import Solver

app = typer.Typer(help="CAPTCHA solvers, for login forms.", no_args_is_help=True, rich_markup_mode=None)

Name = Annotated[str, typer.Argument(help="The solver's name.")]


@app.command("set")
def set_solver(
    name: Name,
    url: Annotated[str | None, typer.Option(help="The service, which speaks Antigate's protocol.")] = None,
    key_env: Variable = None,
    key_file: File = None,
    characters: Annotated[str | None, typer.Option(help="ALPHANUMERIC, NUMERIC_ONLY or ALPHA_ONLY.")] = None,
    min_length: Annotated[int | None, typer.Option(help="The fewest characters in an answer.")] = None,
    max_length: Annotated[int | None, typer.Option(help="The most characters in an answer.")] = None,
    case_sensitive: Annotated[bool | None, typer.Option(help="Whether capitals matter.")] = None,
    require_phrase: Annotated[bool | None, typer.Option(help="Whether an answer has several words.")] = None,
    require_math: Annotated[bool | None, typer.Option(help="Whether it is a sum to work out.")] = None,
    folder: Dir = None,
) -> None:
    """Store or change a solver. With --url, its key is asked for, or read from standard input."""
    from hirsel.shared.jobs import solvers

    data = given(
        service_url=url,
        api_key=read_secret("key", key_env, key_file) if url or key_env or key_file else None,
        characters=characters,
        min_length=min_length,
        max_length=max_length,
        case_sensitive=case_sensitive,
        require_phrase=require_phrase,
        require_math=require_math,
    )
    with installation(folder, create=True) as services, services.db.write() as tx:
        solver = solvers.set_solver(tx, name, data)
    _show([solver])
    say("Jobs use it if their policy names it in captcha_solver_id.")


@app.command("list")
def list_solvers(as_json: Json = False, folder: Dir = None) -> None:
    """Show the solvers, without their keys."""
    from hirsel.shared.jobs import solvers

    with installation(folder) as services, services.db.read() as tx:
        found = solvers.list_solvers(tx)
    if as_json:
        say_json({"solvers": found})
    elif found:
        _show(found)
    else:
        say("No solver is stored.")


@app.command("remove")
def remove_solver(name: Name, folder: Dir = None) -> None:
    """Remove a solver."""
    from hirsel.shared.jobs import solvers

    with installation(folder) as services, services.db.write() as tx:
        if not solvers.delete_solver(tx, name):
            raise InputError(
                f"There is no solver {name}. `hirsel login solver list` shows those that there are."
            )
    say("Removed.")


def _show(found: list["Solver"]) -> None:
    say_table(("NAME", "SERVICE", "ID"), [(each.name, each.service_url, each.id) for each in found])
