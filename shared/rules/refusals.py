"""Telling a passing spell of refusals from pages that are forbidden, with few requests.

Refused URLs of one section form a group, until that section gives something again. Only one of them, the probe,
is asked for again. If it is given, so are the others. If it is refused while a page that the site gave earlier,
the witness, is still given, the refusal is meant.
"""

import re
from urllib.parse import urlsplit

from hirsel.shared.rules.order import last_hop
from hirsel.shared.rules.walls import is_inner_page

LARGEST_GROUP = 200
_A_FEW = 4
_MAY_PASS = frozenset({401, 403, 451})  # a 429 is retried as a fault is
_DIGITS = re.compile(r"\d+")


def may_pass(status: int, *, is_challenge: bool, sent_password: bool) -> bool:
    """A password that was refused is not sent again, as that could lock the account."""
    return is_challenge or (status in _MAY_PASS and not (status == 401 and sent_password))


def section_of(url: str) -> str:
    """Its first folder, and the names of its parameters."""
    parts = urlsplit(url)
    folders = parts.path.strip("/").split("/")[:-1]
    names = sorted({pair.partition("=")[0] for pair in parts.query.split("&")})
    return _DIGITS.sub("0", f"{''.join(folders[:1])}?{'&'.join(names)}")


def is_worth_waiting_for(path: str, others: int) -> bool:
    """With no witness. Much may lie behind a seed or several pages, but a stray embed must not prolong a crawl."""
    return not last_hop(path) or others >= (1 if is_inner_page(path) else _A_FEW)


def needs_another_probe(others: int, probes: int) -> bool:
    """Two of a group's URLs, or three of a larger one, are refused twice before the rest count as forbidden."""
    return probes < (3 if others > 2 * _A_FEW else 2)


def next_probe(others: int, probes: int) -> int:
    """A position among the others. The first has been tried; then come the last and the middle one."""
    return others - 1 if probes == 1 else others // 2
