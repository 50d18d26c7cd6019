"""Starbelly's CAPTCHA solvers: outside services, chosen by an operator, that solve CAPTCHAs in login forms."""

import uuid
from collections.abc import Mapping
from typing import Any, Literal

import msgspec
from msgspec import Struct

from hirsel.shared.base.masks import MASK
from hirsel.shared.base.problems import Findings, SourcePosition, shown
from hirsel.shared.jobs import saved
from hirsel.shared.jobs.shapes import ANYTHING, TEXT, fold, given, record, scalar, shapes_of
from hirsel.shared.jobs.stored_logins import literal_secret, plain_url
from hirsel.shared.rules.login_urls import may_receive
from hirsel.shared.runtime.db.database import Tx


class Solver(Struct, kw_only=True):
    id: str
    name: str
    type: Literal["antigate"] = "antigate"
    service_url: str
    require_phrase: bool = False
    case_sensitive: bool = False
    require_math: bool = False
    characters: Literal["ALPHANUMERIC", "NUMERIC_ONLY", "ALPHA_ONLY"] = "ALPHANUMERIC"
    min_length: int | None = None
    max_length: int | None = None
    private_ranges: tuple[str, ...] | None = None  # allowed for its address; None allows all


_SOLVER = record(
    shapes_of(Solver, name=TEXT, service_url=TEXT.then(plain_url), api_key=scalar(literal_secret))
    | dict.fromkeys(("id", "created_at", "updated_at", "private_ranges"), ANYTHING)
)


def list_solvers(tx: Tx) -> list[Solver]:
    stored = tx.column("SELECT options FROM captcha_solvers ORDER BY name")
    return [msgspec.json.decode(each, type=Solver) for each in stored]


def get_solver(tx: Tx, id_or_name: str) -> Solver | None:
    solvers = list_solvers(tx)
    matches = [each for each in solvers if each.id == id_or_name] or [
        each for each in solvers if each.name == id_or_name
    ]
    return matches[0] if matches else None


def set_solver(
    tx: Tx, id_or_name: str | None, data: Mapping[str, Any], private_ranges: tuple[str, ...] | None = None
) -> Solver:
    """Creates or updates a solver; omitted fields are kept. `private_ranges` applies only with a service_url."""
    at = SourcePosition(Findings(), "solver")
    values = _SOLVER.read(data, at)
    at.findings.raise_errors()
    old = get_solver(tx, id_or_name) if id_or_name else None
    before = msgspec.structs.asdict(old) if old else {"id": str(uuid.uuid4()), "name": None}
    if old is None and id_or_name:
        before["id" if values.get("name") not in (None, id_or_name) else "name"] = TEXT.read(id_or_name, at)
    changes = {key: value for key, value in values.items() if key in Solver.__struct_fields__ and key != "id"}
    changes["private_ranges"] = private_ranges if "service_url" in values else before.get("private_ranges")
    fields, key = given(before | changes), values.get("api_key") or MASK
    if key == MASK and old and may_receive(fields.get("service_url", old.service_url), [old.service_url]):
        key = encrypted_key(tx, old.id)
    present = fields | ({} if key == MASK else {"api_key": key})
    for name in ("name", "service_url", "api_key"):
        if name not in present:
            at.inside(name).error(
                "is missing", "Give it. A key is kept only while its server stays the same."
            )
    if fields.get("min_length", 0) > fields.get("max_length", fields.get("min_length", 0)):
        at.inside("min_length").error("is more than the longest answer", "Lower it.")
    if any(each.name == fields.get("name") and each.id != fields.get("id") for each in list_solvers(tx)):
        at.inside("name").error(f"another solver is called {shown(fields['name'])}", "Choose another name.")
    at.findings.raise_errors()
    solver = Solver(**fields)
    tx.run("DELETE FROM captcha_solvers WHERE id = :id", id=solver.id)
    tx.run(
        "INSERT INTO captcha_solvers VALUES (:id, :name, :options, :key)",
        id=solver.id,
        name=solver.name,
        options=msgspec.json.encode(solver).decode(),
        key=tx.keyring.encrypt(key),
    )
    return solver


def delete_solver(tx: Tx, id_or_name: str) -> bool:
    """Also takes it out of the saved policies, schedules and jobs that name it."""
    if not (solver := get_solver(tx, id_or_name)):
        return False
    for kind in ("policy", "schedule", "job"):
        for each in saved.listed(tx, kind):
            document = each.document(tx)
            if (cleared := _without(solver, document)) != document:
                saved.save(tx, kind, each.name, cleared, each.holder)
    return bool(tx.run("DELETE FROM captcha_solvers WHERE id = :id", id=solver.id))


def _without(solver: Solver, value: Any) -> Any:
    if isinstance(value, list):
        return [_without(solver, item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: _without(solver, item)
        for key, item in value.items()
        if not (item in (solver.id, solver.name) and fold(key) == "captchasolverid")
    }


def encrypted_key(tx: Tx, solver_id: str) -> str:
    return str(tx.value("SELECT api_key FROM captcha_solvers WHERE id = :id", id=solver_id))
