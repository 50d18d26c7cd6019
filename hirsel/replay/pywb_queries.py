"""Runs in pywb's Python: gives a script's query the answer that was captured for it, and never another page's."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from io import BytesIO
from itertools import chain, islice
from typing import Any
from urllib.parse import unquote

from pywb.apps.rewriterapp import RewriterApp
from pywb.utils.canonicalize import canonicalize
from pywb.warcserver.index.fuzzymatcher import FuzzyMatcher
from warcio.timeutils import timestamp_to_sec

from hirsel.shared.web.cache_busters import without_cache_busters
from hirsel.shared.web.twin_requests import MAX_KEY, digests_of, fields_in, is_another_page, twins_of
from hirsel.shared.web.warc.request_bodies import MAX_QUERY_LENGTH, whole_query

CLOSEST_CAPTURES = 100
MOST_NEIGHBOURS = 5000  # captures of one path that are searched for a twin
MOST_LONG_REQUESTS = 300  # that are compared in full, nearest in time first
LONGEST_RENUMBERED = 32 * 2**20  # of an answer
_METHOD = "__wb_method="
_DATA = re.compile("json|html|xml$|text/plain|csv|revisit")
_LONGEST_COUNTER = 64

AskIndex = Callable[[dict[str, Any]], Iterator[Any]]
AskDigests = Callable[[str, str], list[str]]  # of the request for the record in this WARC, at this offset


class QueryMatcher:
    def __init__(self, ask: AskIndex, ask_digests: AskDigests) -> None:
        self._ask = ask
        self._digests_of = lru_cache(10 * MOST_LONG_REQUESTS)(ask_digests)

    def captures_for(self, params: dict[str, Any], exact: Iterator[Any]) -> Iterator[Any]:
        """`exact` are the captures that the index has under the request's key. Both come nearest in time first."""
        url = _whole_url(params)
        key = canonicalize(url) if len(url) > MAX_QUERY_LENGTH else params["key"].decode()
        if len(key) >= MAX_KEY and _METHOD in key:
            twins = self._by_whole_request(key, params["closest"], exact)
        else:
            exact = (each for each in exact if "?" not in key or len(key) < MAX_KEY or _key_of(each) == key)
            if first := list(islice(exact, 1)):
                return chain(first, exact)
            if "?" not in key:
                return iter(())
            near = [(_key_of(each), each) for each in self.neighbours(key)]
            keys = twins_of(key, {its_key for its_key, _ in near})
            twins = [each for its_key, each in near if its_key in keys]
        for twin in twins:
            twin["is_fuzzy"], twin["counters"] = "1", json.dumps(_counters(url, key, _key_of(twin)))
        return iter(by_distance(twins, params["closest"]))

    def neighbours(self, key: str) -> list[Any]:
        path = key.partition("?")[0]
        return [
            *self._ask({"urlkey": f"{path}?", "matchType": "prefix", "limit": MOST_NEIGHBOURS}),
            *self._ask({"urlkey": path, "limit": CLOSEST_CAPTURES}),
        ]

    def _by_whole_request(self, key: str, closest: str, exact: Iterator[Any]) -> list[Any]:
        """An index key holds only the start of a long body, so the stored requests themselves are compared."""
        posts = [each for each in self.neighbours(key) if len(each["urlkey"]) >= MAX_KEY - _LONGEST_COUNTER]
        posts = by_distance(posts, closest)
        stored = [
            (self._digests_of(each["filename"], each["offset"]), each) for each in posts[:MOST_LONG_REQUESTS]
        ]
        for wanted in digests_of(key):
            if found := [each for digests, each in stored if wanted in digests]:
                return found
        return [each for each in exact if not self._digests_of(each["filename"], each["offset"])]


def by_distance(captures: Iterable[Any], closest: str) -> list[Any]:
    """Nearest in time first."""
    target = timestamp_to_sec(closest)
    return sorted(captures, key=lambda each: abs(timestamp_to_sec(each["timestamp"]) - target))


def _key_of(capture: Any) -> str:
    """The index cuts long keys, but a GET's can be made again from its URL."""
    key: str = capture["urlkey"]
    return key if len(key) < MAX_KEY or _METHOD in key else str(canonicalize(capture["url"]))


def _whole_url(params: dict[str, Any]) -> str:
    """The URL with all of the request's body in it, of which pywb takes only the start."""
    url: str = params["url"]
    with_body: str = params.get("alt_url") or url
    if len(with_body) - len(url) < MAX_QUERY_LENGTH:
        return with_body
    request = params["_input_req"]
    query = whole_query(request._get_content_type() or "", request.env["wsgi.input"].getvalue())
    return f"{url}{'&' if '?' in url else '?'}{_METHOD}{request.get_req_method()}&{query}"


def _counters(url: str, key: str, captured_key: str) -> dict[str, tuple[str | None, str]]:
    """The short fields in which a request differs from its twin: as they were, if that is known, and as they are."""
    then, idle = fields_in(captured_key), fields_in(key).keys() - fields_in(without_cache_busters(key)).keys()
    counters = {}
    for name, new in fields_in(url).items():
        old = then.get(name.lower())
        differs = old != new.lower() if old else name.lower() in idle
        if differs and max(len(name), len(old or ""), len(new)) <= _LONGEST_COUNTER:
            counters[re.sub(r"\.\d+_$", "", name)] = old and unquote(old), unquote(new)
    return counters


def _renumber(record: Any, counters: dict[str, list[str]]) -> None:
    """A script discards an answer that repeats an older counter than it sent, so the answer gets the new one."""
    headers = record.http_headers
    if not (
        0 < (record.length or 0) <= LONGEST_RENUMBERED
        and _DATA.search(headers.get_header("Content-Type", ""))
    ):
        return
    stored = record.raw_stream.read()
    record.raw_stream = BytesIO(stored)
    try:
        answer = json.loads(record.content_stream().read(LONGEST_RENUMBERED))
    except (ValueError, RecursionError):
        answer = None
    record.raw_stream = BytesIO(stored)
    repeated = [
        name
        for name, (old, _) in counters.items()
        if isinstance(answer, dict) and name in answer and old in (None, str(answer[name]).lower())
    ]
    for name in repeated:
        new = counters[name][1]
        answer[name] = int(new) if isinstance(answer[name], int) and new.isdecimal() else new
    if repeated:
        body = json.dumps(answer).encode()
        record.raw_stream = BytesIO(body)
        headers.remove_header("Content-Encoding")
        headers.remove_header("Transfer-Encoding")
        headers.replace_header("Content-Length", str(len(body)))


def keep_pages_apart(matcher: QueryMatcher) -> None:
    """By itself, pywb answers rows.json?page=7 with any capture of rows.json."""
    usual_match, usual_marks = FuzzyMatcher.match_general_fuzzy_query, RewriterApp._add_custom_params

    def match(fuzzy: Any, url: str, key: str, cdx: Any, cache: dict[Any, Any]) -> bool:
        if not usual_match(fuzzy, url, key, cdx, cache) or (_METHOD in key) != (_METHOD in cdx["urlkey"]):
            return False
        if not _DATA.search(cdx.get("mime", "")) or "svg" in cdx["mime"]:
            return True
        if "query_matters" not in cache:
            answers = {(_key_of(each), each.get("digest")) for each in matcher.neighbours(key)}
            cache["query_matters"] = all(len(set(column)) > 1 for column in zip(*answers, strict=True))
        is_twin = bool(twins_of(_without_tracking(key), [_without_tracking(_key_of(cdx))]))
        return is_twin or not (cache["query_matters"] or is_another_page(key, _key_of(cdx)))

    def mark(app: Any, cdx: Any, headers: Any, options: Any, record: Any) -> None:
        usual_marks(app, cdx, headers, options, record)
        if counters := json.loads(cdx.get("counters", "{}")):
            _renumber(record, counters)

    FuzzyMatcher.match_general_fuzzy_query, RewriterApp._add_custom_params = match, mark


def _without_tracking(key: str) -> str:
    return re.sub(r"(?<=[?&])utm_[^&]*", "", key)
