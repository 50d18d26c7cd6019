"""`hirsel login`: stored credentials for each domain."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hirsel.cli.commands.common import Dir, Json, explaining, given, installation, say, say_json, say_table
from hirsel.shared.base.errors import InputError

if TYPE_CHECKING:
    from hirsel.shared.jobs.stored_logins import DomainLogin

app = typer.Typer(help="Store logins for domains.", no_args_is_help=True, rich_markup_mode=None)

Domain = Annotated[str, typer.Argument(help="The site's host name, with or without www.")]
Variable = Annotated[str | None, typer.Option(metavar="NAME", help="Read it from this variable.")]
File = Annotated[Path | None, typer.Option(help="Read it from this file.")]


@app.command("set")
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
    trust: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CERTIFICATE", help="The site's or its CA's, as a file or sha256:FINGERPRINT; or none."
        ),
    ] = None,
    folder: Dir = None,
) -> None:
    """Store or change a login. The password is asked for, or read from standard input."""
    from hirsel.shared.jobs import stored_logins

    if username is None and (password_env or password_file):
        raise InputError("Say whose password it is, with --user.")
    data: dict[str, Any] = given(login_url=url, login_test=test)
    if trust:
        data["trusted_certificates"] = _certificates(trust)
    password = None if username is None else read_secret("password", password_env, password_file)
    with installation(folder, create=True) as services, services.db.write() as tx:
        old = stored_logins.get_login(tx, domain)
        if old is None and not (url and username):
            raise InputError(f"{domain} has no login yet, so give both --url and --user.")
        if username is not None:
            data["users"] = [*_other_users(old, username), {"username": username, "password": password}]
        login = stored_logins.set_login(tx, domain, data)
    _show([login])
    say("Jobs use it if their policy enables authentication, as Deep Crawl does.")


@app.command("list")
def list_logins(as_json: Json = False, folder: Dir = None) -> None:
    """Show the logins, without their passwords."""
    from hirsel.shared.jobs import stored_logins

    with installation(folder) as services, services.db.read() as tx:
        found = stored_logins.list_logins(tx, limit=2**31)
    if as_json:
        say_json({"logins": found})
    elif found:
        _show(found)
    else:
        say("No login is stored. Add one with `hirsel login set`.")


@app.command("remove")
def remove_login(
    domain: Domain,
    username: Annotated[str | None, typer.Option("--user", "--username", help="Only this user.")] = None,
    folder: Dir = None,
) -> None:
    """Remove a domain's login, or one of its users."""
    from hirsel.shared.jobs import stored_logins

    with installation(folder) as services, services.db.write() as tx:
        if not (login := stored_logins.get_login(tx, domain)):
            raise InputError(f"{domain} has no stored login. `hirsel login list` shows those that do.")
        others = _other_users(login, username)
        if username is not None and len(others) == len(login.users):
            raise InputError(f"{domain} has no user {username}.")
        if username is None or not others:
            stored_logins.delete_login(tx, domain)
        else:
            stored_logins.set_login(tx, domain, {"users": others})
    say("Removed.")


def read_secret(noun: str, variable: str | None, path: Path | None) -> str:
    """Reads a secret. It is never an argument, which other users and the shell's history would see."""
    from hirsel.shared.jobs.reference_shapes import MAX_SECRET_LENGTH, check_secret
    from hirsel.shared.jobs.references import secret_from_file, secret_from_variable

    if variable and path:
        raise InputError(f"Give --{noun}-env or --{noun}-file, and not both.")
    source = f"--{noun}-env:" if variable else path or f"The {noun} on standard input"
    with explaining(str(source)):
        if variable:
            return secret_from_variable(variable)
        if path:
            return secret_from_file(path)
        if sys.stdin.isatty():
            return check_secret(typer.prompt(noun.capitalize(), hide_input=True))
        return check_secret(sys.stdin.readline(2 * MAX_SECRET_LENGTH).rstrip("\r\n"))


def _other_users(login: "DomainLogin | None", name: str | None) -> list[dict[str, str]]:
    return [{"username": each.username} for each in login.users if each.username != name] if login else []


def _certificates(named: list[str]) -> list[str]:
    from hirsel.shared.jobs.certificate_shapes import as_fingerprint, certificates_from_file

    found: list[str] = []
    for each in named:
        if each != "none":
            with explaining(f"--trust {each}"):
                fingerprint = as_fingerprint(each)
                found += [fingerprint] if fingerprint else certificates_from_file(Path(each))
    return found


def _show(found: list["DomainLogin"]) -> None:
    rows = [
        (login.domain, user.username, "working" if user.working else "refused", login.login_url)
        for login in found
        for user in login.users
    ]
    rows += [(login.domain, "-", "-", login.login_url) for login in found if not login.users]
    say_table(("DOMAIN", "USER", "STATE", "LOGIN PAGE"), rows)
