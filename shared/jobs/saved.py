"""Stores the policies, schedules and edits to jobs that were made through the API, in their submitted form."""

from contextlib import AbstractContextManager, closing
from typing import Any, Literal

import msgspec
from msgspec import Struct

from hirsel.shared.base.masks import masked
from hirsel.shared.jobs.policy_files import SavedPolicy, saved_policies
from hirsel.shared.jobs.shapes import fold
from hirsel.shared.runtime.db.database import Database, Tx, open_database
from hirsel.shared.runtime.settings import Settings

Kind = Literal["policy", "schedule", "job", "server"]


class Saved(Struct):
    name: str
    stored: str
    holder: str
    changed_at: float
    predates_wait: bool

    def document(self, tx: Tx) -> dict[str, Any]:
        text = self.stored if self.stored.startswith("{") else tx.keyring.decrypt(self.stored)
        document = msgspec.json.decode(text, type=dict[str, Any])
        if self.predates_wait and _has_preselected_overlap(document.get("schedule")):
            del document["schedule"]["overlap"]
        return document


def _has_preselected_overlap(schedule: Any) -> bool:
    """Whether `overlap: replace` is only the default that the console's form sent before `wait` existed."""
    is_from_form = isinstance(schedule, dict) and {"timezone", "enabled"} <= schedule.keys()
    return is_from_form and schedule.get("overlap") == "replace"


_SELECT = "SELECT name, document, holder, changed_at, predates_wait FROM saved WHERE kind = :kind"


def _key(kind: Kind, name: str) -> str:
    """The unique key. Jobs may spell a policy's name loosely, so its case and separators are ignored."""
    return fold(name) if kind == "policy" else name


def find(tx: Tx, kind: Kind, name: str) -> Saved | None:
    row = tx.one(f"{_SELECT} AND key = :key", kind=kind, key=_key(kind, name))
    return Saved(*row) if row else None


def stored(tx: Tx, kind: Kind, name: str) -> str | None:
    """The document as it is stored, with its secrets encrypted."""
    return found.stored if (found := find(tx, kind, name)) else None


def listed(tx: Tx, kind: Kind) -> list[Saved]:
    return [Saved(*row) for row in tx.all(f"{_SELECT} ORDER BY key", kind=kind)]


def save(tx: Tx, kind: Kind, name: str, document: dict[str, Any], holder: str) -> None:
    text = msgspec.json.encode(document).decode()
    may_hold_secrets = "upload" in document or msgspec.json.encode(masked(document)).decode() != text
    tx.run(
        """INSERT INTO saved (kind, key, name, document, holder, changed_at)
           VALUES (:kind, :key, :name, :document, :holder, :now)
           ON CONFLICT (kind, key) DO UPDATE SET name = excluded.name, document = excluded.document,
                                                 holder = excluded.holder, changed_at = excluded.changed_at,
                                                 predates_wait = FALSE""",
        kind=kind,
        key=_key(kind, name),
        name=name,
        document=tx.keyring.encrypt(text) if may_hold_secrets else text,
        holder=holder,
        now=tx.now,
    )


def remove(tx: Tx, kind: Kind, name: str) -> None:
    tx.run("DELETE FROM saved WHERE kind = :kind AND key = :key", kind=kind, key=_key(kind, name))


def allow_ranges(tx: Tx, ranges: tuple[str, ...]) -> None:
    """Stores the private ranges that the server allows, for commands that use its saved policies and schedules."""
    if ranges != allowed_ranges(tx):
        save(tx, "server", "ranges", {"allowed": ranges}, "")


def allowed_ranges(tx: Tx) -> tuple[str, ...]:
    found = find(tx, "server", "ranges")
    return tuple(found.document(tx)["allowed"]) if found else ()


def edition(tx: Tx) -> tuple[object, ...]:
    """A version stamp that changes whenever anything is saved or removed."""
    return tuple(tx.one("SELECT count(*) AS number, max(changed_at) AS latest FROM saved"))


def policies_in(db: Database) -> AbstractContextManager[None]:
    """Within this context, jobs may name the policies saved in the database."""
    return saved_policies(lambda: _policies(db))


def policies_of(settings: Settings) -> dict[str, SavedPolicy]:
    """The saved policies, for a command with no open database. Never creates a database."""
    if not (settings.database_url or (settings.dir / "state.sqlite").exists()):
        return {}
    with closing(open_database(settings)) as db:
        return _policies(db)


def _policies(db: Database) -> dict[str, SavedPolicy]:
    with db.read() as tx:
        ranges = allowed_ranges(tx)
        return {
            each.name: SavedPolicy(msgspec.json.encode(each.document(tx)), ranges)
            for each in listed(tx, "policy")
        }
