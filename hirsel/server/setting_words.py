"""Settings and their values in the words of the console's forms, for people who have never seen a job file."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

import msgspec

from hirsel.shared.base.masks import masked
from hirsel.shared.base.words import counted, in_bytes
from hirsel.shared.jobs import solvers
from hirsel.shared.jobs.shapes import fold
from hirsel.shared.runtime.db.database import Tx

Fields = dict[tuple[str, ...], Any]  # by the keys that lead to each

# Any other key is plain enough once its underscores are spaces.
_LABELS = {
    "accepts": "Addresses to take in",
    "allow_private": "Private addresses allowed",
    "api_key": "Key",
    "attrs": "Attributes",
    "authentication": "Signing in with saved logins",
    "action": "Change the cost",
    "behavior": "Script for the browser",
    "behavior_parameters": "Values for the script",
    "blocks": "Addresses to leave out",
    "captcha_solver_id": "CAPTCHA solver",
    "case_sensitive": "Capitals matter",
    "characters": "The answer is made of",
    "conditional": "Ask only for what has changed",
    "connections": "Requests at once",
    "covers": "From each seed, capture",
    "cron": "Repeat",
    "dedup": "Store unchanged files only once",
    "delay": "Rest between requests",
    "domain": "Site",
    "enabled": "Turned on",
    "end": "Last day",
    "explore": "Use each page's controls",
    "fetch_timeout": "Longest time for a file",
    "frequency": "Repeat",
    "guess": "Try addresses found in scripts",
    "idle_timeout": "Longest wait for an answer",
    "ignore_robots": "Ignore robots.txt",
    "job_limits": "Whole crawl",
    "job_name": "Name of each run",
    "login_test": "Text that shows once signed in",
    "login_url": "Address of the login form",
    "match": "If it",
    "max_bytes": "Most data",
    "max_claimed_sites": "Most seeds at once",
    "max_cost": "Highest cost of a link",
    "max_duration": "Longest time",
    "max_hops": "Most links from a seed",
    "max_hops_off": "Most links out of scope",
    "max_items": "Most URLs",
    "max_length": "Longest answer",
    "max_size": "Largest file",
    "metadata": "Description",
    "mime_type_rules": "Rules for kinds of file",
    "min_length": "Shortest answer",
    "notify": "Whom to tell",
    "num_units": "Every",
    "obey_crawl_delay": "Rest as long as it asks",
    "overlap": "If the last run is still going",
    "parent_url_regex": "Linked from a page that matches",
    "pdfs_only": "Only PDFs",
    "proxy_rules": "Rules for proxies",
    "proxy_url": "Proxy",
    "ranges": "Private addresses allowed",
    "recrawl_after": "Fetch again only after",
    "regex": "Matching",
    "render": "Use a browser",
    "render_timeout": "Browser's time for a page",
    "require_math": "It is a sum to work out",
    "require_phrase": "It has several words",
    "resolve": "Fixed addresses of hosts",
    "retry_delay": "Rest before a retry",
    "robots_txt": "robots.txt",
    "save": "Keep",
    "service_url": "Address of the service",
    "skip_bad": "Leave out lines that are not web addresses",
    "ssurt": "SURT form starting with",
    "start": "First day",
    "strip_parameters": "Parameters that make no difference",
    "substring": "Containing",
    "surt": "SURT form starting with",
    "time_limit": "Longest time",
    "time_unit": "Unit",
    "timezone": "Time zone",
    "timing": "Counted from",
    "trouble": "When a run ends badly",
    "url": "Address",
    "url_normalization": "Counting spellings of an address as one",
    "url_rules": "Rules for links",
    "usage": "When a site has one",
    "username": "User name",
    "users": "Accounts",
}
_BY_FOLDED_KEY = {fold(key): label for key, label in _LABELS.items()}
_ONLY_GROUPS = ("scope", "limits", "schedule")  # the labels of their keys need no heading

_SCOPES = {
    "page": "just this page",
    "plus1": "this page and those it links to",
    "prefix": "this section",
    "host": "the whole site",
    "subdomains": "the site and its subdomains",
}
_CHOICES = {
    "action": {"MULTIPLY": "multiply by"},
    "characters": {"ALPHANUMERIC": "letters and digits", "NUMERIC_ONLY": "digits", "ALPHA_ONLY": "letters"},
    "covers": _SCOPES,
    "overlap": {"wait": "start after it", "skip": "skip this turn", "replace": "cancel it"},
    "render": {"auto": "where a page needs it", "seeds": "for the seeds only", "always": "for every page"},
    "scope": _SCOPES,
    "timing": {"REGULAR_INTERVAL": "the last start", "AFTER_PREVIOUS_JOB_FINISHED": "the last run's end"},
    "usage": {"INVERT": "fetch only what it forbids"},
}
_IN_CAPITALS = ("action", "frequency", "match", "time_unit", "usage", "video_capture")
_SIZES = ("max_bytes", "max_size")
_MOMENTS = ("start", "end", "expires")
_DURATION = re.compile(r"delay|.*_(delay|timeout)|max_duration|time_limit|recrawl_after")
_UNITS = {"day": 86400, "hour": 3600, "minute": 60}
_SIMPLE_CRON = re.compile(r"(\d\d?) (\d\d?) (?:\* \* ([0-6])|(\d\d?) \* \*|\* \* \*)")
_DAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")


def fields_of(tx: Tx, settings: object) -> Fields:
    """Each value that is set, secrets among them. A solver is given by its name."""
    fields = dict(_flattened(msgspec.to_builtins(settings, enc_hook=list), ()))
    for keys, value in fields.items():
        if keys[-1] == "captcha_solver_id":
            solver = solvers.get_solver(tx, str(value))
            fields[keys] = solver.name if solver else "one that has been deleted"
    return fields


def label_of(keys: Sequence[str]) -> str:
    """A setting's label, after those of the groups that it is in."""
    steps = [key for key in keys[:-1] if key not in _ONLY_GROUPS]
    if steps[:1] == ["policy"] and keys[-1] != "name":
        del steps[0]
    return " › ".join(map(_label, [*steps, keys[-1]]))


def value_in_words(key: str, value: Any) -> str:
    """No secret is shown, unless `key` itself names one."""
    match value:
        case None:
            return "none"
        case bool():
            return "yes" if value else "no"
        case int() | float():
            return _quantity(key, value)
        case list() | tuple():
            return ", ".join(value_in_words(key, item) for item in value)
        case dict():
            given = _flattened(masked(value), ())
            parts = (f"{label_of(keys)}: {value_in_words(keys[-1], item)}" for keys, item in given)
            return f"({', '.join(parts)})"
    text = str(masked(value))
    if key == "cron":
        return _timetable(text)
    return _CHOICES.get(key, {}).get(text) or (
        text.lower().replace("_", " ") if key in _IN_CAPITALS else text
    )


def _flattened(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _flattened(item, (*path, str(key)))
    elif value not in (None, [], ()):
        yield path, value


def _label(key: str) -> str:
    words = key.replace("_", " ") if key.isidentifier() else key
    return _BY_FOLDED_KEY.get(fold(key)) or words[:1].upper() + words[1:]


def _quantity(key: str, amount: float) -> str:
    if key in _SIZES:
        return in_bytes(amount)
    if key in _MOMENTS and 0 <= amount < 2**37:
        return f"{datetime.fromtimestamp(amount, UTC):%-d %B %Y, %H:%M} UTC"
    if not _DURATION.fullmatch(key):
        return f"{amount:,}".removesuffix(".0")
    unit = next((name for name, length in _UNITS.items() if amount and not amount % length), None)
    return counted(int(amount // _UNITS[unit]), unit) if unit else f"{amount:g} s"


def _timetable(cron: str) -> str:
    """In words if it is one that the form makes."""
    if not (found := _SIMPLE_CRON.fullmatch(cron)):
        return f"by the cron expression {cron}"
    minute, hour, weekday, day = found.groups()
    when = (
        f"every {_DAYS[int(weekday)]}" if weekday else f"on day {day} of every month" if day else "every day"
    )
    return f"{when} at {hour:0>2}:{minute:0>2}"
