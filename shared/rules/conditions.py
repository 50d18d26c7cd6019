"""brozzler's scope rules: six conditions, tried on the canonical form of a URL."""

import string
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from urllib.parse import quote

from hirsel.shared.base.identity_cache import cached_by_identity
from hirsel.shared.base.regexes import SlowPattern, pattern
from hirsel.shared.rules.job_model import AddedBlock, ScopeRule
from hirsel.shared.rules.joined_rules import parts_of
from hirsel.shared.rules.literal_index import LiteralIndex
from hirsel.shared.web.urls import Canonical, canonical
from hirsel.shared.web.urls.domains import www_twin


class RuleList:
    """Compiled scope rules. Create with `rule_list`, so that seeds with equal rules share cached matches."""

    def __init__(self, rules: tuple[ScopeRule, ...]) -> None:
        self.rules = rules
        self._matchers = list(map(_matcher, rules))
        self._index = LiteralIndex([matcher.literal for matcher in self._matchers])
        self.parent_matters = any(rule.parent_url_regex for rule in rules)

    def first_match(self, url: str, parents: Sequence[str]) -> int | None:
        """The index of the first rule that matches. Raises SlowPattern if none matches but one timed out."""
        undecided = None
        for place, is_certain in _fitting(self, url) if self.rules else ():
            try:
                if self._matchers[place].fits_parent(parents):
                    if is_certain:
                        return place
                    undecided = self.rules[place].regex
            except SlowPattern:
                undecided = self.rules[place].parent_url_regex
        if undecided:
            raise SlowPattern(undecided)
        return None

    def fitting(self, url: str) -> tuple[tuple[int, bool], ...]:
        """(index, is_certain) for each rule that matches the URL or timed out. Ignores `parent_url_regex`."""
        form, found = canonical(url), []
        for place in self._index.candidates(form):
            try:
                if self._matchers[place].fits(form):
                    found.append((place, True))
            except SlowPattern:
                found.append((place, False))
        return tuple(found)

    @cached_property
    def may_be_slow(self) -> bool:
        sources = (source for rule in self.rules for source in (rule.regex, rule.parent_url_regex))
        return any(pattern(source).may_be_slow("fullmatch") for source in sources if source)


_fitting = lru_cache(maxsize=32_768)(RuleList.fitting)
rule_list = lru_cache(maxsize=4096)(RuleList)
_shared_list = cached_by_identity(rule_list)


class RuleChain:
    """Lists of rules that count as one. Each is compiled apart, so that seeds share the work on their job's."""

    def __init__(self, rules: Sequence[ScopeRule], more: Sequence[ScopeRule] = ()) -> None:
        self.lists = [_shared_list(part) for part in (*parts_of(rules), tuple(more)) if part]

    def __len__(self) -> int:
        return sum(len(each.rules) for each in self.lists)

    def first_match(self, url: str, parents: Sequence[str]) -> tuple[int, ScopeRule] | None:
        """As `RuleList.first_match`, with the rule itself."""
        before, undecided = 0, None
        for each in self.lists:
            try:
                if (place := each.first_match(url, parents)) is not None:
                    return before + place, each.rules[place]
            except SlowPattern as error:
                undecided = error
            before += len(each.rules)
        if undecided:
            raise undecided
        return None


def matches(rule: ScopeRule, url: str, parents: Sequence[str] = ()) -> bool:
    """Whether the rule matches the URL. False if a pattern times out."""
    with suppress(SlowPattern):
        return rule_list((rule,)).first_match(url, parents) is not None
    return False


def singles_out(rules: Sequence[ScopeRule], url: str, plain: str, parents: Sequence[str] = ()) -> bool:
    """Whether a rule matches the URL for the very words that `plain` lacks, and not as part of a site or folder."""
    fitting = (each.rules[place] for each in RuleChain(rules).lists for place, _ in _fitting(each, url))
    return any(matches(rule, url, parents) and not matches(rule, plain, parents) for rule in fitting)


@lru_cache(maxsize=256)
def spell(rule: ScopeRule) -> str:
    """The rule's conditions, as a job file gives them."""
    conditions = ((name, getattr(rule, name)) for name in rule.__struct_fields__)
    return ", ".join(f"{name}: {value}" for name, value in conditions if value) or "no conditions"


def is_under(host: str, domain: str) -> bool:
    """Whether the host is the domain or a subdomain of it. An IPv4 address is never a subdomain."""
    return host == domain or (host.endswith("." + domain) and not host.rpartition(".")[2].isdigit())


class _Matcher:
    def __init__(self, rule: ScopeRule) -> None:
        self._domain = _as_host(rule.domain) if rule.domain else None
        self._substring = _as_in_urls(rule.substring)
        self._twin = www_twin(self._domain) if self._domain and isinstance(rule, AddedBlock) else None
        self._twin_substring = self._substring.replace(f"://{self._domain}", f"://{self._twin}", 1)
        self._ssurt = _as_in_urls(rule.ssurt)
        self._surt = _as_in_urls(rule.surt)
        self._regex = pattern(rule.regex) if rule.regex else None
        self._parent_regex = pattern(rule.parent_url_regex) if rule.parent_url_regex else None
        # Some form of any URL that fits has this in it.
        in_place = () if self._twin else (self._substring, self._domain or "")
        self.literal = max(*in_place, self._ssurt, self._surt, key=len)

    def fits(self, form: Canonical) -> bool:
        is_in_place = (
            self._substring in form.url and (self._domain is None or is_under(form.host, self._domain))
        ) or (form.host == self._twin and self._twin_substring in form.url)
        return (
            is_in_place
            and form.ssurt.startswith(self._ssurt)
            and form.surt.startswith(self._surt)
            and (self._regex is None or self._regex.fullmatch(form.url))
        )

    def fits_parent(self, parents: Sequence[str]) -> bool:
        regex = self._parent_regex
        return regex is None or any(regex.fullmatch(canonical(parent).url) for parent in parents)


_matcher = lru_cache(maxsize=32_768)(_Matcher)


def _as_in_urls(text: str | None) -> str:
    # Canonical URLs are percent-encoded, so a condition with a raw space or accent would never match.
    return quote(text or "", safe=string.punctuation)


def _as_host(domain: str) -> str:
    domain = domain.strip().removeprefix("*").strip(".").lower()
    if domain.count(":") > 1:
        domain = f"[{domain.strip('[]')}]"
    elif domain.isascii():
        return domain
    return canonical(f"http://{domain}/").host
