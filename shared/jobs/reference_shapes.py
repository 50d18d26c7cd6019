"""Secrets, scripts and cookies as they are written: the value itself, or where to find it."""

import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from hirsel.shared.base.problems import Mistake, SourcePosition
from hirsel.shared.jobs.cookie_files import read_cookies
from hirsel.shared.jobs.shapes import UNSTORABLE, Shape, text

MAX_SCRIPT_BYTES = 2**20
MAX_SECRET_LENGTH = 1024

_SCRIPT_NAME = re.compile(r"[\w~./\\ -]{1,500}\.m?js")


class Reference(NamedTuple):
    kind: Literal["env", "file"]
    name: str
    at: SourcePosition


def check_secret(secret: str) -> str:
    """Validates a secret, without trimming it or quoting it in an error."""
    if not secret:
        raise Mistake("is empty", "Give a value.")
    if len(secret) > MAX_SECRET_LENGTH:
        raise Mistake(f"is longer than {MAX_SECRET_LENGTH:,} characters", "Check that it is the right value.")
    if re.search("[\x00\r\n\ud800-\udfff]", secret):
        raise Mistake("is not one line of text", "Give only the value itself.")
    return secret


def check_script(script: str) -> str:
    if UNSTORABLE.search(script) or not script.strip():
        raise Mistake("is not a script", "Give JavaScript, as UTF-8 text.")
    if len(script.encode()) > MAX_SCRIPT_BYTES:
        raise Mistake(f"is larger than {MAX_SCRIPT_BYTES // 2**20} MiB", "Shorten the script.")
    return script


def _secret(value: Any, at: SourcePosition) -> Any:
    if isinstance(value, Mapping) and list(value) in (["env"], ["file"]):
        ((kind, name),) = value.items()
        return Reference(kind, text(name), at)
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise Mistake("is not text", "Put it in quotes, or write {env: NAME} or {file: PATH}.")
    return check_secret(str(value).rstrip("\n")) if value != "" else None


def _script(value: Any, at: SourcePosition) -> Any:
    if not isinstance(value, str):
        raise Mistake("is not text", "Give a file's name, or the script after 'behavior: |'.")
    if _SCRIPT_NAME.fullmatch(value.strip()):
        return Reference("file", str(value).strip(), at)
    return check_script(str(value))


def _cookies(value: Any, at: SourcePosition) -> str:
    if not isinstance(value, str):
        raise Mistake("is not text", "Give the text of a cookie file after 'cookies: |', or use cookie_file.")
    try:
        return read_cookies(value.encode(errors="replace"), at)
    except Mistake as mistake:
        where = f"line {mistake.line} of its text " if mistake.line else ""
        raise Mistake(where + mistake.cause, mistake.remedy) from None


def _only(key: str) -> dict[str, Any]:
    return {"type": "object", "properties": {key: {"type": "string"}}, "required": [key], "maxProperties": 1}


SECRET = Shape(_secret, {"anyOf": [{"type": ["string", "number"]}, _only("env"), _only("file")]})
SCRIPT = Shape(_script, {"type": "string"})
COOKIES = Shape(_cookies, {"type": "string"})
FILE = Shape(lambda value, at: Reference("file", text(value), at), {"type": "string"})
