"""The pages that a menu leads to: a `select` whose values are addresses, or a GET form with nothing else to fill."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice
from urllib.parse import urlencode

from selectolax.lexbor import LexborHTMLParser, LexborNode

from hirsel.shared.web.links.guesses import endings
from hirsel.shared.web.links.guesses.strings import is_rooted, may_be_address
from hirsel.shared.web.urls.charsets import web_codec

MAX_MENUS = 50  # of one page
MAX_OPTIONS = 1000  # of one menu
_LONGEST_FORM = 2**17
_NEARBY = 4096  # how far a form may reach before and after its menu

_SELECT = re.compile(r"<select\b", re.IGNORECASE)
_SELECT_END = re.compile(r"</select\s*>", re.IGNORECASE)
_FORM_EDGE = re.compile(r"<(/?)form\b", re.IGNORECASE)
# These give another view of the same content, or change a setting.
_ONLY_A_VIEW = re.compile(
    r"sort|order|limit|per.?page|page.?size|\b(?:rows|count|size|view|display|mode|dir|qty|quantity)\b|currency"
    r"|theme|skin|style|rating|vote|action",
    re.IGNORECASE,
)
_TOKEN = re.compile(r"csrf|xsrf|nonce|token", re.IGNORECASE)
_BUTTONS = ("submit", "image", "button", "reset")


def menu_references(page: str, encoding: str, menus: int = MAX_MENUS) -> tuple[list[tuple[str, str]], bool]:
    """The choices of the first `menus` menus, each with its words or its button's, and whether a limit left any out."""
    found = list(islice(_menus_in(page, encoding), menus if menus < MAX_MENUS else MAX_MENUS + 1))
    taken = [choice for choices in found[:MAX_MENUS] for choice in choices[:MAX_OPTIONS]]
    return taken, not set(taken).issuperset(chain.from_iterable(found))


def _menus_in(page: str, encoding: str) -> Iterator[tuple[tuple[str, str], ...]]:
    position = 0
    while True:
        start = _SELECT.search(page, position)
        end = start and _SELECT_END.search(page, start.end(), start.end() + _LONGEST_FORM)
        if not (start and end):
            return
        position = end.end()
        edges = list(_FORM_EDGE.finditer(page, max(0, start.start() - _NEARBY), start.start()))
        closing = _FORM_EDGE.search(page, position, position + _NEARBY)
        if edges and not edges[-1][1] and closing:
            yield _choices(page[edges[-1].start() : closing.start()], encoding)
        else:
            yield _choices(page[start.start() : position], encoding)


@lru_cache(maxsize=32)  # a site's pages repeat their menus
def _choices(markup: str, encoding: str) -> tuple[tuple[str, str], ...]:
    tree = LexborHTMLParser(markup.encode(errors="replace"))
    options = [
        (_value(option), option.text(strip=True)) for option in tree.css("select option:not([disabled])")
    ]
    if direct := [(value, label) for value, label in options if _is_page(value)]:
        return tuple(direct)
    form, menus = tree.css_first("form"), tree.css("select")
    if form is None or len(menus) != 1 or (form.attributes.get("method") or "get").lower() != "get":
        return ()
    name, action = menus[0].attributes.get("name"), form.attributes.get("action") or ""
    if not name or _ONLY_A_VIEW.search(name) or "multiple" in menus[0].attributes:
        return ()
    if (fields := _fields(tree, menus[0])) is None:
        return ()
    codec = web_codec(encoding)
    charset = codec.name if codec and not codec.name.startswith(("utf-16", "replacement")) else "utf-8"
    button = " ".join(
        each.attributes.get("value") or each.text() for each in tree.css("button,[type=submit]")
    )

    def query(choice: str) -> str:
        pairs = [(key, choice if value is None else value) for key, value in fields]
        encoded = urlencode(pairs, safe="*", encoding=charset, errors="xmlcharrefreplace")
        return encoded.replace("~", "%7E")  # as a browser sends it

    path = re.split("[?#]", action)[0]
    return tuple((f"{path}?{query(value)}", button) for value, _ in options if value)


def _fields(tree: LexborHTMLParser, menu: LexborNode) -> list[tuple[str, str | None]] | None:
    """What the form sends, in order, with None for the menu's value. None if there is more to fill in."""
    fields: list[tuple[str, str | None]] = []
    has_submitter = "onchange" in menu.attributes  # a form that a script sends names no button
    for field in tree.css("input,textarea,select,button"):
        name, value = field.attributes.get("name") or "", field.attributes.get("value") or ""
        kind = (field.attributes.get("type") or ("submit" if field.tag == "button" else "text")).lower()
        if field.tag == "select":
            fields.append((name, None))
        elif kind == "hidden" and not _TOKEN.search(name):
            fields.append((name, value))
        elif kind not in _BUTTONS:
            return None
        elif kind == "submit" and not has_submitter:
            fields.append((name, value))
            has_submitter = True
    return [field for field in fields if field[0]]


def _value(option: LexborNode) -> str:
    if "value" in option.attributes:
        return option.attributes["value"] or ""
    return " ".join(option.text().split())


def _is_page(value: str) -> bool:
    has_form = is_rooted(value) or value.startswith(("./", "../", "?"))
    is_named = has_form or endings.is_document(value) or endings.is_program(value)
    return bool(is_named) and " " not in value and may_be_address(value)
