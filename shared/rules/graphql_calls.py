"""Tells GraphQL queries from mutations."""

import re
from typing import Any, Literal

from graphql import GraphQLError, OperationDefinitionNode, OperationType, parse

from hirsel.shared.rules.change_words import code_says_change, words_in
from hirsel.shared.web.http.request_fields import flattened

# `persisted` is a call that names a document which only the server has.
GraphqlKind = Literal["query", "mutation", "persisted"]

_MAX_TOKENS = 20_000
_DOCUMENT_IDS = (
    "extensions.persistedQuery.sha256Hash",
    "documentId",
    "doc_id",
    "queryId",
    "query_hash",
    "id",
)
_CHANGES = re.compile(r"\b(mutation|subscription)\b[^{]{0,2000}\{")
_OWN_FIELDS = {"query", "variables", "operationName", "extensions", *_DOCUMENT_IDS}


def graphql_kind(call: dict[str, Any]) -> GraphqlKind | None:
    """None if the call is not GraphQL, or not only that."""
    given = call.get("query")
    texts = [
        each for each in (given if isinstance(given, list) else [given]) if isinstance(each, str) and each
    ]
    kinds = {_kind_of(text, call.get("operationName")) for text in texts}
    if "mutation" in kinds:
        return "mutation"
    if kinds == {"query"} and call.keys() <= _OWN_FIELDS:
        return "query"
    if texts or not document_id(call):
        return None
    name = str(call.get("operationName") or "")
    words = words_in(name)
    if words[-1:] == ["query"] or words[:1] == ["get"]:
        return "persisted"
    return "mutation" if words[-1:] == ["mutation"] or code_says_change(name) else "persisted"


def document_id(call: dict[str, Any]) -> str | None:
    """Which persisted document the call names, if any."""
    if call.keys().isdisjoint(("variables", "operationName", "extensions")):
        return None
    fields = flattened(call)
    named = [str(fields[name]) for name in (*_DOCUMENT_IDS, "operationName") if fields.get(name)]
    return " ".join(named) or None


def _kind_of(text: str, chosen: object) -> GraphqlKind | None:
    try:
        document = parse(text, no_location=True, max_tokens=_MAX_TOKENS)
    except (GraphQLError, RecursionError):
        return "mutation" if _CHANGES.search(text) else None  # the server's parser may be more lenient
    operations = [each for each in document.definitions if isinstance(each, OperationDefinitionNode)]
    named = [each for each in operations if each.name and each.name.value == chosen]
    kinds = {each.operation for each in named or operations}
    return None if not kinds else "query" if kinds == {OperationType.QUERY} else "mutation"
