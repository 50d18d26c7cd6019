"""Tells temporary refusals from pages that are really forbidden, using few requests.

Refused URLs in one section of a site form a group, until that section serves a page again. Only one URL of the
group, the probe, is retried. If it succeeds, the rest are retried too. If it is refused while a page that worked
earlier (the witness) still works, the refusal is deliberate.
"""

import re
from urllib.parse import urlsplit

from hirsel.shared.rules.order import last_hop
from hirsel.shared.rules.walls import is_inner_page

LARGEST_GROUP = 200
_A_FEW = 4
_MAY_PASS = frozenset({401, 403, 451})  # 429 is retried like a server error instead
_DIGITS = re.compile(r"\d+")


def may_pass(status: int, *, is_challenge: bool, sent_password: bool) -> bool:
    """Whether a refusal may be temporary. A rejected password is not resent, as that could lock the account."""
    return is_challenge or (status in _MAY_PASS and not (status == 401 and sent_password))


def section_of(url: str) -> str:
    """A key for the URL's section of the site: its first folder and the names of its query parameters."""
    parts = urlsplit(url)
    folders = parts.path.strip("/").split("/")[:-1]
    names = sorted({pair.partition("=")[0] for pair in parts.query.split("&")})
    return _DIGITS.sub("0", f"{''.join(folders[:1])}?{'&'.join(names)}")


def is_worth_waiting_for(path: str, others: int) -> bool:
    """Whether to retry a group that has no witness: yes for a seed or several pages, not for a stray embed."""
    return not last_hop(path) or others >= (1 if is_inner_page(path) else _A_FEW)


def needs_another_probe(others: int, probes: int) -> bool:
    """A group counts as forbidden once two of its URLs (three in a large group) have been refused twice."""
    return probes < (3 if others > 2 * _A_FEW else 2)


def next_probe(others: int, probes: int) -> int:
    """Which of the group's other URLs to probe next, as an index: the last, then the middle one."""
    return others - 1 if probes == 1 else others // 2
