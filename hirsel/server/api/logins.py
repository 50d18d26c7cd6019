"""Domain logins and CAPTCHA solvers. Their passwords and keys are set here, and never read back."""

from typing import Any

from fastapi import Request
from pydantic import ConfigDict

from hirsel.server.api.bodies import OpenBody, fence_of
from hirsel.server.api.cursors import ListPage, Paged
from hirsel.server.api.router import Done, Name, api_router, blaming
from hirsel.server.api.versions import Expected, VersionCheck, tell_version
from hirsel.server.auth import Context, Here
from hirsel.server.roles import needs
from hirsel.shared.base.errors import Conflict, NotFound
from hirsel.shared.base.problems import shown
from hirsel.shared.jobs import solvers, stored_logins
from hirsel.shared.jobs.solvers import Solver
from hirsel.shared.jobs.stored_logins import DomainLogin
from hirsel.shared.runtime.db.database import Tx

_LOGIN: Any = {"login_url": "https://example.org/login", "users": [{"username": "ada", "password": "secret"}]}
_SOLVER: Any = {"name": "main", "service_url": "https://solver.example.org/", "api_key": "secret"}

router = api_router("logins")


class LoginChanges(OpenBody):
    """Omitted fields keep their values. `users` replaces the list; a user with no password keeps the old one."""

    model_config = ConfigDict(json_schema_extra={"examples": [_LOGIN]})

    login_url: str | None = None
    login_test: str | None = None
    users: list[dict[str, Any]] | None = None
    trusted_certificates: list[str] | None = None

    def changes(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True)


class NewLogin(LoginChanges):
    model_config = ConfigDict(json_schema_extra={"examples": [_LOGIN | {"domain": "example.org"}]})

    domain: str


class NewSolver(OpenBody):
    """Also takes type, require_phrase, case_sensitive, require_math, characters, min_length and max_length."""

    model_config = ConfigDict(json_schema_extra={"examples": [_SOLVER]})

    name: str | None = None
    service_url: str | None = None
    api_key: str | None = None


@router.get("/logins")
@needs("viewer")
def list_logins(context: Here, paging: Paged) -> ListPage[DomainLogin]:
    with context.services.db.read() as tx:
        found = stored_logins.list_logins(tx, paging.after(str) or "", paging.limit + 1)
    return paging.page(found, lambda login: login.domain)


@router.post("/logins", status_code=201)
@needs("curator")
def create_login(body: NewLogin, context: Here) -> DomainLogin:
    with context.services.db.write() as tx:
        if stored_logins.get_login(tx, body.domain):
            raise Conflict(f"{shown(body.domain)} has a login already. Change that one.")
        return stored_logins.set_login(tx, body.domain, body.changes())


@router.get("/logins/{domain}")
@needs("viewer")
def get_login(domain: Name, context: Here, request: Request) -> DomainLogin:
    with context.services.db.read() as tx:
        if not (login := stored_logins.get_login(tx, domain)):
            raise NotFound(f"There is no login for {shown(domain)}.")
        tell_version(request, _stored_login(tx, domain))
    return login


@router.put("/logins/{domain}")
@needs("curator")
def set_login(domain: Name, body: LoginChanges, context: Here, expected: Expected) -> DomainLogin:
    with context.services.db.write() as tx:
        expected.require(_stored_login(tx, domain))
        return stored_logins.set_login(tx, domain, body.changes())


@router.delete("/logins/{domain}")
@needs("curator")
def delete_login(domain: Name, context: Here) -> Done:
    with context.services.db.write() as tx:
        if not stored_logins.delete_login(tx, domain):
            raise NotFound(f"There is no login for {shown(domain)}.")
    return Done(f"Deleted the login for {domain}.")


@router.get("/solvers")
@needs("viewer")
def list_solvers(context: Here, paging: Paged) -> ListPage[Solver]:
    with context.services.db.read() as tx:
        return paging.of_all(solvers.list_solvers(tx), lambda solver: solver.name)


@router.post("/solvers", status_code=201)
@needs("operator")
def create_solver(body: NewSolver, context: Here) -> Solver:
    return _save_solver(context, None, body)


@router.get("/solvers/{name}")
@needs("viewer")
def get_solver(name: Name, context: Here, request: Request) -> Solver:
    """One solver, by its id or its name."""
    with context.services.db.read() as tx:
        if not (solver := solvers.get_solver(tx, name)):
            raise NotFound(f"There is no solver {shown(name)}.")
        tell_version(request, _stored_solver(tx, name))
    return solver


@router.put("/solvers/{name}")
@needs("operator")
def set_solver(name: Name, body: NewSolver, context: Here, expected: Expected) -> Solver:
    """Changes a solver. Omitted fields keep their values."""
    return _save_solver(context, name, body, expected)


@router.delete("/solvers/{name}")
@needs("operator")
def delete_solver(name: Name, context: Here) -> Done:
    with context.services.db.write() as tx:
        if not (solver := solvers.get_solver(tx, name)):
            raise NotFound(f"There is no solver {shown(name)}.")
        solvers.delete_solver(tx, solver.id)
    return Done(f"Deleted the solver {solver.name}.")


def _stored_login(tx: Tx, domain: str) -> object | None:
    login = stored_logins.get_login(tx, domain)
    return (login, stored_logins.encrypted_passwords(tx, login.domain)) if login else None


def _stored_solver(tx: Tx, name: str) -> object | None:
    solver = solvers.get_solver(tx, name)
    return (solver, solvers.encrypted_key(tx, solver.id)) if solver else None


def _save_solver(
    context: Context, name: str | None, body: NewSolver, expected: VersionCheck | None = None
) -> Solver:
    if body.service_url is not None:
        with blaming("service_url"):
            url = stored_logins.plain_url(body.service_url)
        fence_of(context).around_service("service_url", url)
    with context.services.db.write() as tx:
        if name and expected:
            expected.require(_stored_solver(tx, name))
        return solvers.set_solver(
            tx, name, body.document(), context.services.settings.server.api_allow_private
        )
