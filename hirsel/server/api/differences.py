"""What a request changed in a saved thing, in words for the log of changes."""

from typing import Any
from urllib.parse import unquote

import msgspec

from hirsel.server.setting_words import Fields, fields_of, label_of, value_in_words
from hirsel.shared.base.errors import HirselError
from hirsel.shared.base.masks import is_secret
from hirsel.shared.base.stored_text import storable
from hirsel.shared.curation.collections import records as collections
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.edited_jobs import as_written, edits_of
from hirsel.shared.frontier.launch.relaunch import job_as_launched
from hirsel.shared.frontier.lease import rate_limits
from hirsel.shared.jobs import saved, solvers, stored_logins
from hirsel.shared.jobs.submitted import without_secrets
from hirsel.shared.runtime.db.database import Tx

MOST_NAMED = 10  # differences
LONGEST_VALUE = 160

_NAMES = (("id",), ("kind",), ("domain",))


def fields_at(tx: Tx, path: str) -> Fields | None:
    """The fields of what is saved at a path of the API, secrets among them. None if nothing is."""
    try:
        found = _saved_at(tx, [storable(unquote(part)) or "" for part in path.split("/")[2:]])
    except HirselError:  # the route itself says what is wrong with the name, or with the key
        return None
    return fields_of(tx, found) if found else None


def differences(before: Fields, after: Fields) -> str:
    """Such as "Most URLs: 10 → 50; Password: changed". No secret is shown."""
    implied = _NAMES if before else (*_NAMES, ("name",))
    changed = [keys for keys in before | after if before.get(keys) != after.get(keys) and keys not in implied]
    parts = [_difference(keys, before.get(keys), after.get(keys)) for keys in changed[:MOST_NAMED]]
    if len(changed) > MOST_NAMED:
        parts.append(f"and {len(changed) - MOST_NAMED:,} more")
    return "; ".join(parts)


def _difference(keys: tuple[str, ...], old: Any, new: Any) -> str:
    if any(map(is_secret, keys)):
        return f"{label_of(keys)}: changed"
    if all(isinstance(each, list | tuple | None) for each in (old, new)):
        was, now = ([value_in_words(keys[-1], item) for item in each or ()] for each in (old, new))
        moves = {"added": _only_in(now, was), "removed": _only_in(was, now)}
        told = ", ".join(f"{verb} {_short(items)}" for verb, items in moves.items() if items) or "reordered"
    else:
        was, now = ([value_in_words(keys[-1], each)] for each in (old, new))
        told = f"{_short(was)} → {_short(now)}"
    return f"{label_of(keys)}: {'changed' if was == now else told}"  # they are alike if only a secret differs


def _only_in(items: list[str], others: list[str]) -> list[str]:
    known = set(others)
    return [each for each in items if each not in known]


def _saved_at(tx: Tx, parts: list[str]) -> object:
    match parts:
        case ["logins", domain] if login := stored_logins.get_login(tx, domain):
            passwords = stored_logins.encrypted_passwords(tx, login.domain)
            users = [user.username for user in login.users]
            return msgspec.structs.asdict(login) | {"users": users, "password": repr(passwords)}
        case ["solvers", name] if solver := solvers.get_solver(tx, name):
            return msgspec.structs.asdict(solver) | {"api_key": solvers.encrypted_key(tx, solver.id)}
        case ["rate-limits", name]:
            token = rate_limits.token_named(name)
            return next((each for each in rate_limits.list_limits(tx) if each.token == token), None)
        case ["policies", name] if found := saved.find(tx, "policy", name):
            return found.document(tx)
        case ["schedules", job] if found := saved.find(tx, "schedule", job):
            return without_secrets(found.document(tx))
        case ["curated-collections", name] if collection := collections.find(tx, name):
            return collection.description
        case ["jobs", job, "settings"]:
            launch = launches.latest(tx, job)
            return without_secrets(as_written(job_as_launched(tx, launch), edits_of(tx, job)))
        case ["jobs", job] if row := tx.one("SELECT name, tags FROM jobs WHERE id = :id", id=job):
            return {"name": row.name, "tags": msgspec.json.decode(row.tags)}
    return None


def _short(items: list[str]) -> str:
    text = ", ".join(items)
    return text if len(text) <= LONGEST_VALUE else f"{text[:LONGEST_VALUE]}…"
