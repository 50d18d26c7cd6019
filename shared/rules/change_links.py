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
    | /[a-z_-]+/{_NUMBER}/{_VERB}{_END}
    | /(?!buy){_VERB}/{_NUMBER}{_END}""",
    re.VERBOSE,
)
# What only looks like an order: a noun, a search for things to buy, a page about subscribing, or a manual's page.
_INNOCENT = re.compile(
    r"""follow[-_]?up | voter[-_]id | (?<=[?&])(?:buy=1|\w+=0)(?=&|$)
    | \?(?:action|act|do|op|task|cmd)=(?:buy|subscribe)$
    | /(?:tags?|search|wiki)/vot\w+(?=/\d+/?$)
    | /(?:docs?|documentation|manuals?|handbuch|reference|tutorials?|help|hilfe|aide|ayuda|faq|kb|versions?|v)
      /(?:[^/?]+/)*\d+/[\w%-]+/?(?=\?|$)""",
    re.VERBOSE,
)
_LONGEST = 2000


def is_change_link(url: str) -> bool:
    """Every link of a crawl comes through here, so the cheap tests go first."""
    return bool("?" in url or _ENDS_NEAR_A_NUMBER.search(url)) and _orders(url[url.find("/", 8) :][:_LONGEST])


@lru_cache(maxsize=8192)
def _orders(target: str) -> bool:
    return bool(_ORDERS.search(_INNOCENT.sub("x", target.lower())))


def without_verbs(url: str) -> str:
    """The address with another word in place of each verb."""
    start = url.find("/", 8)
    return url[:start] + re.sub(rf"(?<![a-z]){_VERB}(?![a-z])", "x", url[start:], flags=re.IGNORECASE)
