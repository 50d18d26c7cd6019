"""The two ways in which a POST shows itself to be a query: it follows an earlier query, or it asks for a page."""

import re
from typing import Literal

from msgspec import Struct

from hirsel.shared.rules.change_addresses import is_verb_field
from hirsel.shared.rules.change_words import code_says_change, words_in
from hirsel.shared.web.http.request_fields import Fields
from hirsel.shared.web.paging import ORDER, POSITION, SIZE

_Role = Literal["verb", "position", "size", "view", "token", "other"]

# Matched against a field's last name, in lower case and without separators.
_ROLES: dict[_Role, re.Pattern[str]] = {
    "position": POSITION,
    "size": SIZE,
    "view": re.compile(rf"{ORDER.pattern}|q|lang(uage)?|locale"),
    "token": re.compile(
        r"|draw|s?echo|nd|t|ts|time(stamp)?|rand(om)?|requestid|jsonrpc|security|\w*(nonce|token|csrf|xsrf)\w*"
        r"|viewstate\w*|eventvalidation"
    ),
}
_VIEW_GROUP = re.compile(r"(^|\.)\??(sort|order|filters?|facets?|facetFilters|columns)\.", re.IGNORECASE)
# These name the operation in some APIs, so they may not change either.
_MAY_BE_VERB = re.compile(r"(.* )?(type|mode|event|kind|request|call|service|route|a)")
_READ_VERBS = frozenset(
    """get load loadmore more fetch list search query find filter browse paginate pagination pager infinite refresh
    suche suchen laden recherche buscar cargar cerca zoeken""".split()  # noqa: SIM905
)
_LISTS = frozenset(
    {"items", "results", "rows", "records", "entries", "articles", "posts", "news", "feed", "data"}
)
_VISITORS_OWN = frozenset({"cart", "basket", "wishlist", "poll", "rating", "reaction", "votes", "likes"})
_PAGE_IN_PATH = re.compile(r"(?<=/page/)\d+")
_GRID_PAGE = re.compile(r"Page\$(\d+|Next|Prev|First|Last)")
_INDEX = re.compile(r"\.\d*(?=\.|$)")


class Call(Struct, frozen=True):
    endpoint: str  # the URL without its query
    fields: Fields  # of the body, the query and any headers that name the operation

    @property
    def place(self) -> str:
        """The endpoint, whichever page its path names."""
        return _PAGE_IN_PATH.sub("", self.endpoint)


def may_change(call: Call) -> bool:
    """Whether the endpoint's name or the operation's has any word that can mean a change."""
    return any(code_says_change(name) for name in _operation(call))


def surely_changes(call: Call) -> bool:
    """Whether a name begins with such a word. `store_vote` does, but `load_store_list` may only read."""
    return any(code_says_change(" ".join(words_in(name)[:1])) for name in _operation(call))


def follows(call: Call, earlier: Call) -> bool:
    """Whether `call` is `earlier` again, for another page, order or subject."""
    now, then = call.fields, earlier.fields
    shapes = [{_INDEX.sub("", path) for path in fields} for fields in (now, then)]
    for path in now.keys() | then.keys():
        new, old, role = now.get(path), then.get(path), _role(path)
        if path in now and path in then and new == old:
            continue
        if role == "verb" or _MAY_BE_VERB.fullmatch(" ".join(words_in(_name(path)))):
            return False
        if role in ("position", "size", "token"):
            continue
        if code_says_change(_name(path)) or code_says_change(str(new)):
            return False
        if (
            role == "other"
            and (
                any(_INDEX.sub("", path) not in shape for shape in shapes)
                or str(new).lower() in ("true", "false")  # a switch
                or old in (None, "")  # a blank that is filled in, such as a poll's answer
                or not _VISITORS_OWN.isdisjoint(words_in(_operation(call)[0]))
                or not _READ_VERBS.isdisjoint(
                    words_in(str(old))[:1]
                )  # an operation, whatever its field is called
            )
        ):
            return False
    return True


def asks_for_a_page(call: Call) -> bool:
    """Whether the call says by itself that it reads a page of a list, as `action=load_more&page=2` does."""
    fields = call.fields
    if "__EVENTTARGET" in fields:  # ASP.NET posts its whole form, and only its pagers say what for
        argument, target = fields.get("__EVENTARGUMENT"), words_in(str(fields["__EVENTTARGET"]))
        return bool(_GRID_PAGE.fullmatch(str(argument))) or (not argument and "pager" in target)
    roles = {_role(path) for path in fields}
    # A page-view counter also has a `page`, but that holds an address.
    has_position = any(
        _role(path) == "position" and not re.match("/|http", str(fields[path])) for path in fields
    )
    if not has_position or any(code_says_change(path.partition(".")[0]) for path in fields):
        return False
    if {"view_name", "view_display_id"} <= fields.keys():  # Drupal's lists
        return True
    verbs = [
        str(value)
        for path, value in fields.items()
        if _role(path) == "verb" and "." not in _INDEX.sub("", path)
    ]
    verbs = [each for each in verbs if each.lower() not in ("1", "true")]  # as in `ajax=1`
    named = [set(words_in(each)) for each in verbs or call.endpoint.split("/")[3:][-2:]]
    is_bare = "other" not in roles
    if verbs:
        return all(not _READ_VERBS.isdisjoint(words) for words in named)
    if any(not _READ_VERBS.isdisjoint(words) for words in named):
        return True
    return is_bare and ("size" in roles or any(not _LISTS.isdisjoint(words) for words in named))


def _operation(call: Call) -> list[str]:
    """The endpoint's last name, and then those that fields give the operation."""
    steps = [step for step in call.endpoint.split("/")[3:] if step and not step.isdigit()] or [""]
    return [steps[-1], *(str(value) for path, value in call.fields.items() if _role(path) == "verb")]


def _name(path: str) -> str:
    return _INDEX.sub("", path).rpartition(".")[2]


def _role(path: str) -> _Role:
    name = _name(path)
    if is_verb_field(name) or name == "__EVENTARGUMENT":
        return "view" if _VIEW_GROUP.search(path) else "verb"
    plain = "".join(words_in(name))
    found = next((role for role, pattern in _ROLES.items() if pattern.fullmatch(plain)), None)
    return found or ("view" if _VIEW_GROUP.search(path) else "other")
