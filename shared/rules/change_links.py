"""Recognizes plain links that delete, buy, vote or subscribe as soon as they are followed.

It is narrower than `change_addresses`: /donate, or a manual's /commands/delete, is a page to be archived.
So the address must also say which thing it acts on.
"""

import re
from functools import lru_cache

_VERB = (
    r"(?:delete|remove|destroy|trash|(?:up|down|un)?vote|(?:un|dis)?like|(?:un)?subscribe|(?:un)?follow|buy"
    r"|add[-_]?to[-_]?(?:cart|basket|wishlist)|(?:cart|basket)/add|l(?:oe|%c3%b6)schen|abstimmen|supprimer|voter"
    r"|eliminar?|borrar|votar?|excluir|verwijder(?:en)?)(?:[-_]?(?:id|item|post|comment|now|up|down))?"
)
_NUMBER = r"(?!(?:19|20)\d\d(?!\d))\d+"  # but not a year
_END = r"(?:/(?:up|down))?/?(?:\?|$)"
_ENDS_NEAR_A_NUMBER = re.compile(r"/\d+(?:/[\w%-]+){0,2}/?$")
_ORDERS = re.compile(
    rf"""[?&]{_VERB}=(?:{_NUMBER}|up|down)(?:&|$)
    | [?&](?:action|act|do|op|task|cmd)={_VERB}(?:&|$)
    | /{_VERB}(?:\.(?:php|aspx?|cgi|do))?/?\?(?:[^&]*&)*?\w*id=\d
    | /(?!(?:docs?|manual|versions?|v)/)[a-z_-]+/{_NUMBER}/{_VERB}{_END}
    | /(?!buy){_VERB}/{_NUMBER}{_END}""",
    re.VERBOSE,
)
_LONGEST = 2000


def is_change_link(url: str) -> bool:
    """Every link of a crawl comes through here, so the cheap tests go first."""
    return bool("?" in url or _ENDS_NEAR_A_NUMBER.search(url)) and _orders(url[url.find("/", 8) :][:_LONGEST])


@lru_cache(maxsize=8192)
def _orders(target: str) -> bool:
    return bool(_ORDERS.search(target.lower()))
