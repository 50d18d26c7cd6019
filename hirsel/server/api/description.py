"""The OpenAPI document. FastAPI describes the requests, and msgspec describes the responses."""

from typing import Any

import msgspec
from fastapi import FastAPI

from hirsel.server.errors import ErrorBody

_REFERENCE = "#/components/schemas/{name}"
_PLACEHOLDER = "x-answer"
_REFUSALS = {"4XX": "The request was refused.", "503": "The database, the broker or a file is out of reach."}

_answers: list[Any] = [ErrorBody]


def answer_of(kind: Any) -> dict[str, Any]:
    """A placeholder for a response type. `describe` fills them all in together, so that their names are unique."""
    _answers.append(kind)
    return {"content": {"application/json": {"schema": {_PLACEHOLDER: len(_answers) - 1}}}}


def file_of(*media_types: str) -> dict[int | str, dict[str, Any]]:
    return {200: {"description": "The file.", "content": {each: {} for each in media_types}}}


def describe(app: FastAPI) -> dict[str, Any]:
    document: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(app.openapi()))
    schemas, named = msgspec.json.schema_components(_answers, ref_template=_REFERENCE)
    components = document.setdefault("components", {})
    requests = {name: each for name, each in components["schemas"].items() if "ValidationError" not in name}
    if clashing := requests.keys() & named.keys():
        raise TypeError(f"A request and an answer are both called {min(clashing)}.")
    components["schemas"] = requests | named
    components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    for operations in document["paths"].values():
        for operation in operations.values():
            _complete(operation, schemas)
            operation["security"] = [] if operation.get("x-role") == "anyone" else [{"token": []}]
    return document


def _complete(operation: dict[str, Any], schemas: tuple[dict[str, Any], ...]) -> None:
    answers = operation["responses"]
    answers.pop("422", None)
    for answer in answers.values():
        content = answer.get("content", {}).get("application/json", {})
        if (number := content.get("schema", {}).get(_PLACEHOLDER)) is not None:
            content["schema"] = schemas[number]
    for status, meaning in _REFUSALS.items():
        answers.setdefault(
            status, {"description": meaning, "content": {"application/json": {"schema": schemas[0]}}}
        )
    for parameter in operation.get("parameters", ()):
        # A query has no null: a parameter is only left out.
        choices = [each for each in parameter["schema"].pop("anyOf", ()) if each != {"type": "null"}]
        parameter["schema"] |= choices[0] if len(choices) == 1 else {"anyOf": choices} if choices else {}
