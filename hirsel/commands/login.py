"""`hirsel login`: stored credentials for each domain, and CAPTCHA solvers."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hirsel.commands.common import Dir, Json, installation, say, say_json, say_table
from shared.errors import InputError

if TYPE_CHECKING:
    from shared.logins.solvers import Solver
    from shared.logins.stored import DomainLogin

logins = typer.Typer(help="Store logins for domains.", no_args_is_help=True, rich_markup_mode=None)
solvers = typer.Typer(help="CAPTCHA solvers, for login forms.", no_args_is_help=True, rich_markup_mode=None)
logins.add_typer(solvers, name="solver")

Domain = Annotated[str, typer.Argument(help="The exact host name, such as www.example.org.")]
Name = Annotated[str, typer.Argument(help="The solver's name.")]
Variable = Annotated[str | None, typer.Option(metavar="NAME", help="Read it from this variable.")]
File = Annotated[Path | None, typer.Option(help="Read it from this file.")]


def add_to(app: typer.Typer) -> None:
    app.add_typer(logins, name="login")


@logins.command("set")
def set_login(
    domain: Domain,
    url: Annotated[str | None, typer.Option("--url", "--login-url", help="The page with the form.")] = None,
    username: Annotated[
        str | None, typer.Option("--user", "--username", help="A user to add or change.")
    ] = None,
    password_env: Variable = None,
    password_file: File = None,
    test: Annotated[
        str | None, typer.Option(help="A URL or some text that only members get; or none.")
    ] = None,
    folder: Dir = None,
) -> None:
    """Store or change a login. The password is asked for, or read from standard input."""
    from shared.logins import stored

    if username is None and (password_env or password_file):
        raise InputError("Say whose password it is, with --user.")
    data: dict[str, Any] = _given(login_url=url, login_test=test)
    password = None if username is None else _secret("password", password_env, password_file)
    with installation(folder, create=True) as services, services.db.write() as tx:
        old = stored.get_login(tx, domain)
        if old is None and not (url and username):
            raise InputError(f"{domain} has no login yet, so give both --url and --user.")
        if username is not None:
            others = (
                [{"username": each.username} for each in old.users if each.username != username]
                if old
                else []
            )
            data["users"] = [*others, {"username": username, "password": password}]
        login = stored.set_login(tx, domain, data)
    _show_logins([login])
    say("Jobs use it if their policy enables authentication, as Deep Crawl does.")


@logins.command("list")
def list_logins(as_json: Json = False, folder: Dir = None) -> None:
    """Show the logins, without their passwords."""
    from shared.logins import stored

    with installation(folder) as services, services.db.read() as tx:
        found = stored.list_logins(tx, limit=2**31)
    if as_json:
        say_json({"logins": found})
    elif found:
        _show_logins(found)
    else:
        say("No login is stored. Add one with `hirsel login set`.")


@logins.command("remove")
def remove_login(
    domain: Domain,
    username: Annotated[str | None, typer.Option("--user", "--username", help="Only this user.")] = None,
    folder: Dir = None,
) -> None:
    """Remove a domain's login, or one of its users."""
    from shared.logins import stored

    with installation(folder) as services, services.db.write() as tx:
        if not (login := stored.get_login(tx, domain)):
            raise InputError(f"{domain} has no stored login. `hirsel login list` shows those that do.")
        others = [{"username": each.username} for each in login.users if each.username != username]
        if username is not None and len(others) == len(login.users):
            raise InputError(f"{domain} has no user {username}.")
        if username is None or not others:
            stored.delete_login(tx, domain)
        else:
            stored.set_login(tx, domain, {"users": others})
    say("Removed.")


@solvers.command("set")
def set_solver(
    name: Name,
    url: Annotated[str | None, typer.Option(help="The service, which speaks Antigate's protocol.")] = None,
    key_env: Variable = None,
    key_file: File = None,
    characters: Annotated[str | None, typer.Option(help="ALPHANUMERIC, NUMERIC_ONLY or ALPHA_ONLY.")] = None,
    min_length: int | None = None,
    max_length: int | None = None,
    case_sensitive: bool | None = None,
    require_phrase: bool | None = None,
    require_math: bool | None = None,
    folder: Dir = None,
) -> None:
    """Store or change a solver. With --url, its key is asked for, or read from standard input."""
    from shared.logins import solvers as store

    data = _given(
        service_url=url,
        api_key=_secret("key", key_env, key_file) if url or key_env or key_file else None,
        characters=characters,
        min_length=min_length,
        max_length=max_length,
        case_sensitive=case_sensitive,
        require_phrase=require_phrase,
        require_math=require_math,
    )
    with installation(folder, create=True) as services, services.db.write() as tx:
        solver = store.set_solver(tx, name, data)
    _show_solvers([solver])
    say("Jobs use it if their policy names it in captcha_solver_id.")


@solvers.command("list")
def list_solvers(as_json: Json = False, folder: Dir = None) -> None:
    """Show the solvers, without their keys."""
    from shared.logins import solvers as store

    with installation(folder) as services, services.db.read() as tx:
        found = store.list_solvers(tx)
    if as_json:
        say_json({"solvers": found})
    elif found:
        _show_solvers(found)
    else:
        say("No solver is stored.")


@solvers.command("remove")
def remove_solver(name: Name, folder: Dir = None) -> None:
    """Remove a solver."""
    from shared.logins import solvers as store

    with installation(folder) as services, services.db.write() as tx:
        if not store.delete_solver(tx, name):
            raise InputError(
                f"There is no solver {name}. `hirsel login solver list` shows those that there are."
            )
    say("Removed.")


def _given(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def _secret(noun: str, variable: str | None, path: Path | None) -> str:
    """Never from an argument, which other users and the shell's history would see."""
    from shared.jobs.problems import Mistake
    from shared.jobs.reference_shapes import MAX_SECRET_LENGTH, check_secret
    from shared.jobs.references import secret_from_file, secret_from_variable

    if variable and path:
        raise InputError(f"Give --{noun}-env or --{noun}-file, and not both.")
    try:
        if variable:
            return secret_from_variable(variable)
        if path:
            return secret_from_file(path)
        if sys.stdin.isatty():
            return check_secret(typer.prompt(noun.capitalize(), hide_input=True))
        return check_secret(sys.stdin.readline(2 * MAX_SECRET_LENGTH).rstrip("\r\n"))
    except Mistake as mistake:
        source = f"--{noun}-env:" if variable else path or f"The {noun} on standard input"
        raise InputError(f"{source} {mistake.cause}. {mistake.remedy}") from None


def _show_logins(found: list["DomainLogin"]) -> None:
    rows = [
        (login.domain, user.username, "working" if user.working else "refused", login.login_url)
        for login in found
        for user in login.users
    ]
    rows += [(login.domain, "-", "-", login.login_url) for login in found if not login.users]
    say_table(("DOMAIN", "USER", "STATE", "LOGIN PAGE"), rows)


def _show_solvers(found: list["Solver"]) -> None:
    say_table(("NAME", "SERVICE", "ID"), [(each.name, each.service_url, each.id) for each in found])
