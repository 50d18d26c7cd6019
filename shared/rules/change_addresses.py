"""Recognizes addresses at which a mere GET may change a site, such as /posts/7/remove or ?action=delete."""

import re
from urllib.parse import parse_qsl, unquote

from hirsel.shared.rules.change_words import CERTAIN, IN_CODE, phrases_in, words_in
from hirsel.shared.rules.login_urls import is_logout
from hirsel.shared.rules.roles import role_of
from hirsel.shared.web.urls import split

# The last word of a field that names the operation: `action`, `wc-ajax`, `tx_shop[action]`, `methodName`.
_VERB_FIELD = re.compile(
    r"(.* )?(action|act|method|op|operation|cmd|command|do|task|func|function|fn|verb|handler|ajax|intent"
    r"|eventtarget|soapaction|aktion|accion|acao|azione|actie|akcja)( name| id)?"
)
_IN_ADDRESSES = CERTAIN | {
    *("like", "follow", "add", "save", "del", "trash", "rate", "favorite", "favourite", "bookmark", "cancel"),
    *("addtocart", "addtobasket", "wipe"),
}
# What stands beside the verb in `delete-post` or `voteUp`. With any other word it is taken for a title.
_OBJECTS = frozenset(
    """account ajax all an api article basket by cart comment do entry file for from id image item list me message
    my newsletter now order page photo poll post product record row submit the this thread to topic up down user
    wishlist""".split()  # noqa: SIM905
)
_VIEWS = frozenset({"count", "counts", "list", "results", "stats", "status", "index", "page"})
_FILES = ("style", "library", "script", "image", "media", "font")
_ENDING = re.compile(r"\.\w{2,6}$")
_LONGEST_TARGET = 4000


def is_verb_field(name: str) -> bool:
    return bool(_VERB_FIELD.fullmatch(" ".join(words_in(name))))


def names_a_change(url: str, page_url: str = "") -> bool:
    """What the page's own address has too does not count: on /buy/houses, /buy/houses?page=2 buys nothing."""
    if not url.startswith(("http://", "https://")):
        return False
    steps, fields = _taken_apart(url)
    own_steps, own_fields = _taken_apart(page_url) if page_url else ([], [])
    if any(_orders_a_change(*field) for field in fields if field not in own_fields):
        return True
    if role_of(url) in _FILES and steps[-2:-1] != ["cart"]:  # icons/delete.png, but not cart/add.js
        return False
    if is_logout(url):
        return True
    for place, step in enumerate(steps):
        rest = steps[place + 1 :]
        is_last = len(rest) <= 1 or all(re.search(r"\d", each) or each in _OBJECTS for each in rest)
        is_own = steps[: place + 1] == own_steps[: place + 1]
        if is_last and not is_own and _is_command(step) and _VIEWS.isdisjoint(rest):
            return True
    return False


def _taken_apart(url: str) -> tuple[list[str], list[tuple[str, str]]]:
    """The steps of the path, with those of a # route, and the query's fields."""
    address, _, fragment = url[:_LONGEST_TARGET].partition("#")
    path, _, query = split(address).target.partition("?")
    route = fragment.partition("?")[0] if "/" in fragment else ""
    steps = [_ENDING.sub("", unquote(step)) for step in f"{path}/{route}".split("/") if step]
    return steps, parse_qsl(query.replace(";", "&"), keep_blank_values=True)


def _orders_a_change(name: str, value: str) -> bool:
    if name.lower() == "_method":
        return value.upper() not in ("GET", "HEAD", "")
    if is_verb_field(name):
        words = words_in(value)
        is_read = not {"get", "load", "fetch", "show", "view", *_VIEWS}.isdisjoint(words[:1] + words[-1:])
        return bool(phrases_in(words, IN_CODE)) and not (is_read and _IN_ADDRESSES.isdisjoint(words[:1]))
    return _is_command(name) and value.lower() not in ("0", "false")


def _is_command(name: str) -> bool:
    words = words_in(name)
    verbs = {word for phrase in phrases_in(words, _IN_ADDRESSES) for word in phrase.split()}
    return bool(verbs) and all(word in verbs or word in _OBJECTS or word.isdigit() for word in words)
