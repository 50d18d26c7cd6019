"""Logs each request that changes something: on what, what differs, and how it ended."""

from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import unquote

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from hirsel.server import api_changes
from hirsel.server.api.differences import differences, fields_at
from hirsel.server.api_changes import Outcome
from hirsel.server.auth import Context
from hirsel.server.setting_words import Fields
from hirsel.shared.base.errors import Conflict, HirselError, InputError, TransientError, cause_of
from hirsel.shared.base.masks import mask_credentials
from hirsel.shared.frontier.steer import change_log


async def recorded(
    handle: Callable[[Request], Awaitable[Response]], request: Request, holder: str, action: str
) -> Response:
    context: Context = request.app.state.context
    path = request.scope["path"]

    async def write(step: Callable[..., Any], *arguments: Any) -> Any:
        def in_transaction() -> Any:
            with context.services.db.write(durable=False) as tx:  # the change's own commit syncs it
                return step(tx, *arguments)

        return await run_in_threadpool(in_transaction)

    async def fields() -> Fields:
        is_edit = request.method in ("PUT", "PATCH")
        return (
            await run_in_threadpool(context.services.db.query, fields_at, path) if is_edit else None
        ) or {}

    await request.body()  # read first, so an oversized or endless body logs no change
    before = await fields()
    change = await write(api_changes.begin, holder, action, request.method, path)
    try:
        with change_log.acting_as(holder):
            answer = await handle(request)
    except Exception as error:
        if ending := _ending_of(error):
            detail = mask_credentials(" — ".join(filter(None, (_named_in(request), ending[1]))))
            await write(api_changes.complete, change, _job_of(request), detail, ending[0])
        else:
            await write(api_changes.withdraw, change)
        raise
    value = getattr(answer, "value", None)
    subject = getattr(value, "domain", None) or getattr(value, "name", None) or _named_in(request)
    edits = differences(before, await fields())
    detail = " — ".join(filter(None, (getattr(value, "detail", None) or subject, edits)))
    await write(api_changes.complete, change, _job_of(request), detail, "done")
    return answer


def _ending_of(error: Exception) -> tuple[Outcome, str] | None:
    """None for a request that was only mistyped, which is not worth a record."""
    if isinstance(error, HTTPException):
        return ("refused", error.detail) if error.status_code in (409, 412) else None
    if isinstance(error, InputError | RequestValidationError) and not isinstance(error, Conflict):
        return None
    if isinstance(error, HirselError) and not isinstance(error, TransientError):
        return "refused", cause_of(error)
    return "failed", "It failed, perhaps part of the way through."


def _job_of(request: Request) -> str | None:
    return unquote(request.path_params.get("job", "")) or getattr(request.state, "job", None)


def _named_in(request: Request) -> str:
    return unquote(request.path_params.get("domain") or request.path_params.get("name") or "")
