"""Gathering a batch of pages' links into candidates for the frontier."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from msgspec import structs

from hirsel.shared.capture.visitor.jars import home_variant, variant_named_by
from hirsel.shared.frontier.admit.admission import Candidate
from hirsel.shared.frontier.admit.domains import OUT_OF_SCOPE, Host
from hirsel.shared.frontier.admit.pages import FetchedPage
from hirsel.shared.frontier.admit.undecided import MOST_NAMED, Undecided
from hirsel.shared.frontier.lease.claims import may_log_in
from hirsel.shared.frontier.seeds import SeedRow
from hirsel.shared.frontier.urls import key_of, key_of_guess
from hirsel.shared.rules.job_model import ScopeRule
from hirsel.shared.rules.scope import SLOW_PATTERN, LinkPath, Refusal, SeedScope, extended
from hirsel.shared.web.links import Hop
from hirsel.shared.web.links.guesses.endings import is_picture
from hirsel.shared.web.urls import site_host, split

MOST_REMEMBERED = 200_000
_BEYOND_SCOPE = (OUT_OF_SCOPE, "max_hops", "max_cost")

# The kind of hop, and the hops and cost of the page that it is on.
Sighting = tuple[Hop, int, float]


class LinkCache:
    """A cache of links that have already left the queue, so that a menu on every page costs only a look-up."""

    def __init__(self) -> None:
        self.by_seed: defaultdict[int, dict[str, Sighting]] = defaultdict(dict)
        self._size = 0

    def add(self, sightings: list[tuple[int, str, Sighting]]) -> None:
        self._size += len(sightings)
        if self._size > MOST_REMEMBERED or len(self.by_seed) > MOST_REMEMBERED:
            self.by_seed.clear()
            self._size = len(sightings)
        for seed_id, url, sighting in sightings:
            self.by_seed[seed_id][url] = sighting


class Harvest:
    def __init__(self, link_cache: LinkCache, domain_crawls: Collection[int] = ()) -> None:
        self._link_cache = link_cache
        # For each of those launches, the hosts of the links that were out of scope.
        self.outside: dict[int, dict[str, Host]] = {launch_id: {} for launch_id in domain_crawls}
        self._seen: defaultdict[int, dict[str, tuple[Sighting, Candidate]]] = defaultdict(dict)
        # The rule that refused each plain link, by seed, scope and the route to the linking page.
        self._refused: defaultdict[tuple[int, SeedScope, LinkPath], dict[str, str]] = defaultdict(dict)
        self.candidates: defaultdict[int, list[Candidate]] = defaultdict(list)  # by launch
        self.undecided: defaultdict[int, list[Undecided]] = defaultdict(list)  # by launch
        self.refusals: Counter[tuple[int, str]] = Counter()

    def follow(
        self,
        page: FetchedPage,
        seed: SeedRow,
        way: LinkPath,
        blocks: tuple[ScopeRule, ...],
        links: Iterable[tuple[str, Hop]],
    ) -> None:
        scope, parents = seed.scope(blocks), (page.url, *page.extra.chain)
        past, seen, candidates = (
            self._link_cache.by_seed[seed.id],
            self._seen[seed.id],
            self.candidates[page.launch_id],
        )
        hops, cost, outside = way.hops, way.cost, self.outside.get(page.launch_id)
        has_cookies = page.extra.onward is not None or may_log_in(seed)
        refused, link = {} if scope.parent_matters else self._refused[seed.id, scope, way], Hop.LINK
        for url, hop in links:
            if (known := past.get(url)) and known[0] is hop and known[1] <= hops and known[2] <= cost:
                continue
            if (met := seen.get(url)) and met[0][0] is hop and met[0][1] <= hops and met[0][2] <= cost:
                met[1].times += page.is_new
                continue
            if hop is link and (rule := refused.get(url)):
                self.refusals[seed.id, rule] += page.is_new
                continue
            onward = scope.follow(url, hop, way, parents)
            if hop is Hop.GUESS:
                if isinstance(onward, LinkPath) and not seed.stopped_by:
                    candidates.append(Candidate(seed, url, key_of_guess(url), onward, page.url, 0))
                continue
            if isinstance(onward, Refusal) and hop is Hop.LINK and _leads_to_picture(seed, url, onward):
                onward = scope.follow(url, Hop.GUESSED_EMBED, way, parents)
            if "X" in hop and (isinstance(onward, Refusal) or (hop is Hop.ICON and seed.stopped_by)):
                continue  # a guess that is not followed is no refused link
            if isinstance(onward, Refusal):
                self.refusals[seed.id, onward.rule] += page.is_new
                if hop is link and onward.rule != SLOW_PATTERN:
                    refused[url] = onward.rule
                if onward.rule == SLOW_PATTERN and len(self.undecided[page.launch_id]) < MOST_NAMED:
                    further = LinkPath(hops + 1, way.hops_off, cost, extended(way.path, hop))
                    self.undecided[page.launch_id].append(
                        Undecided(seed, url, further, page.url, onward.detail)
                    )
                elif outside is not None and onward.rule == OUT_OF_SCOPE:
                    there = split(url)
                    outside.setdefault(
                        site_host(there.host), Host(f"{there.origin}/", page.url, OUT_OF_SCOPE)
                    )
                continue
            candidate = Candidate(seed, url, key_of(url, seed.settings), onward, page.url, int(page.is_new))
            candidates.append(candidate)
            if hop is Hop.REDIRECT:
                _trace_redirect(page, candidate)
            is_plain = not has_cookies or _lay_trail(page, hop, candidate)
            # Cache only plain, in-scope links. Another page may reach the others by a better route.
            if hop is not Hop.REDIRECT and not onward.hops_off and is_plain:
                seen[url] = (hop, hops, cost), candidate

    def remember(self, launch_id: int, not_queued: set[str]) -> None:
        """Adds the batch's links to the cache. Call it after the commit: a cache must not be ahead of the database."""
        self._link_cache.add(
            [
                (seed_id, url, sighting)
                for seed_id, seen in self._seen.items()
                for url, (sighting, candidate) in seen.items()
                if candidate.key in not_queued and candidate.seed.launch_id == launch_id
            ]
        )


def _leads_to_picture(seed: SeedRow, url: str, refusal: Refusal) -> bool:
    """A link straight to a picture is part of its page. A name such as File:Map.png is a wiki's page about one."""
    if not (seed.settings.guess and refusal.rule in _BEYOND_SCOPE and is_picture(url)):
        return False
    return ":" not in url.partition("?")[0].rpartition("/")[2]


def _lay_trail(page: FetchedPage, hop: Hop, target: Candidate) -> bool:
    """Sets the cookie trail for fetching the link. Returns whether a first-time visitor would get the same page."""
    trail = target.trail = page.extra.onward and page.extra.onward.along(hop)
    own = variant_named_by(target.url, target.seed)
    # Fetch links that switch the site's variant last: a login's one session may keep the choice.
    target.is_last = (
        may_log_in(target.seed) and hop is Hop.LINK and own not in ("", home_variant(target.seed))
    )
    if not (trail and (trail.is_choice or trail.if_refused)):
        return True
    if own or (target.loops_back and key_of(target.chain[0], target.seed.settings) == target.key):
        target.trail = None if trail.if_refused else structs.replace(trail, is_choice=False)
        return True
    target.is_last = hop is Hop.REDIRECT and not target.loops_back  # a plain link to it may yet be found
    return False


def _trace_redirect(page: FetchedPage, target: Candidate) -> None:
    target.chain = [*page.extra.chain, page.url]
    if page.is_new and 300 <= page.status < 400:
        target.loops_back = any(key_of(url, target.seed.settings) == target.key for url in target.chain)
