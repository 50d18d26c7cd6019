"""Ready rules for common applications, which are known by their own markup. The rules are in applications.toml."""

import html
import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import NamedTuple
from urllib.parse import unquote

import msgspec
from msgspec import Struct

from hirsel.shared.base.jit_patterns import JitPattern
from hirsel.shared.web.traps.addresses import address
from hirsel.shared.web.traps.parsed_pages import ParsedPage
from hirsel.shared.web.urls import resolve

_MARK_WITHIN = 100_000  # characters from the start of a page
_MOST_READ = 2000  # of a URL


class ReadyRule(Struct, forbid_unknown_fields=True):
    name: str
    links: str  # a pattern for the decoded path and query
    unless: str | None = None  # a CSS selector for links that are followed all the same


class Application(Struct, forbid_unknown_fields=True):
    name: str
    marks: list[str]  # patterns for its markup
    rules: list[ReadyRule]
    terms: dict[str, str] = {}  # patterns that read a word from the page, to fill {term} in its rules
    main_page: str | None = None  # a pattern for the markup of its main page
    homes: list[str] = []  # patterns that read the application's folders from that page
    index: str | None = None  # a list of all pages, relative to the first of those folders


@cache
def applications() -> list[Application]:
    data = files(__package__).joinpath("applications.toml").read_bytes()
    return msgspec.toml.decode(data, type=dict[str, list[Application]])["applications"]


def application_of(markup: str) -> Application | None:
    start = markup[:_MARK_WITHIN].encode(errors="replace")
    return next((each for each, mark in _marks() if mark.is_in(start)), None)


@cache
def _marks() -> list[tuple[Application, JitPattern]]:
    return [(each, JitPattern("|".join(each.marks).encode())) for each in applications()]


class RuleMatcher:
    """One application's rules, as they apply to one page."""

    def __init__(self, application: Application, markup: str) -> None:
        self._application = application
        self._patterns = {rule.name: rule.links for rule in application.rules}
        for term, pattern in application.terms.items():
            word = re.escape(_captured(pattern, markup) or "\0").replace(r"\ ", "[ _]")
            self._patterns = {
                name: each.replace(f"{{{term}}}", word) for name, each in self._patterns.items()
            }

    def ruled_out(self, url: str, links: Iterable[str], page: ParsedPage) -> dict[str, list[str]]:
        """The page's links to its own host that a rule leaves out, by the rule's full name."""
        host = address(url).host
        targets = {link: _target(link) for link in links if address(link).host == host}
        found = {}
        for rule in self._application.rules:
            search = re.compile(self._patterns[rule.name]).search
            matched = [link for link, target in targets.items() if search(target)]
            spared = set(page.targets(rule.unless)) if matched and rule.unless else set()
            for link in matched:
                del targets[link]
            if left := [link for link in matched if link not in spared]:
                found[self._full_name(rule.name)] = left
        return found

    def rules_for(self, url: str) -> set[str]:
        """The full names of the rules that match a URL."""
        return {
            self._full_name(name) for name, each in self._patterns.items() if re.search(each, _target(url))
        }

    def without_marks(self, url: str) -> str:
        """The address with other letters in place of those that the rules match."""
        target = _target(url)
        for each in self._patterns.values():
            target = re.sub(each, lambda found: re.sub(r"\w", "x", found[0]), target)
        return url[: url.find("/", 8)] + target

    def _full_name(self, rule: str) -> str:
        return f"{self._application.name}: {rule}"


class MainPage(NamedTuple):
    homes: list[str]  # the folders, on the same host, that hold the rest of its application
    all_pages: str | None  # the application's list of all pages


def main_page(url: str, markup: str) -> MainPage | None:
    """None unless the page is the main page of an application."""
    application = application_of(markup)
    if not (application and application.main_page and re.search(application.main_page, markup)):
        return None
    references = filter(None, (_captured(pattern, markup) for pattern in application.homes))
    resolved = dict.fromkeys(resolve(each, url) for each in references)
    homes = [home for home in resolved if home and address(home).host == address(url).host]
    return MainPage(homes, application.index and homes[0] + application.index) if homes else None


def _captured(pattern: str, markup: str) -> str | None:
    found = re.search(pattern, markup)
    return html.unescape(found[found.lastindex or 0]) if found else None


def _target(url: str) -> str:
    return unquote(url[url.find("/", 8) : _MOST_READ])
