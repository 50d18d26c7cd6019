"""Policy patterns: Python regular expressions that may hold ``{SEED_DOMAINS}``."""

import re
from collections.abc import Iterable
from urllib.parse import urlsplit

SEED_DOMAINS = "{SEED_DOMAINS}"

# Starbelly passes patterns through str.format, so its users write \d{{4}} for \d{4}.
_DOUBLED_COUNT = re.compile(r"\{\{(\d+,?\d*|,\d+)\}\}")


def expand(pattern: str, domains_regex: str) -> str:
    """The pattern as Python's ``re`` should read it."""
    return _DOUBLED_COUNT.sub(r"{\1}", pattern).replace(SEED_DOMAINS, domains_regex)


def seed_domains(urls: Iterable[str]) -> str:
    """A regular expression for the hosts of these URLs, on any port. With no host it matches nothing."""
    hosts = sorted({host for url in urls if (host := urlsplit(url).hostname)})
    names = "|".join(re.escape(f"[{host}]" if ":" in host else host) for host in hosts)
    return rf"(?:(?:{names or '(?!)'})(?::\d+)?)"
