"""The people who may sign in. Their passwords are set here, and never read back."""

from msgspec import Struct

from hirsel.server.accounts import passwords, people
from hirsel.server.accounts.people import Person
from hirsel.server.api.cursors import ListPage, Paged
from hirsel.server.api.router import BodySpec, Done, Name, api_router, blaming
from hirsel.server.api.sign_in import Short
from hirsel.server.auth import Here
from hirsel.server.roles import Role, needs
from hirsel.shared.base import names

router = api_router("people")


class NewRole(BodySpec):
    role: Role


class NewPassword(BodySpec):
    password: Short


class NewPerson(NewRole, NewPassword):
    name: Short


class PersonChanged(Struct):
    detail: str
    person: Person


@router.get("/people")
@needs("operator")
def list_people(context: Here, paging: Paged) -> ListPage[Person]:
    with context.services.db.read() as tx:
        return paging.of_all(people.listed(tx), lambda person: names.key_of(person.name))


@router.post("/people", status_code=201)
@needs("operator")
def add_person(body: NewPerson, context: Here) -> PersonChanged:
    with blaming("name"):
        name = names.checked(body.name)
    with blaming("password"):
        password_hash = passwords.hash_of_new(body.password, name)
    with context.services.db.write() as tx:
        person = people.add(tx, name, body.role, password_hash)
    return PersonChanged(f"Added {person.name} as {person.role}.", person)


@router.put("/people/{name}/role")
@needs("operator")
def change_role(name: Name, body: NewRole, context: Here) -> PersonChanged:
    """A lower role signs the person out. The last operator's cannot be lowered."""
    with context.services.db.write() as tx:
        before = people.named(tx, name).role or "none"
        person = people.set_role(tx, name, body.role)
    return PersonChanged(f"The role of {person.name} is now {person.role}. It was {before}.", person)


@router.put("/people/{name}/password")
@needs("operator")
def set_password(name: Name, body: NewPassword, context: Here) -> PersonChanged:
    with blaming("password"):
        password_hash = passwords.hash_of_new(body.password, name)
    with context.services.db.write() as tx:
        person = people.set_password(tx, name, password_hash)
    return PersonChanged(f"{person.name} has a new password, and is signed out.", person)


@router.delete("/people/{name}")
@needs("operator")
def remove_person(name: Name, context: Here) -> Done:
    """Signs the person out at once. The last operator cannot be removed."""
    with context.services.db.write() as tx:
        person = people.remove(tx, name)
    return Done(f"{person.name} is removed, and signed out.")
