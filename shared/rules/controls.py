"""Decides which of a page's controls are left alone, because using them might change the site.

Labels can mislead, so this is only the first defence. The second is the proxy's rule, in `page_requests`.
"""

import re
from typing import Literal

from msgspec import Struct

from hirsel.shared.rules.change_addresses import names_a_change
from hirsel.shared.rules.change_words import CERTAIN, LEADING, has_unspaced_change, phrases_in, words_in
from hirsel.shared.web.urls import resolve

Hazard = Literal[
    "post_form",
    "method",  # it declares that it sends a DELETE or the like
    "confirmation",  # it asks "Are you sure?"
    "address",
    "label",
    "name",  # its class, id, handler or icon
    "login",  # it does not declare itself a tab, disclosure or pager
]

_SHORT_LABEL = 3  # words
_SHORT_UNSPACED_LABEL = 10  # characters
_METHOD = re.compile(r"(data-)?(turbo-|ajax-|request-|http-)?method")
_SENDS = re.compile(r"(data-)?(hx|ic)-(delete|put|patch)(-\w+)?")
_ADDRESS = re.compile(r"href|formaction|(data-)?hx-(get|post)|data-(\w+-)?(url|href|link|endpoint)")
_NAME = re.compile(
    r"id|class|name|on(click|mousedown|change)|.*[:@-]click(\..*)?|data-(action|cmd|command|role|testid)"
)
_QUOTED = re.compile(r"""(["'`])(.*?)\1""")
# Other words, such as "remove" in `remove-margin`, are too common in class names and handlers.
_IN_NAMES = (CERTAIN - {"remove"}) | {
    *(
        "trash",
        "cart plus",
        "like button",
        "like btn",
        "btn like",
        "follow button",
        "follow btn",
        "btn follow",
    ),
    *("remove item", "remove button", "remove btn", "btn remove", "addtocart"),
}
_PAGER = re.compile(r"pagina|paging|\bpager\b|\bload ?more\b|\bpage numbers\b")
_TOGGLES = ("tab", "pill", "collapse")


class ControlFacts(Struct, frozen=True, kw_only=True):
    tag: str
    labels: tuple[str, ...] = ()  # its text, aria-label, title and the like
    attributes: dict[str, str] = {}
    target: str | None = None  # where it leads, or sends its form
    form_method: str | None = None  # if using it submits a form
    inside: str = ""  # the class names of its descendants, which may name an icon
    around: str = ""  # the roles, classes, ids and labels of its nearest ancestors


def reason_to_leave(control: ControlFacts, page_url: str, *, is_logged_in: bool = False) -> Hazard | None:
    """None if the control may be used."""
    attributes = control.attributes
    if (control.form_method or "").lower() == "post":
        return "post_form"
    for name, value in attributes.items():
        if _SENDS.fullmatch(name) or (
            _METHOD.fullmatch(name) and value.lower() in ("delete", "put", "patch")
        ):
            return "method"
        if _METHOD.fullmatch(name) and value.lower() == "post" and control.tag == "a":
            return "method"  # Rails and its like make a form of such a link
        if name.endswith("confirm") or (name.startswith("on") and "confirm(" in value):
            return "confirmation"
    if any(names_a_change(url, page_url) for url in _addresses(control, page_url)):
        return "address"
    discloses = _is_tab_or_disclosure(control)
    if any(_says_change(label, control, discloses) for label in control.labels):
        return "label"
    if not discloses and any(phrases_in(words_in(name), _IN_NAMES) for name in _names(control)):
        return "name"
    return "login" if is_logged_in and not (discloses or _is_pager(control)) else None


def _addresses(control: ControlFacts, page_url: str) -> list[str]:
    given = [control.target or ""]
    for name, value in control.attributes.items():
        if name.startswith("on") or value.startswith("javascript:"):
            given += [text for _, text in _QUOTED.findall(value) if "/" in text or "?" in text]
        elif _ADDRESS.fullmatch(name):
            given.append(value)
    # `resolve` drops a fragment, which may be a route.
    return [
        url + "".join(each.partition("#")[1:]) for each in given if each and (url := resolve(each, page_url))
    ]


def _names(control: ControlFacts) -> list[str]:
    own = [value for name, value in control.attributes.items() if _NAME.fullmatch(name)]
    is_icon = not any(len(words_in(label)) > _SHORT_LABEL for label in control.labels)
    return [name for each in (*own, control.inside if is_icon else "") for name in each.split()]


def _says_change(label: str, control: ControlFacts, discloses: bool) -> bool:
    """A heading or a question may mention a change: "How do I delete my account?". A button's label orders one."""
    words = [word for word in words_in(label) if not word.isdigit()]
    is_button = control.tag in ("button", "input") or control.attributes.get("role") in ("button", "menuitem")
    is_question = label.rstrip().endswith(("?", "？", "؟"))
    is_short = len(words) <= _SHORT_LABEL
    is_order = is_button and not (discloses or is_question)
    if has_unspaced_change(label) and (is_order or len(label.strip()) <= _SHORT_UNSPACED_LABEL):
        return True
    if found := phrases_in(words, CERTAIN):
        begins_so = " ".join(words).startswith(tuple(found))
        return (
            is_order
            or is_short
            or (not discloses and (begins_so or not (is_question or len(words) > 2 * _SHORT_LABEL)))
        )
    return not discloses and len(words) <= _SHORT_LABEL + 1 and not LEADING.isdisjoint(words[:1])


def _is_tab_or_disclosure(control: ControlFacts) -> bool:
    attributes = control.attributes
    if "aria-pressed" in attributes or "aria-checked" in attributes:
        return False  # a switch, whose state the site may keep
    return (
        control.tag == "summary"
        or attributes.get("role") == "tab"
        or "aria-expanded" in attributes
        or any(attributes.get(name) in _TOGGLES for name in ("data-toggle", "data-bs-toggle"))
    )


def _is_pager(control: ControlFacts) -> bool:
    attributes = control.attributes
    if not {"next", "prev"}.isdisjoint(attributes.get("rel", "").lower().split()):
        return True
    names = (attributes.get("class", ""), attributes.get("id", ""), control.around)
    return any(_PAGER.search(" ".join(words_in(name))) for name in names)
