"""What a seed's policy says about costs, types, proxies, user agents, robots.txt and time."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal
from urllib.parse import urlsplit

from hirsel.shared.base.regexes import Pattern, SlowPattern, pattern
from hirsel.shared.base.version import VERSION
from hirsel.shared.rules.job_model import MimeRule, Policy, ProxyRule, SeedSettings, UrlRule

# However long a chain of multiplications is, its cost must fit a database column and stay above zero.
LEAST_COST, GREATEST_COST = 1e-30, 1e30
SEED_DOMAINS = "{SEED_DOMAINS}"
# Starbelly passes patterns through str.format, so its users write \d{{4}} for \d{4}.
_DOUBLED_COUNT = re.compile(r"\{\{(\d+,?\d*|,\d+)\}\}")

PatternRule = UrlRule | MimeRule | ProxyRule


def first_hit(rules: Sequence[PatternRule], text: str, seed_urls: tuple[str, ...] = ()) -> int | None:
    """The index of the first rule that applies to the text. A rule with no pattern always applies.

    Raises SlowPattern if an earlier rule's pattern times out.
    """
    for place, rule in enumerate(rules):
        if applies(rule, text, seed_urls):
            return place
    return None


def applies(rule: PatternRule, text: str, seed_urls: tuple[str, ...]) -> bool:
    if rule.pattern is None:
        return True
    return compiled(rule.pattern, seed_urls).search(text) != (rule.match == "DOES_NOT_MATCH")


def compiled(source: str, seed_urls: tuple[str, ...]) -> Pattern:
    return _compiled(source, seed_urls if SEED_DOMAINS in source else ())


@lru_cache(maxsize=8192)
def _compiled(source: str, seed_urls: tuple[str, ...]) -> Pattern:
    return pattern(expand(source, seed_domains(seed_urls)))


def expand(pattern: str, domains_regex: str) -> str:
    """The pattern as Python's ``re`` should read it."""
    return _DOUBLED_COUNT.sub(r"{\1}", pattern).replace(SEED_DOMAINS, domains_regex)


def seed_domains(urls: Iterable[str]) -> str:
    """A regular expression for the hosts of these URLs, on any port. With no host it matches nothing."""
    hosts = sorted({host for url in urls if (host := urlsplit(url).hostname)})
    names = "|".join(re.escape(f"[{host}]" if ":" in host else host) for host in hosts)
    return rf"(?:(?:{names or '(?!)'})(?::\d+)?)"


def link_cost(rule: UrlRule, parent_cost: float) -> float:
    if rule.action == "ADD":
        # Rounded, or twenty steps of 0.1 would land just past a limit that they should meet.
        return min(round(parent_cost + rule.amount, 9), GREATEST_COST)
    if rule.amount <= 0:
        return parent_cost * rule.amount
    return min(max(float(f"{parent_cost * rule.amount:.12g}"), LEAST_COST), GREATEST_COST)


def keeps_type(policy: Policy, content_type: str | None) -> bool:
    """Whether a response is downloaded. Rules see the type in lower case, without its parameters."""
    rules = policy.mime_type_rules
    if not rules:
        return True
    essence = (content_type or "").partition(";")[0].strip().lower()
    try:
        place = first_hit(rules, essence or "application/octet-stream")
    except SlowPattern:
        return True  # the request is already made, so keeping the response is harmless
    return place is None or rules[place].save


def proxy_for(settings: SeedSettings, url: str, seed_url: str) -> str | None:
    """The proxy for a URL. A rule with no proxy falls back to the job's, so a policy never bypasses warcprox."""
    rules = settings.policy.proxy_rules
    place = first_hit(rules, url, (seed_url,)) if rules else None
    return settings.proxy if place is None else rules[place].proxy_url or settings.proxy


def user_agents(settings: SeedSettings, default: str) -> tuple[str, ...]:
    """The User-Agent strings to choose from for each request. robots.txt is matched against the first."""
    if settings.user_agent:
        return (settings.user_agent,)
    pool = tuple(agent.name.replace("{VERSION}", VERSION) for agent in settings.policy.user_agents)
    return pool or (default,)


def robots_usage(settings: SeedSettings) -> Literal["OBEY", "INVERT", "IGNORE"]:
    return "IGNORE" if settings.ignore_robots else settings.policy.robots_txt.usage


def obeys_crawl_delay(settings: SeedSettings) -> bool:
    return settings.policy.robots_txt.obey_crawl_delay and robots_usage(settings) != "IGNORE"


def time_limit(settings: SeedSettings) -> float | None:
    """Seconds that a seed may run. As in brozzler, zero means no limit."""
    return min(filter(None, (settings.time_limit, settings.policy.limits.max_duration)), default=None)
