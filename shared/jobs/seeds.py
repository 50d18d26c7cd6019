"""Gathers a job's seeds: checks each, drops repeats, and warns of those that may surprise."""

import re
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import msgspec

from hirsel.shared.base.problems import Findings, Mistake, SourcePosition, shown
from hirsel.shared.jobs.addresses import ASSUMED_SCHEME, Address, read_address, split_urls
from hirsel.shared.jobs.collection_names import MOST_COLLECTIONS
from hirsel.shared.jobs.documents import Map, line_of
from hirsel.shared.jobs.inheritance import Inheritance, merge, merge_settings
from hirsel.shared.jobs.job_shape import SEED
from hirsel.shared.jobs.references import ReferenceLoader
from hirsel.shared.jobs.shapes import FREE_MAP, Values, fold, given
from hirsel.shared.rules.job_model import Seed, SeedSettings
from hirsel.shared.rules.login_urls import site_key
from hirsel.shared.rules.sitemaps import has_listing_name

MAX_SEEDS = 5_000_000

_SINGLE_FILE = re.compile(
    r"https?://[^/]+/[^?]*\.(pdf|docx?|xlsx?|pptx?|csv|zip|gz|jpe?g|png|gif|mp3|mp4|mov|epub)(\?|$)",
    re.IGNORECASE,
)
_PLATFORM = re.compile(
    r"https?://(?:www\.|m\.|mobile\.)?((?:facebook|twitter|x|instagram|youtube|tiktok|linkedin|reddit|pinterest"
    r"|flickr|tumblr|vimeo|soundcloud|threads)\.com|threads\.net|bsky\.app|t\.me)/(.?)"
)

_SOCKS = re.compile(r"socks\w*://", re.IGNORECASE)


class Seeds:
    def __init__(self, inheritance: Inheritance, references: ReferenceLoader, *, skip_bad: bool) -> None:
        self.found: dict[str, Seed] = {}
        self._inheritance = inheritance
        self._references = references
        self._skip_bad = skip_bad
        self._schemeless: dict[str, tuple[SourcePosition, int]] = {}
        self._by_spelling: dict[bytes, SeedSettings] = {}
        self._users: dict[str, str] = {}  # the username for each site
        self._idle_meta_keys: set[str] = set()
        self._collections: set[str] = set()

    def settings(self, at: SourcePosition, *layers: Values) -> SeedSettings:
        """The job's settings, with each of a seed's layers merged over them in turn."""
        settings = self._inheritance.settings(
            reduce(merge_settings, map(self._references.look_up_in, layers), {})
        )
        if settings.warcprox_meta:
            self._warn_of_idle_meta(settings, at)
        return settings

    def add_written(self, items: Any, at: SourcePosition) -> None:
        """Adds the value of a job's `seeds` key: a list of URLs and maps, or a single URL or map."""
        for index, item in enumerate(items if isinstance(items, list | tuple) else [items]):
            line = line_of(items, index)
            # Errors identify a seed by its line, or by its number if the job is on one line or came as data.
            place = at.on(line) if line and line != at.line else at.inside(f"seed {index + 1}")
            place = place._replace(field=f"seeds[{index}]")
            before = len(at.findings.errors)
            if isinstance(item, Mapping):
                self._add_map(item, place, before)
            elif item is not None:
                self.add(item, self.settings(place), None, place, before)

    def _add_map(self, item: Mapping[str, Any], at: SourcePosition, before: int) -> None:
        spelling = _spelling_of_settings(item)
        if spelling in self._by_spelling:
            settings, url = self._by_spelling[spelling], item["url"]
            own = {}
            if "metadata" in item:
                own["metadata"] = FREE_MAP.read(
                    item["metadata"], at.inside("metadata", line_of(item, "metadata"))
                )
        else:
            own = SEED.read(item, at)
            url, settings = own.pop("url", None), self.settings(at, own)
            if spelling and len(at.findings.errors) == before and "collections" not in own:
                self._by_spelling[spelling] = settings
        own, place = given(own), at.on(line_of(item, "url"))
        self.add(url, settings, own.get("metadata"), place, before, own.get("collections", ()))

    def add(
        self,
        written: Any,
        settings: SeedSettings,
        metadata: Values | None,
        at: SourcePosition,
        before: int,
        collections: Sequence[str] = (),
    ) -> None:
        """Adds a seed. `before` is the error count from before its settings were read: later errors are its own."""
        usable = len(at.findings.errors) == before
        urls = split_urls(written) if isinstance(written, str) else [] if written is None else [written]
        if not urls:
            at.error("this seed has no URL", "Give it one, or remove it.")
        elif len(urls) > 1:
            at.warn(
                f"{len(urls)} URLs stand together", "Each is taken as a seed.", kind="URLs that share a line"
            )
        inherited = self._inheritance.metadata
        merged = merge(inherited, metadata) if inherited and metadata else metadata or inherited
        names = self._within_bound(collections, at) if collections else ()
        for url in urls:
            try:
                address = read_address(url)
            except Mistake as mistake:
                at.report(mistake)
            else:
                if usable:
                    self._keep(address, Seed(address.url, address.given, settings, merged, None, names), at)
        if len(self.found) > MAX_SEEDS:
            at.error(f"there are more than {MAX_SEEDS:,} seeds", "Split them into several jobs.")
            at.findings.raise_errors()
        self._skip_bad_seed(at.findings, before)

    def _within_bound(self, collections: Sequence[str], at: SourcePosition) -> tuple[str, ...]:
        """Too many is no error, since a column called Collection may have been meant only as metadata."""
        for name in collections:
            if len(self._collections) < MOST_COLLECTIONS:
                self._collections.add(name)
            elif name not in self._collections:
                cause = f"the seeds name over {MOST_COLLECTIONS} collections, so {shown(name)} is not joined"
                at.warn(cause, "Split the list.", kind="collections")
        return tuple(name for name in dict.fromkeys(collections) if name in self._collections)

    def _skip_bad_seed(self, findings: Findings, before: int) -> None:
        """With `skip_bad`, moves a seed's errors to the list of skipped seeds."""
        if self._skip_bad and len(findings.errors) > before:
            findings.skipped += findings.errors[before:]
            del findings.errors[before:]

    def _keep(self, address: Address, seed: Seed, at: SourcePosition) -> None:
        first = self.found.setdefault(seed.url, seed)
        if first is not seed:
            if more := tuple(name for name in seed.collections if name not in first.collections):
                self.found[seed.url] = msgspec.structs.replace(first, collections=first.collections + more)
            same = (first.settings, first.metadata) == (seed.settings, seed.metadata)
            remedy = "It is crawled once." if same else "The first one's settings and metadata are used."
            at.warn(f"{shown(seed.given)} repeats an earlier seed", remedy, kind="repeated seeds")
            return
        if address.scheme_assumed:
            place, count = self._schemeless.get(at.file, (at, 0))
            self._schemeless[at.file] = place, count + 1
        _warn_of_surprising_reach(seed, at)
        if (user := seed.settings.username) and self._users.setdefault(site_key(seed.url), user) != user:
            cause = f"{shown(seed.given)} has another user than an earlier seed on its site"
            at.warn(cause, "A run logs in to a site once, so give each user a job.", kind="second users")

    def warn_of_assumed_schemes(self) -> None:
        for place, count in self._schemeless.values():
            which = "a seed has" if count == 1 else f"{count:,} seeds, starting here, have"
            place.warn(f"{which} no scheme, so {ASSUMED_SCHEME} is assumed", kind="missing schemes")

    def _warn_of_idle_meta(self, settings: SeedSettings, at: SourcePosition) -> None:
        proxies = (settings.proxy, *(rule.proxy_url for rule in settings.policy.proxy_rules))
        if any(proxy and not _SOCKS.match(proxy) for proxy in proxies):
            return
        for key in settings.warcprox_meta or ():
            if key != "warc-prefix" and key not in self._idle_meta_keys:
                self._idle_meta_keys.add(key)
                cause = f"warcprox_meta {shown(key)} has no effect without an HTTP proxy"
                at.warn(cause, "Set proxy to a warcprox, or remove the key.", kind="settings without effect")


def _spelling_of_settings(item: Mapping[str, Any]) -> bytes:
    """A cache key for a seed's written settings, so that identical settings are checked once. Empty if unsure."""
    if not isinstance(item, Map) or "url" not in item:
        return b""
    settings = {key: value for key, value in item.items() if key not in ("url", "metadata")}
    if any(fold(key) in ("url", "metadata") for key in settings):
        return b""
    try:
        return msgspec.msgpack.encode(settings, enc_hook=lambda unquoted: unquoted.encode())
    except RecursionError:
        return b""


def _warn_of_surprising_reach(seed: Seed, at: SourcePosition) -> None:
    scope = seed.settings.scope
    if scope.covers in ("page", "plus1") or scope.max_hops == 0:
        return
    if (platform := _PLATFORM.match(seed.url)) and (scope.covers != "prefix" or platform[2] in ("", "?")):
        cause = f"{shown(seed.given)} covers the whole of {platform[1]}"
        at.warn(cause, "Give one account's URL, with the scope prefix.", kind="whole platforms")
    elif _SINGLE_FILE.match(seed.url) and not has_listing_name(seed.url):
        cause = f"{shown(seed.given)} looks like a single file, from which no links will be followed"
        at.warn(cause, "If that is meant, set its scope to page.", kind="single files")
