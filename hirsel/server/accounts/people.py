"""The people who may sign in, and their roles."""

from datetime import UTC, datetime
from itertools import count
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from hirsel.server import api_tokens
from hirsel.server.accounts import attempts, sessions
from hirsel.server.roles import ROLES, Role
from hirsel.shared.base import names
from hirsel.shared.base.errors import Conflict, NotFound
from hirsel.shared.base.problems import shown
from hirsel.shared.base.stored_text import storable
from hirsel.shared.runtime.db.database import Tx

MOST_WAITING = 1000  # people without a role. A provider may vouch for the whole world

_COLUMNS = "id, name, role, issuer, subject, email, added_at, signed_in_at"


class Person(Struct):
    id: int
    name: str
    role: Role | None  # none until an operator gives one
    signs_in_by: Literal["password", "provider"]
    issuer: str | None
    subject: str | None
    email: str | None
    added: datetime
    last_signed_in: datetime | None


class Identity(NamedTuple):
    """Whom an OpenID Connect provider vouches for. Only the issuer and subject identify them."""

    issuer: str
    subject: str
    name: str
    email: str | None


def add(tx: Tx, name: str, role: Role, password_hash: str) -> Person:
    name = names.checked(name)
    if names.key_of(name) == api_tokens.OWNER:
        raise Conflict(f"“{name}” stands for the server's own token. Choose another name.")
    if other := find(tx, name):
        raise Conflict(f"{other.name} has an account already. Choose another name.")
    tx.insert("people", [_name_columns(name) | {"role": role, "password": password_hash, "added_at": tx.now}])
    return named(tx, name)


def find(tx: Tx, name: str) -> Person | None:
    row = tx.one(f"SELECT {_COLUMNS} FROM people WHERE name_key = :key", key=storable(names.key_of(name)))
    return _person(row) if row else None


def named(tx: Tx, name: str) -> Person:
    if not (person := find(tx, name)):
        raise NotFound(f"Nobody is called {shown(name)}.")
    return person


def listed(tx: Tx) -> list[Person]:
    rows = tx.all(f"SELECT {_COLUMNS} FROM people WHERE name_key IS NOT NULL ORDER BY name_key")
    return list(map(_person, rows))


def any_has_password(tx: Tx) -> bool:
    return bool(tx.one("SELECT 1 FROM people WHERE password IS NOT NULL LIMIT 1"))


def any_is_operator(tx: Tx, besides: int = 0) -> bool:
    return bool(tx.one("SELECT 1 FROM people WHERE role = 'operator' AND id <> :id LIMIT 1", id=besides))


def password_hash_of(tx: Tx, person: Person | None) -> str | None:
    stored: str | None = tx.value("SELECT password FROM people WHERE id = :id", id=person.id if person else 0)
    return stored


def set_role(tx: Tx, name: str, role: Role, *, even_if_last: bool = False) -> Person:
    """A lower role signs the person out everywhere."""
    person = named(tx, name)
    if person.role and ROLES.index(role) < ROLES.index(person.role):
        if not even_if_last:
            _check_not_last_operator(tx, person)
        sessions.end_all(tx, person.id)
    tx.run("UPDATE people SET role = :role WHERE id = :id", role=role, id=person.id)
    return named(tx, name)


def set_password(tx: Tx, name: str, password_hash: str) -> Person:
    """Signs the person out everywhere, and forgets the wrong guesses at their old password."""
    person = named(tx, name)
    if person.signs_in_by == "provider":
        raise Conflict(f"{person.name} signs in through their institution, and so has no password here.")
    tx.run("UPDATE people SET password = :hash WHERE id = :id", hash=password_hash, id=person.id)
    sessions.end_all(tx, person.id)
    attempts.forget(tx, person.id, person.name)
    return person


def remove(tx: Tx, name: str, *, even_if_last: bool = False) -> Person:
    person = named(tx, name)
    if not even_if_last:
        _check_not_last_operator(tx, person)
    sessions.end_all(tx, person.id)
    attempts.forget(tx, person.id, person.name)
    if person.signs_in_by == "password":
        tx.run("DELETE FROM people WHERE id = :id", id=person.id)
    else:  # the identity is kept, or HIRSEL_OIDC_ROLE would let them straight back in
        tx.run(
            "UPDATE people SET name = '', name_key = NULL, role = NULL, email = NULL WHERE id = :id",
            id=person.id,
        )
    return person


def vouched_for(tx: Tx, identity: Identity, first_role: str | None) -> Person:
    """The person with this identity, who is added if they are new. One who was removed returns with no role."""
    key = {"issuer": identity.issuer, "subject": identity.subject}
    where = "WHERE issuer = :issuer AND subject = :subject"
    row = tx.one(f"SELECT name_key FROM people {where}", **key)
    if row is None:
        waiting = tx.value("SELECT count(*) FROM people WHERE role IS NULL AND name_key IS NOT NULL")
        if not first_role and waiting >= MOST_WAITING:
            raise Conflict("Too many people are waiting for a role. Ask an operator to remove some.")
        tx.insert("people", [key | {"name": "", "role": first_role, "added_at": tx.now}])
    if row is None or row.name_key is None:
        columns = _name_columns(_unused_name(tx, identity.name))
        tx.run(f"UPDATE people SET name = :name, name_key = :name_key {where}", **key, **columns)
    tx.run(f"UPDATE people SET email = :email {where}", email=identity.email, **key)
    return _person(tx.one(f"SELECT {_COLUMNS} FROM people {where}", **key))


def _unused_name(tx: Tx, wanted: str) -> str:
    """People often choose their own name at a provider, and History must not take them for someone else."""
    first = names.salvaged(wanted) or "Unnamed"
    holders = {api_tokens.OWNER, *(names.key_of(token.name) for token in api_tokens.listed(tx))}
    choices = (first if number == 1 else f"{first} ({number})" for number in count(1))
    return next(name for name in choices if names.key_of(name) not in holders and not find(tx, name))


def _check_not_last_operator(tx: Tx, person: Person) -> None:
    if person.role == "operator" and not any_is_operator(tx, besides=person.id):
        raise Conflict(f"{person.name} is the only operator. Make someone else an operator first.")


def _name_columns(name: str) -> dict[str, str]:
    return {"name": name, "name_key": names.key_of(name)}


def _person(row: Any) -> Person:
    return Person(
        row.id,
        row.name,
        row.role,
        "provider" if row.issuer else "password",
        row.issuer,
        row.subject,
        row.email,
        datetime.fromtimestamp(row.added_at, UTC),
        datetime.fromtimestamp(row.signed_in_at, UTC) if row.signed_in_at else None,
    )
