"""Access rules withhold captures from replay, index queries and exports. No WARC is altered."""

import re
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec import Struct

from hirsel.shared.archive.cdx.query_terms import (
    EARLIEST,
    LATEST,
    MATCH_TYPES,
    first_second,
    keys_of_url,
    last_second,
    moment,
    without_wildcard,
)
from hirsel.shared.base.errors import InputError
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.urls import cdx_key, resolve

MAX_REASON = 2000

# A page's screenshot, thumbnail or text is indexed as urn:view:URL, screenshot:URL and the like.
_DERIVED = re.compile(r"(?:urn:(?:element:)?)?[\w%.~-]+:(?=https?://)", re.IGNORECASE)


class Rule(Struct, frozen=True):
    url: str
    match_type: str
    earliest: str = EARLIEST
    latest: str = LATEST
    lapses_at: float | None = None
    reason: str = ""
    id: int = 0
    takedown_id: int | None = None


def page_url_of(url: str) -> str:
    """The URL without the prefix that marks a page's screenshot or text."""
    return url[derived.end() :] if (derived := _DERIVED.match(url)) else url


class Rules:
    """Access rules indexed by CDX key, so that a look-up does not slow down as rules are added."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._by_key: dict[str, list[Rule]] = defaultdict(list)
        self._by_prefix: dict[str, list[Rule]] = defaultdict(list)
        for rule in rules:
            keys = keys_of_url(rule.url, rule.match_type)
            for key in keys.exact:
                self._by_key[key].append(rule)
            unsorted = _unsorted_key(rule.url, keys.prefixes[0]) if rule.match_type == "prefix" else None
            for prefix in {*keys.prefixes, unsorted} if unsorted else keys.prefixes:
                self._by_prefix[prefix].append(rule)
        self._lengths = sorted({len(prefix) for prefix in self._by_prefix})

    def __bool__(self) -> bool:
        return bool(self._by_key or self._by_prefix)

    def withholds(self, url: str, timestamp: str) -> bool:
        """Whether a rule withholds the capture made at `timestamp` (14 digits)."""
        return bool(self) and any(rule.earliest <= timestamp[:14] <= rule.latest for rule in self.about(url))

    def about(self, url: str) -> Iterator[Rule]:
        """The rules that name a URL, whatever their dates."""
        if (page := page_url_of(url)) != url:
            yield from self._by_key.get(cdx_key(url), ())  # those for the screenshot, and not for its page
            url = page
        key = cdx_key(url)
        yield from self._about_key(key)
        if unsorted := _unsorted_key(url, key):
            yield from self._about_key(unsorted)

    def _about_key(self, key: str) -> Iterator[Rule]:
        yield from self._by_key.get(key, ())
        for length in self._lengths:
            if length > len(key):
                break
            yield from self._by_prefix.get(key[:length], ())


def _unsorted_key(url: str, key: str) -> str | None:
    """The key with its query in the original order. CDX keys sort it, but `?id=1*` must match `?id=12&a=b`."""
    query = url.partition("#")[0].partition("?")[2]
    return f"{key.partition('?')[0]}?{query.lower()}" if query else None


def load_rules(tx: Tx) -> Rules:
    """The rules now in force."""
    return Rules(rule for rule in list_rules(tx) if rule.lapses_at is None or rule.lapses_at > tx.now)


class RuleCache:
    """Caches the rules for a server, which checks every request. Reloads them only when they have changed."""

    def __init__(self) -> None:
        self._version: object = None
        self._rules = Rules(())
        self._next_lapse: float | None = None
        self._lock = threading.Lock()  # or after a change, every request in flight would load them all

    def current(self, tx: Tx) -> Rules:
        # Rules are never edited and ids are never reused, so any change alters one of these two values.
        version = tx.one(
            "SELECT (SELECT max(id) FROM access_rules) AS added, (SELECT max(id) FROM rule_removals) AS removed"
        )
        with self._lock:
            if version != self._version or (self._next_lapse is not None and self._next_lapse <= tx.now):
                lapse = tx.value("SELECT min(lapses_at) FROM access_rules WHERE lapses_at > :now", now=tx.now)
                self._version, self._rules, self._next_lapse = version, load_rules(tx), lapse
            return self._rules


def list_rules(tx: Tx) -> list[Rule]:
    rows = tx.all(f"SELECT {', '.join(Rule.__struct_fields__)} FROM access_rules ORDER BY id")
    return [Rule(*row) for row in rows]


def read_rule(
    pattern: str,
    *,
    match_type: str | None = None,
    earliest: str | None = None,
    latest: str | None = None,
    until: str | None = None,
    reason: str = "",
) -> Rule:
    """Parses a user's rule. A rule that could match nothing is refused, as it would only seem to protect."""
    url, implied = without_wildcard(pattern.strip())
    if match_type not in (None, implied):
        url, implied = pattern.strip(), str(match_type)
    if implied not in MATCH_TYPES:
        raise InputError(f"Unknown match type {implied!r}. Use one of: {', '.join(MATCH_TYPES)}.")
    if url or pattern.strip() != "*":
        _check_url(url, pattern, star_is_literal=match_type == "exact")
    rule = Rule(
        url,
        implied,
        EARLIEST if earliest is None else first_second(earliest),
        LATEST if latest is None else last_second(latest),
        None if until is None else moment(first_second(until)).timestamp(),
        reason,
    )
    if rule.earliest > rule.latest:
        raise InputError(f"The dates run backwards, from {earliest} to {latest}. Swap them.")
    if len(reason) > MAX_REASON or re.search(r"[\x00\ud800-\udfff]", reason):
        raise InputError(f"A reason is text of at most {MAX_REASON} characters.")
    return rule


def _check_url(url: str, pattern: str, *, star_is_literal: bool) -> None:
    absolute = url if "://" in url else f"http://{url}"
    if "*" in url and not star_is_literal:
        raise InputError(
            f"{pattern[:200]!r} has a * where it is no wildcard. Write *.example.org or example.org/path/*, "
            "or use --match exact if the * is part of the URL."
        )
    if url.startswith("/") or re.search(r"[\x00-\x1f\ud800-\udfff]", url) or not resolve(absolute):
        raise InputError(
            f"{pattern[:200]!r} is not a URL. "
            "Write https://example.org/page, example.org/path/* or *.example.org."
        )


def add_rule(tx: Tx, rule: Rule) -> int:
    """Stores the rule and returns its id. If an identical rule exists, returns that rule's id."""
    if rule.lapses_at is not None and rule.lapses_at <= tx.now:
        raise InputError("The rule would have lapsed already. Give a date in the future, or none.")
    fields = {name: getattr(rule, name) for name in Rule.__struct_fields__ if name != "id"}
    for row in tx.all("SELECT * FROM access_rules WHERE url = :url", url=rule.url):
        if all(getattr(row, name) == value for name, value in fields.items()):
            return int(row.id)
    return tx.insert("access_rules", [fields | {"added_at": tx.now}])[0]


def remove_rule(tx: Tx, number: int) -> None:
    if not 0 < number < 2**63 or not _remove(tx, "id = :id", number):
        raise InputError(f"There is no access rule {number}. `hirsel access list` shows them.")


def remove_rules_of_takedown(tx: Tx, number: int) -> None:
    _remove(tx, "takedown_id = :id AND takedown_id IS NOT NULL", number)


def _remove(tx: Tx, condition: str, number: int) -> int:
    if removed := tx.run(f"DELETE FROM access_rules WHERE {condition}", id=number):
        tx.insert("rule_removals", [{"removed_at": tx.now}])  # for RuleCache
    return removed
