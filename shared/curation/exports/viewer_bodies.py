"""The request bodies to put in a WACZ's index, so that ReplayWeb.page gives each POST its own answer.

For a request that it does not hold exactly, that viewer takes the capture of the same path whose fields are most alike.
A few characters that two random tokens share count for more there than a page's number. So the index leaves out the
fields that change whatever is asked for. pywb goes by a line's key, which stays as it is.
"""

import re
from collections.abc import Collection, Sequence
from urllib.parse import parse_qsl, urlencode

from more_itertools import unique_everseen
from msgspec import Struct

from hirsel.shared.archive.cdx.store import Line
from hirsel.shared.web.cache_busters import without_cache_busters
from hirsel.shared.web.http.headers import first
from hirsel.shared.web.twin_requests import fields_in, selects_a_page
from hirsel.shared.web.warc.request_bodies import MAX_QUERY_LENGTH, whole_query
from hirsel.shared.web.warc.request_keys import RecordedRequest

MOST_FIELDS = 500  # of all the POSTs to one path
_LARGEST_BODY = 2**20
_LONGEST_VALUE = 1024  # characters that the viewer compares
# The viewer keeps only so much of an address and its body, unless the answer has one of these types.
_KEPT_LENGTH = 512
_KEPT_WHOLE = re.compile(r"text/(html|javascript)|application/(json|(x-)?javascript|octet-stream)")
_RANDOM = re.compile(r"(?=.*\d)[\w+/=.-]{8,}", re.ASCII)
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_ABSENT = "!"  # is like no value, and sorts first, so it wins a tie when the request lacks the field too


class IndexedPost(Struct):
    line: Line
    query: str  # its body, as pywb keys it
    fields: list[tuple[str, str]]

    @classmethod
    def of(cls, line: Line, request: RecordedRequest) -> "IndexedPost":
        kind, body = first(request.headers, "content-type") or "", request.body[:_LARGEST_BODY]
        is_form = kind.startswith("application/x-www-form-urlencoded")
        query = body.decode(errors="replace") if is_form else whole_query(kind, body)
        fields = parse_qsl(query, keep_blank_values=is_form or kind.startswith("multipart/"))
        return cls(line, request.query, [(name, value[:_LONGEST_VALUE]) for name, value in fields])

    @property
    def is_cut_short(self) -> bool:
        length = len(f"{self.line.url}?__wb_method=POST&{self.query}")
        is_kept = length <= _KEPT_LENGTH or _KEPT_WHOLE.fullmatch(self.line.mime or "")
        return not is_kept or len(self.query) >= MAX_QUERY_LENGTH


def bodies_for_viewer(posts: Sequence[IndexedPost]) -> list[str]:
    """One for each of a path's POSTs. They are unchanged where the viewer finds the right ones as they are."""
    unchanged = [post.query for post in posts]
    names = list(unique_everseen(name for post in posts for name, _ in post.fields))
    if len(posts) < 2 or len(names) > MOST_FIELDS:
        return unchanged
    calls = [_by_name(post) for post in posts]
    varying = [name for name in names if len({call.get(name) for call in calls}) > 1]
    tokens = _tokens_among(varying, posts, calls)
    telling = [name for name in varying if name not in tokens]
    is_cut = any(post.is_cut_short for post in posts)
    has_pages = bool(telling) or len({post.line.url for post in posts}) > 1
    if not (has_pages and (tokens or is_cut)) or any(_misleads(name, calls) for name in telling):
        return unchanged
    kept = telling if is_cut else [name for name in names if name not in tokens]
    # The likeness is an average, so a body with fewer fields would have an advantage.
    return [
        urlencode([(name, value) for name in kept for value in call.get(name, [_ABSENT])], safe=_ABSENT)
        for call in calls
    ]


_Call = dict[str, tuple[str, ...]]


def _by_name(post: IndexedPost) -> _Call:
    call: dict[str, list[str]] = {}
    for name, value in post.fields:
        call.setdefault(name, []).append(value)
    return {name: tuple(values) for name, values in call.items()}


def _tokens_among(names: Collection[str], posts: Sequence[IndexedPost], calls: Sequence[_Call]) -> set[str]:
    """Tokens, counters and clocks. One of no known name counts only if the answers can be told apart without it."""
    fleeting = {
        name for name in names if not selects_a_page(name.lower()) and _is_fleeting(name, posts, calls)
    }
    named = {name for name in fleeting if all(_is_known_token(name, call) for call in calls if name in call)}
    random = {name for name in fleeting - named if all(map(_RANDOM.fullmatch, _values(name, calls)))}
    answers = _answers_told_apart(posts, calls, named)
    for name in sorted(random):
        if _answers_told_apart(posts, calls, named | {name}) >= answers:
            named.add(name)
    return named


def _is_fleeting(name: str, posts: Sequence[IndexedPost], calls: Sequence[_Call]) -> bool:
    """Only an exact match goes by time, so in a package of several launches a value that is sent twice must stay."""
    sent = [(post.line.filename, call[name]) for post, call in zip(posts, calls, strict=True) if name in call]
    launches, values = (len(set(each)) for each in zip(*sent, strict=True))
    return values > launches and (launches == 1 or values == len(sent))


def _is_known_token(name: str, call: _Call) -> bool:
    key = "?" + "&".join(f"{each}={values[0].replace('&', '')}" for each, values in call.items())
    return name.lower() not in fields_in(without_cache_busters(key.lower()))


def _answers_told_apart(posts: Sequence[IndexedPost], calls: Sequence[_Call], without: set[str]) -> int:
    """How many distinct answers could still be asked for, counting each launch's apart."""
    answers = {
        (
            post.line.filename,
            post.line.url,
            *sorted(each for each in call.items() if each[0] not in without),
        ): post
        for post, call in zip(posts, calls, strict=True)
    }
    return len({(post.line.filename, post.line.digest) for post in answers.values()})


def _misleads(name: str, calls: Sequence[_Call]) -> bool:
    """The viewer finds a near number more alike than a blank, or than the very value if the name starts with `_`."""
    values = _values(name, calls)
    return any(map(_NUMBER.fullmatch, values)) and ("" in values or name.startswith("_"))


def _values(name: str, calls: Sequence[_Call]) -> set[str]:
    return {value for call in calls for value in call.get(name, ())}
