"""Whether a WebSocket or an event stream brings a page content, or only keeps it in touch with its server."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec
from msgspec import Struct

from hirsel.shared.rules.omissions import Omission
from hirsel.shared.rules.roles import is_tracker
from hirsel.shared.web.urls import split

_FEW_WORDS = 50  # a page with fewer words, and
_FEW_PICTURES = 3  # fewer pictures, is a shell that waits for its content
_LEAST_CONTENT = 3  # distinct words in all of a channel's messages
_LONGEST_MESSAGE = 2**16
_LONGEST_SIGNAL = 400  # characters; a longer message is read even if it begins as a greeting
_DEEPEST = 8

# Programs name these things in English, whatever language their pages are in.
_PRESENCE = frozenset({"online", "presence", "typing", "viewers", "visitors"})
_UPKEEP = frozenset(
    "analytics heartbeat hmr keepalive livereload ping pong presence reload telemetry webpack".split()  # noqa: SIM905
)
_GREETINGS = frozenset(
    """ack alive connected connection handshake hello id join joined leave sid subscribed subscription users
    welcome""".split()  # noqa: SIM905
)
_SIGNALS = _PRESENCE | _UPKEEP | _GREETINGS
_LABELS = frozenset({"action", "command", "event", "kind", "method", "msg", "op", "status", "type"})
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_TERMS = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]{2}|\S+")  # Chinese and Japanese have no spaces
_ID = re.compile(r"[\d:.+TZ-]{10,}|(?=.*\d)[A-Za-z0-9+/=_]{16,}|[0-9a-f-]{32,}")
_WRITES = re.compile(
    r"innerHTML|innerText|textContent|insertAdjacent|insertRow|createElement|replaceChildren"
    r"|\.(?:append\w*|prepend|html|text)\s*\("
)
_ADDS_ELEMENTS = re.compile(r"innerHTML|insertAdjacent|insertRow|createElement|\.(?:append\w*|html)\s*\(")
_ASSIGNS = re.compile(r"\.(?!onmessage|href)\w+\s*\+?=[^=>]")
_CALLS = re.compile(r"([\w$]+)\s*\(")
_IDLE_CALLS = frozenset(
    """Date clearTimeout close debug function if includes info log now parse reload send setInterval setTimeout
    stringify switch warn""".split()  # noqa: SIM905
)


class PageSocket(Struct):
    """A WebSocket that a page tried to open."""

    url: str  # with http or https for its scheme
    protocols: list[str]
    handlers: str  # the source of its listeners for messages, or else of those for its opening


class Heard(Struct):
    """What a socket's server said to a client that said nothing."""

    is_absent: bool = False  # there is no socket at that address, so a reader gets nothing either
    messages: list[str] = []


def is_housekeeping(socket: PageSocket, page_url: str) -> bool:
    """Whether the socket's name, or its lack of listeners, shows that it brings no content."""
    parts = split(socket.url)
    if parts.host != split(page_url).host and is_tracker(parts.host):
        return True
    name = " ".join([parts.target.partition("?")[0], *socket.protocols])
    return not socket.handlers or _names(name, _UPKEEP) or "sockjs-node" in name or "browser-sync" in name


def socket_omission(socket: PageSocket, heard: Heard, text: str, pictures: int) -> Omission | None:
    """`text` and `pictures` are what the page showed without the socket."""
    address, source = "ws" + socket.url.partition("?")[0].removeprefix("http"), socket.handlers
    if heard.is_absent:
        return None
    if carries_content(heard.messages, text):
        return Omission("websocket", f"{address} sends content that the page lacks without it")
    if _WRITES.search(source):
        if _names(source, _PRESENCE):
            return None
    elif _IDLE_CALLS.issuperset(_CALLS.findall(source)) and not _ASSIGNS.search(source):
        return None
    if len(_TERMS.findall(text)) < _FEW_WORDS and pictures < _FEW_PICTURES:
        return Omission("websocket", f"it is nearly empty without {address}")
    # A server that says nothing first is waiting to be asked, which Hirsel never does.
    if not heard.messages and _ADDS_ELEMENTS.search(source) and "chat" not in address.lower():
        return Omission("websocket", f"it fills part of itself from {address}")
    return None


def stream_omission(url: str, body: str) -> Omission | None:
    """For an event stream, or a stream of JSON lines, that was still open when its page was done."""
    if not carries_content(_events_in(body)):
        return None
    return Omission("stream_cut", f"{url.partition('?')[0]} was cut while it was sending content")


def carries_content(messages: Iterable[str], shown: str = "") -> bool:
    """Whether the messages hold more than pings, greetings and ids, and more than the page has `shown` already."""
    return adds_words((text for message in messages for text in _texts_in(message)), shown)


def adds_words(texts: Iterable[str], shown: str) -> bool:
    terms = {term for text in texts for term in _TERMS.findall(text)}
    new = [term for term in terms - set(_TERMS.findall(shown)) if not _ID.fullmatch(term)]
    # Numbers alone are a counter or a clock.
    return len(new) >= _LEAST_CONTENT and any(letter.isalpha() for term in new for letter in term)


def _names(text: str, words: frozenset[str]) -> bool:
    return not words.isdisjoint(word.lower() for word in _WORDS.findall(text))


def _texts_in(message: str) -> Sequence[str]:
    if len(message) < 3:  # a protocol's own code
        return []
    message = message[:_LONGEST_MESSAGE]
    try:
        value = msgspec.json.decode(re.sub(r"^\w{1,3}(?=[\[{])", "", message))  # after a frame's type
    except (msgspec.DecodeError, RecursionError):
        value = message
    signals = _SIGNALS if len(message) < _LONGEST_SIGNAL else _PRESENCE | _UPKEEP
    return [] if _names(" ".join(_kind_of(value)), signals) else list(_leaves(value, _DEEPEST))


def _kind_of(value: Any) -> Iterator[str]:
    """The parts of a message that say what kind it is."""
    if isinstance(value, dict):
        labels = (value.get(key) for key in _LABELS)
        yield from (each for each in labels if isinstance(each, str) and " " not in each)
    elif isinstance(value, list):  # [event, data], or [ref, ref, topic, event, data]
        yield from (each for each in value[:4] if isinstance(each, str) and " " not in each)
    elif isinstance(value, str):
        yield value.strip().partition(" ")[0][:_LONGEST_SIGNAL]


def _leaves(value: Any, depth: int) -> Iterator[str]:
    if isinstance(value, dict):
        value = [
            each
            for key, each in value.items()
            if not _names(key, _SIGNALS) and (key not in _LABELS or " " in str(each))
        ]
    if isinstance(value, list):
        for each in value if depth else ():
            yield from _leaves(each, depth - 1)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def _events_in(body: str) -> Iterator[str]:
    name = ""
    for line in body.splitlines():
        field, _, value = line.partition(":")
        if line.startswith(("{", "[")):
            yield line
        elif field == "event" or not line:
            name = value
        elif field == "data" and not _names(name, _SIGNALS):
            yield value.strip()
