"""What every API route shares: authentication, the log of changes, and JSON in and out."""

import inspect
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Annotated, Any, TypeVar, get_type_hints
from urllib.parse import unquote

import msgspec
from fastapi import APIRouter, Depends, Path, Request, Response
from fastapi.routing import APIRoute
from msgspec import Struct
from pydantic import AfterValidator, BaseModel, ConfigDict, model_validator
from starlette.concurrency import run_in_threadpool

from hirsel.server.api.change_records import recorded
from hirsel.server.api.description import answer_of
from hirsel.server.auth import caller_of, check_role, unauthorised
from hirsel.server.errors import FieldError
from hirsel.server.roles import Caller, need_of
from hirsel.shared.base.errors import Conflict, InputError, NotFound
from hirsel.shared.base.problems import JobError, Mistake

MAX_NESTING = 40

Handler = Callable[[Request], Coroutine[Any, Any, Response]]
F = TypeVar("F", bound=Callable[..., Any])

Name = Annotated[str, Path(), AfterValidator(lambda segment: unquote(segment))]


class Done(Struct):
    detail: str


class BodySpec(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _can_be_stored(cls, data: Any) -> Any:
        _check_storable(data, MAX_NESTING)
        return data


def _check_storable(value: Any, levels: int) -> None:
    if isinstance(value, str):
        try:
            if b"\0" in value.encode():
                raise ValueError("Some text holds a NUL character")
        except UnicodeEncodeError:
            raise ValueError("Some text is not valid Unicode") from None
    elif isinstance(value, int | float) and not -(2**63) <= value < 2**63:
        raise ValueError("A number is too large, or is not a number")
    elif isinstance(value, dict | list):
        if not levels:
            raise ValueError(f"The body is nested more than {MAX_NESTING} deep")
        for each in (*value, *value.values()) if isinstance(value, dict) else value:
            _check_storable(each, levels - 1)


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


Who = Annotated[Caller, Depends(_caller)]


@contextmanager
def blaming(field: str) -> Iterator[None]:
    """Turns an input error raised in the block into a FieldError for `field`."""
    try:
        yield
    except Mistake as mistake:
        raise FieldError(field, f"{mistake.cause}. {mistake.remedy}") from None
    except (NotFound, Conflict, JobError, FieldError):
        raise
    except InputError as error:
        raise FieldError(field, error.remark.text, error.remedy) from None


@contextmanager
def refusing_as(kind: type[NotFound | Conflict]) -> Iterator[None]:
    """Turns an input error raised in the block into a 404 or 409, where it would otherwise be a 422."""
    try:
        yield
    except InputError as error:
        raise kind(error.remark.text, error.remedy) from None


def changes_nothing(endpoint: F) -> F:
    """Marks a POST that changes nothing, so that it is left out of the log of changes."""
    endpoint.__dict__["changes_nothing"] = True
    return endpoint


class JsonAnswer(Response):
    media_type = "application/json"

    def __init__(self, value: Any, status: int) -> None:
        super().__init__(msgspec.json.encode(value), status)
        self.value = value


class ApiRoute(APIRoute):
    """Checks the caller's role itself: a route could forget a dependency, and one runs only after the body is read."""

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        returned = get_type_hints(endpoint).get("return", Response)
        status = options.get("status_code") or 200
        if not (inspect.isclass(returned) and issubclass(returned, Response)):
            options["responses"] = {status: answer_of(returned)} | (options.get("responses") or {})
        options["response_model"] = None
        options["openapi_extra"] = {"x-role": need_of(endpoint).role} | (options.get("openapi_extra") or {})
        super().__init__(path, _answering_json(endpoint, status), **options)

    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            if need_of(self.endpoint).role == "anyone":
                return await handle(request)
            if not (caller := await run_in_threadpool(caller_of, request)):
                raise unauthorised()
            request.state.caller = caller
            check_role(caller, request)
            if request.method == "GET" or getattr(self.endpoint, "changes_nothing", False):
                answer = await handle(request)
                if etag := getattr(request.state, "etag", None):
                    answer.headers["ETag"] = etag
                return answer
            return await recorded(handle, request, caller.holder, self.name.replace("_", " "))

        return guarded


def api_router(tag: str, prefix: str = "/api") -> APIRouter:
    return APIRouter(
        prefix=prefix, tags=[tag], route_class=ApiRoute, generate_unique_id_function=lambda route: route.name
    )


def _answering_json(endpoint: Callable[..., Any], status: int) -> Callable[..., Any]:
    def answer(value: Any) -> Response:
        return value if isinstance(value, Response) else JsonAnswer(value, status)

    @wraps(endpoint)
    def blocking(**arguments: Any) -> Response:
        return answer(endpoint(**arguments))

    @wraps(endpoint)
    async def waiting(**arguments: Any) -> Response:
        return answer(await endpoint(**arguments))

    return waiting if inspect.iscoroutinefunction(endpoint) else blocking
