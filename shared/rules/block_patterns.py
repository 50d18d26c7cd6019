"""What a person means by a pattern to block, and what a block matches, in plain words."""

import re
from functools import lru_cache

from hirsel.shared.rules.job_model import AddedBlock, ScopeRule
from hirsel.shared.web.urls.domains import is_ip_address, www_twin

# A lone `.`, `?` or `+` is far more often part of an address than of a regular expression.
_REGEX_SYNTAX = re.compile(r"[\\^$(){}|]|\[[^\]]+\]|\.[*+]|https\?")
_PARTS = re.compile(r"(\(\?[aimsux]+\))?(.*)", re.DOTALL)


def anywhere(pattern: str) -> AddedBlock:
    """A block of the URLs that hold the pattern: a regular expression, or text in which `*` stands for anything."""
    if _REGEX_SYNTAX.search(pattern):
        flags, body = _PARTS.findall(pattern)[0]
        return AddedBlock(regex=f"{flags}.*(?:{body}).*")
    pieces = [piece for piece in pattern.split("*") if piece]
    if len(pieces) == 1:
        return AddedBlock(substring=pieces[0])
    return AddedBlock(regex=".*".join(["", *map(re.escape, pieces), ""]))


def in_words(rule: ScopeRule) -> str:
    return f"Addresses that {_conditions(rule)}"


@lru_cache(maxsize=256)
def matched_by(rule: ScopeRule) -> str:
    """`in_words`, for the middle of a sentence."""
    return f"addresses that {_conditions(rule)}"


def _conditions(rule: ScopeRule) -> str:
    clauses = []
    twin = isinstance(rule, AddedBlock) and rule.domain and www_twin(rule.domain)
    is_prefix = bool(rule.domain and rule.substring and rule.substring.startswith("://"))
    if is_prefix:
        start, either = str(rule.substring)[3:], ", with or without www" if twin else ""
        if rule.regex == "https?://[^/]+/" + start.partition("/")[2].replace(".", r"\."):
            return f"are exactly {start}{either}"  # as the console blocks one address
        clauses.append(f"start with {start}{either}")
    elif rule.domain:
        sites = f"{rule.domain} or {twin}" if twin else rule.domain
        below = "" if is_ip_address(rule.domain) else f", or on a subdomain of {rule.domain}"
        clauses.append(f"are on {sites}{below}")
    if rule.substring and not is_prefix:
        clauses.append(f"contain “{rule.substring}”")
    if rule.regex:
        clauses.append(f"match {rule.regex} from start to end")
    clauses += [f"have a SURT form that starts with {each}" for each in (rule.ssurt, rule.surt) if each]
    if rule.parent_url_regex:
        clauses.append(f"are linked from a page that matches {rule.parent_url_regex}")
    return ", and ".join(clauses) or "are anywhere"
