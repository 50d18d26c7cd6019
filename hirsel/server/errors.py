"""Turns errors into JSON responses, all of the same shape."""

import re
from collections.abc import Mapping, Sequence

import msgspec
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from msgspec import Struct
from starlette.exceptions import HTTPException
from starlette.routing import Match

from hirsel.server.setting_words import label_of
from hirsel.shared.archive.remote_records import NodeFault
from hirsel.shared.base.errors import Conflict, HirselError, InputError, NotFound, TransientError
from hirsel.shared.base.masks import mask_credentials
from hirsel.shared.base.problems import MAX_PRINTED, JobError, Problem
from hirsel.shared.base.remedies import Remark, Remedy
from hirsel.shared.web.warc.ranges import BadRange

_CHOICE = re.compile(r"str|float|(list|dict)\[.*")  # how pydantic names the types that a field may have
_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")


class FieldProblem(Struct):
    field: str | None
    message: str
    line: int | None = None
    brief: str | msgspec.UnsetType = msgspec.UNSET  # the message without the field's path, to show beside it
    remedy: Remedy | msgspec.UnsetType = msgspec.UNSET  # if given, `brief` leaves out its words
    plain: str | msgspec.UnsetType = msgspec.UNSET  # the message with its path in the console's words

    @classmethod
    def of(cls, problem: Problem) -> "FieldProblem":
        message = _sendable(f"{problem.cause}. {problem.remedy}".rstrip())
        fault = cls(_sendable(problem.field) or None, message, problem.line)
        if problem.advice:
            fault.brief, fault.remedy = _sendable(f"{problem.bare_cause or problem.cause}."), problem.advice
        elif problem.path:
            bare = _sendable(f"{problem.bare_cause}. {problem.remedy}".rstrip())
            fault.plain = f"{_sendable(label_of(problem.path))}: {bare}"
            if problem.path_only_names_field:
                fault.brief = bare
        return fault

    def __str__(self) -> str:
        return f"line {self.line}: {self.message}" if self.line else self.message


class ErrorBody(Struct):
    detail: str
    errors: list[FieldProblem]
    remark: Remark | msgspec.UnsetType = msgspec.UNSET  # `detail` as a cause and a remedy, if it has one


class FieldError(InputError):
    """A mistake in one field or parameter of a request."""

    def __init__(self, field: str, message: str, remedy: Remedy | None = None) -> None:
        super().__init__(message, remedy)
        self.field = field


def explain_errors(app: FastAPI) -> None:
    for kind in (HirselError, OSError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _explain)


def error_answer(
    status: int,
    detail: str | Remark,
    faults: Sequence[FieldProblem] = (),
    headers: Mapping[str, str] | None = None,
) -> Response:
    body = ErrorBody(_sendable(str(detail)), list(faults))
    if isinstance(detail, Remark) and detail.remedy:
        body.remark = Remark(_sendable(detail.text), detail.remedy)
    return Response(msgspec.json.encode(body), status, headers, "application/json")


def faults_of(problems: Sequence[Problem]) -> list[FieldProblem]:
    return [FieldProblem.of(problem) for problem in problems[:MAX_PRINTED]]


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        headers = {"Allow": _allowed(request)} if error.status_code == 405 else error.headers
        return error_answer(error.status_code, error.detail, headers=headers)
    if isinstance(error, RequestValidationError):
        # Leave out the rejected input, which may be a secret.
        faults = [_invalid(each["loc"], each["type"], each["msg"]) for each in error.errors()[:MAX_PRINTED]]
        faults = list({each.field: each for each in reversed(faults)}.values())[::-1]
        lines = (f"{each.field}: {each.message}" if each.field else each.message for each in faults)
        return error_answer(422, "\n".join(lines), faults)
    if isinstance(error, JobError):
        faults = faults_of(error.problems)
        return error_answer(422, "\n".join(map(str, faults)), faults)
    cause = error.strerror if isinstance(error, OSError) else error
    detail = error.remark if isinstance(error, HirselError) else Remark(f"Cannot read a file: {cause}.")
    faults = [FieldProblem(error.field, _sendable(str(detail)))] if isinstance(error, FieldError) else []
    if faults and detail.remedy:
        faults[0].brief, faults[0].remedy = _sendable(detail.text), detail.remedy
    return error_answer(_status_of(error, request.url.path.startswith("/api/")), detail, faults)


def _invalid(place: Sequence[str | int], kind: str, message: str) -> FieldProblem:
    if kind == "json_invalid":
        return FieldProblem(None, "The body is not valid JSON.")
    if len(place) == 1 and kind != "value_error":
        return FieldProblem(None, "Send a JSON object, with `Content-Type: application/json`.")
    steps = [step for step in place[1:] if not _CHOICE.fullmatch(str(step))]
    field = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
    return FieldProblem(
        _sendable(field[1:200]) or None, _sendable(f"{message.removeprefix('Value error, ')}.")
    )


def _status_of(error: Exception, in_api: bool) -> int:
    if isinstance(error, InputError):
        kinds = {BadRange: 416, NotFound: 404, Conflict: 409, InputError: 422 if in_api else 400}
        return next(status for kind, status in kinds.items() if isinstance(error, kind))
    if isinstance(error, NodeFault) and error.gone:
        return 410
    if isinstance(error, TransientError | OSError):
        return 503
    return 409 if in_api else 500  # such as a WARC that has gone, which the text explains


def _allowed(request: Request) -> str:
    """The Allow header of a 405. Starlette would list only the methods of the first route with this path."""

    def answers(method: str) -> bool:
        scope = {"type": "http", "path": request.scope["path"], "method": method, "headers": []}
        return any(route.matches(scope)[0] is Match.FULL for route in request.app.routes)

    return ", ".join(filter(answers, _METHODS))


def _sendable(text: str) -> str:
    return mask_credentials(text).encode(errors="replace").decode()
