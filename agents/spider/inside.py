"""The process in which a user's spider runs. Nothing else imports its code."""

import inspect
import signal
import traceback
from collections.abc import Iterable, Mapping
from importlib.metadata import entry_points
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from hirsel.agents.spider.api import Follow, Response
from hirsel.shared.runtime.spider_kinds import GROUP
from hirsel.shared.web.urls import resolve

MAX_YIELDS = 100_000
MAX_YIELDED_BYTES = 8 * 2**20
LOADING_SECONDS = 60

_GRACE = 5  # seconds after its worker should have killed it
_NOT_HTTP = "about:invalid"  # which scope refuses, and so counts


class ParseResult(Struct):
    items: list[bytes] = []
    links: list[str] = []
    failure: str | None = None


class _Unusable(Exception):
    """The spider broke its side of the contract."""


def serve(worker: Connection, name: str, seconds: str) -> None:
    """The alarms end it if it hangs once its worker has been killed."""
    signal.alarm(LOADING_SECONDS + _GRACE)
    try:
        spider = _load(name)
    except BaseException as error:
        worker.send_bytes(msgspec.msgpack.encode(_failure(error)))
        return
    answer = ParseResult()
    while True:
        signal.alarm(0)
        worker.send_bytes(msgspec.msgpack.encode(answer))
        response = msgspec.msgpack.decode(worker.recv_bytes(), type=Response)
        signal.alarm(int(seconds) + _GRACE)
        answer = answer_for(spider, response)


def _load(name: str) -> Any:
    targets = {point.value: point for point in entry_points(group=GROUP, name=name)}
    if len(targets) != 1:
        raise _Unusable(f"its name must be registered once, and is for: {', '.join(targets) or 'nothing'}")
    target, point = targets.popitem()
    kind = point.load()
    if not (inspect.isclass(kind) and callable(getattr(kind, "parse", None))):
        raise _Unusable(f"{target} is not a class with a parse method")
    return kind()


def answer_for(spider: Any, response: Response) -> ParseResult:
    """All that the spider yields for the page, or else why none of it counts."""
    try:
        return _gather(spider.parse(response), response.url)
    except BaseException as error:  # sys.exit() too
        return _failure(error)


def _gather(yielded: Any, page_url: str) -> ParseResult:
    if yielded is None:
        return ParseResult()
    if isinstance(yielded, str | bytes | Mapping) or not isinstance(yielded, Iterable):
        raise _Unusable(f"parse returned {_kind_of(yielded)}, where it should yield, and not be async")
    items: list[bytes] = []
    links: dict[str, None] = {}
    size = 0
    for count, each in enumerate(yielded, 1):
        if isinstance(each, dict):
            items.append(_as_json(each))
            size += len(items[-1])
        elif isinstance(each, Follow) and isinstance(each.url, str):
            url = resolve(str(each.url), page_url) or _NOT_HTTP
            size += 0 if url in links else len(url)
            links[url] = None
        else:
            what = f"a Follow of {_kind_of(each.url)}" if isinstance(each, Follow) else _kind_of(each)
            raise _Unusable(f"parse yielded {what}, where it should yield a dict or Follow(url)")
        if count > MAX_YIELDS or size > MAX_YIELDED_BYTES:
            raise _Unusable(f"parse yielded over {MAX_YIELDS:,} things or {MAX_YIELDED_BYTES:,} bytes")
    return ParseResult(items, list(links))


def _as_json(item: dict[Any, Any]) -> bytes:
    try:
        return msgspec.json.encode(item, enc_hook=_plain)
    except (TypeError, ValueError, RecursionError, msgspec.EncodeError) as error:
        raise _Unusable(f"parse yielded an item that is not JSON: {error}") from None


def _plain(value: object) -> str:
    if isinstance(value, str):  # lxml and Beautiful Soup give subclasses
        return str.__str__(value)
    raise TypeError(f"it holds {_kind_of(value)}")


def _kind_of(value: object) -> str:
    return "None" if value is None else f"a value of type {type(value).__name__}"


def _failure(error: BaseException) -> ParseResult:
    if isinstance(error, _Unusable):
        text = str(error)
    else:
        last = traceback.extract_tb(error.__traceback__)[-1]
        said = traceback.format_exception_only(error)[-1].strip()[:500]
        text = f"{said} ({Path(last.filename).name}, line {last.lineno})"
    return ParseResult(failure=text.encode(errors="backslashreplace").decode())
