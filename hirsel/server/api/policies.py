"""Policies: those in files, which are read-only here, and those saved in the database."""

import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import Query, Request
from msgspec import Struct
from pydantic import ConfigDict

from hirsel.server.api.bodies import OpenBody, fence_of
from hirsel.server.api.cursors import ListPage, Paged
from hirsel.server.api.router import Done, Name, Who, api_router
from hirsel.server.api.versions import Expected, VersionCheck, tell_version
from hirsel.server.auth import Context, Here
from hirsel.server.errors import FieldError
from hirsel.server.roles import needs
from hirsel.shared.base import names
from hirsel.shared.base.errors import Conflict, HirselError, NotFound
from hirsel.shared.base.masks import MASK
from hirsel.shared.base.problems import shown
from hirsel.shared.curation.reports.job_list import time_of
from hirsel.shared.jobs import saved
from hirsel.shared.jobs.load import policy_from_data
from hirsel.shared.jobs.policy_files import BUILT_IN, policies_on_file
from hirsel.shared.jobs.saved import Saved
from hirsel.shared.jobs.shapes import fold
from hirsel.shared.jobs.submitted import (
    names_policy,
    policy_as_written,
    policy_folders,
    with_secrets_of,
    without_secrets,
)
from hirsel.shared.runtime.db.database import Tx

MOST_BYTES = 2**19

router = api_router("policies")


class NewPolicy(OpenBody):
    """The keys of a policy file (schemas/policy.schema.json). A secret that is sent back as `xxxxx` is kept."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"name": "Brief", "limits": {"max_items": 500}}]}
    )

    name: str | None = None


class PolicyLine(Struct):
    name: str
    source: Literal["api", "folder", "built-in"]
    editable: bool
    policy: dict[str, Any]
    error: str | None = None
    changed: datetime | None = None
    holder: str | None = None


@router.get("/policies")
@needs("viewer")
def list_policies(context: Here, paging: Paged) -> ListPage[PolicyLine]:
    with context.services.db.read() as tx:
        lines = {fold(each.name): _saved_line(tx, each) for each in saved.listed(tx, "policy")}
    lines |= {fold(name): _file_line(path, name) for path, name in reversed(_on_file(context))}
    return paging.of_all(lines.values(), lambda line: fold(line.name))


@router.post("/policies", status_code=201)
@needs("curator")
def create_policy(
    body: NewPolicy,
    context: Here,
    caller: Who,
    copy_of: Annotated[str | None, Query(description="The policy whose secrets `xxxxx` stands for.")] = None,
) -> PolicyLine:
    return _save(
        context, body.name or "", body, caller.holder, _original(context, copy_of) if copy_of else {}
    )


@router.get("/policies/{name}")
@needs("viewer")
def get_policy(name: Name, context: Here, request: Request) -> PolicyLine:
    if on_file := _file_called(context, name):
        return _file_line(*on_file)
    with context.services.db.read() as tx:
        policy = _find(tx, name)
        tell_version(request, policy.stored)
        return _saved_line(tx, policy)


@router.put("/policies/{name}")
@needs("curator")
def set_policy(name: Name, body: NewPolicy, context: Here, caller: Who, expected: Expected) -> PolicyLine:
    """Saves a policy. Launches that have already begun keep the old version."""
    if body.name is not None and fold(body.name) != fold(name):
        raise FieldError(
            "name", "Jobs know a policy by its name. Save it under the new one, and delete this."
        )
    with context.services.db.read() as tx:
        expected.require(saved.stored(tx, "policy", name))  # before a stale `xxxxx` is taken for a mistake
    return _save(context, body.name or name, body, caller.holder, _original(context, name), expected)


@router.delete("/policies/{name}")
@needs("curator")
def delete_policy(name: Name, context: Here) -> Done:
    with context.services.db.write() as tx:
        if not saved.find(tx, "policy", name):
            _check_not_on_file(context, name)
        policy = _find(tx, name)
        for schedule in saved.listed(tx, "schedule"):
            if names_policy(schedule.document(tx), name):
                raise Conflict(f"The schedule {schedule.name} uses {policy.name}. Change that first.")
        for job in saved.listed(tx, "job"):
            if names_policy(job.document(tx)["settings"], name):
                raise Conflict(f"The next run of {job.name} uses {policy.name}. Change its settings first.")
        saved.remove(tx, "policy", name)
    return Done(f"Deleted the policy {policy.name}.")


def _save(
    context: Context,
    name: str,
    body: NewPolicy,
    holder: str,
    original: dict[str, Any],
    replaced: VersionCheck | None = None,
) -> PolicyLine:
    """`original` holds the secrets that are masked in the body. Without `replaced`, the name must be new."""
    if not re.fullmatch(r"[^\W_]([^/\\]{0,98}[^\s/\\])?", name) or not (
        name.isprintable() or names.is_allowed(name)
    ):
        raise FieldError(
            "name", "Give it a name of up to 100 characters, with a letter or digit first and no slash."
        )
    _check_not_on_file(context, name)
    db, document = context.services.db, {"name": name} | body.document("name")
    if len(body.model_dump_json().encode()) > MOST_BYTES:
        raise FieldError("url_rules", f"A policy may have {MOST_BYTES:,} bytes. Shorten it.")
    document = with_secrets_of(original, document)
    policy = policy_from_data(document, "request").policy
    for place, rule in enumerate(policy.proxy_rules):
        if f"://{MASK}@" in (rule.proxy_url or ""):
            remedy = f"Type its user name and password in place of {MASK}."
            raise FieldError(
                f"proxy_rules[{place}].proxy_url", f"No password is saved for this proxy. {remedy}"
            )
    fence_of(context).around_policy(policy)
    with db.write() as tx:
        if replaced:
            replaced.require(saved.stored(tx, "policy", name))
        elif saved.find(tx, "policy", name):
            raise Conflict(f"There is a policy called {shown(name)} already. Choose another name.")
        saved.save(tx, "policy", name, document, holder)
        return _saved_line(tx, _find(tx, name))


def _original(context: Context, name: str) -> dict[str, Any]:
    """A policy with its secrets, or nothing if there is none that can be read."""
    if on_file := _file_called(context, name):
        with suppress(HirselError):
            return policy_as_written(on_file[0])
    with context.services.db.read() as tx:
        return found.document(tx) if (found := saved.find(tx, "policy", name)) else {}


def _find(tx: Tx, name: str) -> Saved:
    if not (found := saved.find(tx, "policy", name)):
        raise NotFound(f"There is no policy called {shown(name)}.")
    return found


def _on_file(context: Context) -> list[tuple[Path, str]]:
    return policies_on_file(policy_folders(context.services.settings))


def _file_called(context: Context, name: str) -> tuple[Path, str] | None:
    wanted = fold(name)
    return next((each for each in _on_file(context) if wanted in map(fold, (each[1], each[0].stem))), None)


def _check_not_on_file(context: Context, name: str) -> None:
    if on_file := _file_called(context, name):
        where = (
            "built in" if on_file[0].parent == BUILT_IN else f"the file {on_file[0].name} in the jobs folder"
        )
        raise Conflict(
            f"{on_file[1]} is {where}, and cannot be changed here. Save a copy under another name."
        )


def _saved_line(tx: Tx, policy: Saved) -> PolicyLine:
    line = PolicyLine(policy.name, "api", True, {}, None, time_of(policy.changed_at), policy.holder)
    try:
        line.policy = without_secrets(policy.document(tx))
    except HirselError as error:
        line.error = str(error)
    return line


def _file_line(path: Path, name: str) -> PolicyLine:
    line = PolicyLine(name, "built-in" if path.parent == BUILT_IN else "folder", False, {})
    try:
        line.policy = without_secrets(policy_as_written(path))
    except HirselError:  # its message could leak a file that is not a policy
        line.error = f"{path.name} has mistakes. Whoever keeps that file on the server can mend them."
    return line
