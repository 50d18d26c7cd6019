"""Whether a URL found on one of a seed's pages is in scope, and if not, which rule refuses it."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import NamedTuple

from hirsel.shared.base.regexes import SlowPattern
from hirsel.shared.base.words import counted
from hirsel.shared.rules.block_patterns import matched_by
from hirsel.shared.rules.change_links import is_change_link, without_verbs
from hirsel.shared.rules.conditions import RuleChain, singles_out
from hirsel.shared.rules.job_model import ScopeRule, SeedSettings
from hirsel.shared.rules.policy import compiled, first_hit, link_cost
from hirsel.shared.rules.sitemaps import has_listing_name, is_seeds_own
from hirsel.shared.rules.territory import Territory
from hirsel.shared.web.links import Hop
from hirsel.shared.web.urls import site_host, split

CHANGES_SITE = "changes the site"
MAX_EMBED_DEPTH = 8
MAX_REDIRECTS = 20
MAX_SITEMAP_DEPTH = 4
PATH_LETTERS = 50
SLOW_PATTERN = "slow pattern"  # the `Refusal.rule` for a URL on which a pattern times out


class LinkPath(NamedTuple):
    """How a URL was reached from a seed."""

    hops: int = 0
    hops_off: int = 0
    cost: float = 1.0
    path: str = ""  # Heritrix's hop path


class Refusal(NamedTuple):
    rule: str  # a short, stable label to count by
    detail: str


_NOT_HTTP = Refusal("scheme", "only http and https URLs are fetched")
_OUT_OF_SCOPE = Refusal("out of scope", "it is outside what the seed covers, and no accept rule matches it")
_CHANGES_SITE = Refusal(CHANGES_SITE, "its address says that it deletes, buys, votes or subscribes")
_GUESSED_ELSEWHERE = Refusal("guess", "it is only a guess, and is on another site")
_DEEP_EMBED = Refusal("embed depth", f"embeds are followed {MAX_EMBED_DEPTH} deep")
_MANY_REDIRECTS = Refusal("redirects", f"at most {MAX_REDIRECTS} redirects in a row are followed")
_DEEP_SITEMAP = Refusal("sitemap depth", f"sitemaps are followed {MAX_SITEMAP_DEPTH} deep")
_LONG_CHAIN = Refusal("chain length", f"it is over {PATH_LETTERS} embeds and redirects from a linked page")
_SITEMAPS_OFF = Refusal("sitemaps", "sitemaps are turned off")
_SITEMAP_USELESS = Refusal("sitemaps", "nothing that a sitemap lists could be in scope")


class SeedScope:
    """One seed's rules. `landings` are the final URLs that the seed redirected to."""

    def __init__(
        self,
        seed_url: str,
        settings: SeedSettings,
        landings: Sequence[str] = (),
        extra_blocks: Sequence[ScopeRule] = (),
    ) -> None:
        scope, policy = settings.scope, settings.policy
        self._seed_urls = (seed_url, *landings)
        self._scope = scope
        self._accepts = RuleChain(scope.accepts)
        self._blocks = RuleChain(scope.blocks, extra_blocks)
        self._url_rules = policy.url_rules
        self._max_cost = policy.limits.max_cost
        self._reads_sitemaps = settings.sitemaps and policy.robots_txt.read_sitemaps
        # The default for `covers` is "prefix". Any other value was chosen by the user, so it overrides the policy.
        self._policy_decides = policy.replaces_automatic_rule and scope.covers == "prefix"

    @cached_property
    def depth_matters(self) -> bool:
        return (
            self._scope.max_hops is not None
            or self._scope.max_hops_off > 0
            or self._scope.covers == "plus1"
            or self._max_cost is not None
            or any(rule.action == "ADD" and rule.amount < 0 for rule in self._url_rules)
        )

    def follow(self, url: str, hop: Hop, way: LinkPath, parents: tuple[str, ...] = ()) -> LinkPath | Refusal:
        """The route to `url`, or why it is refused. `way` and `parents` are the linking page's route and URLs."""
        if not url.startswith(("http://", "https://")):
            return _NOT_HTTP
        if hop == "L" or hop == "I":
            try:
                return self._follow_link(url, hop, way, parents)
            except SlowPattern as error:
                return Refusal(SLOW_PATTERN, str(error))
        if hop == "XL":
            return self._follow_guessed_link(url, way, parents)
        refusal = self.blocked(url, parents) or _chain_refusal(way.path, hop)
        if refusal is None and hop.endswith("M"):
            is_the_seeds = hop is Hop.SEEDS_SITEMAP or (Hop.SEEDS_SITEMAP in way.path and "I" not in way.path)
            refusal = None if is_the_seeds else self._sitemap_refusal(way)
        if refusal is not None:
            return refusal
        hops_off = self._hops_off_after_redirect(url, way, parents) if hop == "R" else way.hops_off
        return LinkPath(way.hops, hops_off, way.cost, extended(way.path, hop))

    def holds(self, url: str) -> bool:
        """Whether the seed's automatic rule (see territory.py) covers the URL, wherever it was found."""
        return _holds(self._territory, url)

    def reads_sitemaps(self, way: LinkPath) -> bool:
        return self._sitemap_refusal(way) is None

    def blocked(self, url: str, parents: Sequence[str] = ()) -> Refusal | None:
        """The refusal, if a block rule matches. A pattern that times out also refuses the URL, to be safe."""
        try:
            found = self._blocks.first_match(url, parents)
        except SlowPattern as error:
            return Refusal(SLOW_PATTERN, str(error))
        if found is None:
            return None
        place, rule = found
        added = place - len(self._scope.blocks)
        label = f"blocks[{place}]" if added < 0 else f"added_blocks[{added}]"
        return Refusal(label, f"it matches the block ({matched_by(rule)})")

    def explain(self, url: str, hop: Hop, way: LinkPath, parents: tuple[str, ...] = ()) -> str:
        """Which rule decides, in plain words."""
        result = self.follow(url, hop, way, parents)
        if isinstance(result, Refusal):
            return f"Refused: {result.detail}."
        if hop == "E":
            return "In scope: a page's embeds are fetched from any host."
        if hop.endswith("XE"):
            return (
                "In scope: it was guessed to be part of the page, and such parts are fetched from any host."
            )
        if hop == "R":
            return "In scope: a redirect is followed wherever it leads."
        if hop is Hop.GUESS:
            return "In scope: /sitemap.xml is tried on a seed's own site."
        if hop.endswith("M"):
            return "In scope: a sitemap is read wherever it is kept."
        place = _cost_rule(self, url) if self._url_rules else None
        cost = "" if place is None else f" By {self._url_rule_in_words(place)} it costs {result.cost:g}."
        return f"In scope: {self._why_accepted(url, hop, way, parents)}.{cost}"

    def describe(self) -> str:
        """What the seed covers, in one sentence."""
        scope = self._scope
        parts = [self._automatic_rule_in_words()]
        if scope.covers not in ("page", "plus1") and any(map(has_listing_name, self._seed_urls)):
            parts.append("plus the pages that it lists if it is a sitemap or a feed")
        if scope.accepts:
            parts.append(f"plus what matches {counted(len(scope.accepts), 'accept rule')}")
        if scope.max_hops_off:
            parts.append(f"plus pages up to {counted(scope.max_hops_off, 'hop')} outside that")
        if self._blocks.lists:
            parts.append(f"less what matches {counted(len(self._blocks), 'block')}")
        if self._url_rules and not self._policy_decides:
            parts.append("narrowed by the policy's URL rules")
        if scope.max_hops is not None:
            parts.append(f"at most {counted(scope.max_hops, 'hop')} from the seed")
        if self._max_cost is not None:
            parts.append(f"up to a cost of {self._max_cost:g}")
        sentence = ", ".join(parts)
        return f"{sentence[0].upper()}{sentence[1:]}, with embeds from any host."

    @cached_property
    def may_be_slow(self) -> bool:
        """Whether any of its patterns can take long on a URL."""
        costs = (compiled(rule.pattern, self._seed_urls) for rule in self._url_rules if rule.pattern)
        is_slow = any(each.may_be_slow for each in (*self._blocks.lists, *self._accepts.lists))
        return is_slow or any(each.may_be_slow("search") for each in costs)

    @property
    def parent_matters(self) -> bool:
        """Whether a plain link's fate can depend on the address of the page that it is on."""
        return any(each.parent_matters for each in (*self._blocks.lists, *self._accepts.lists))

    @cached_property
    def _territory(self) -> Territory:
        return Territory(self._scope.covers, self._seed_urls[0], self._seed_urls[1:])

    def _follow_link(self, url: str, hop: Hop, way: LinkPath, parents: tuple[str, ...]) -> LinkPath | Refusal:
        scope = self._scope
        if scope.max_hops is not None and way.hops >= scope.max_hops:
            return Refusal("max_hops", f"it is more than {counted(scope.max_hops, 'hop')} from the seed")
        refusal = self.blocked(url, parents) if self._blocks.lists else None
        if refusal and refusal.rule != SLOW_PATTERN:  # a timeout is reported only if no other rule refuses
            return refusal
        if self._is_covered(url, hop, way) or self._accepts.first_match(url, parents) is not None:
            hops_off = 0
        elif hop == "L" and way.hops_off < scope.max_hops_off:
            hops_off = way.hops_off + 1
        else:
            return _OUT_OF_SCOPE
        if (
            hop != "I"
            and is_change_link(url)
            and not singles_out(scope.accepts, url, without_verbs(url), parents)
        ):
            return _CHANGES_SITE
        place = _cost_rule(self, url) if self._url_rules else None
        cost = way.cost + 1 if place is None else link_cost(self._url_rules[place], way.cost)
        if cost <= 0:
            return Refusal(f"url_rules[{place}]", f"{self._url_rule_in_words(place or 0)} leaves it out")
        if self._max_cost is not None and cost > self._max_cost:
            return Refusal("max_cost", f"it would cost {cost:g}, and the limit is {self._max_cost:g}")
        return refusal or LinkPath(way.hops + 1, hops_off, cost, extended(way.path, hop))

    def _follow_guessed_link(self, url: str, way: LinkPath, parents: tuple[str, ...]) -> LinkPath | Refusal:
        """It must be in scope without a hop off, and on the seed's site or the page's own."""
        try:
            onward = self._follow_link(url, Hop.GUESSED_LINK, way, parents)
        except SlowPattern as error:
            return Refusal(SLOW_PATTERN, str(error))
        if isinstance(onward, Refusal):
            return onward
        site = site_host(split(url).host)
        is_near = self.holds(url) or any(site_host(split(each).host) == site for each in parents[:1])
        return onward if is_near else _GUESSED_ELSEWHERE

    def _is_listed(self, hop: Hop, way: LinkPath) -> bool:
        return hop is Hop.LISTED and self._scope.covers != "page" and is_seeds_own(way.path)

    def _is_covered(self, url: str, hop: Hop, way: LinkPath) -> bool:
        if self._is_listed(hop, way):
            return True
        if self._scope.covers == "plus1":
            return way.hops == 0 and hop != "R" and "M" not in way.path
        return self._policy_decides or _holds(self._territory, url)

    def _hops_off_after_redirect(self, url: str, way: LinkPath, parents: tuple[str, ...]) -> int:
        if not way.path.rstrip("R").endswith(("L", "I")):
            return way.hops_off  # the chain of a seed, an embed or a sitemap
        with suppress(SlowPattern):  # the redirect is followed either way
            if (
                self._is_covered(url, Hop.REDIRECT, way)
                or self._accepts.first_match(url, parents) is not None
            ):
                return 0
        # A redirect out of scope counts as one hop off. Further redirects, as from http to https, add no more.
        return max(way.hops_off, 1)

    def _sitemap_refusal(self, way: LinkPath) -> Refusal | None:
        scope = self._scope
        if not self._reads_sitemaps:
            return _SITEMAPS_OFF
        too_far = scope.max_hops is not None and way.hops >= scope.max_hops
        too_dear = self._max_cost is not None and not self._url_rules and way.cost + 1 > self._max_cost
        return _SITEMAP_USELESS if too_far or too_dear or scope.covers in ("page", "plus1") else None

    def _why_accepted(self, url: str, hop: Hop, way: LinkPath, parents: tuple[str, ...]) -> str:
        if self._is_listed(hop, way):
            return "the seed is a sitemap or a feed, and lists it"
        if self._is_covered(url, hop, way):
            return f"the seed covers {self._automatic_rule_in_words()}"
        if found := self._accepts.first_match(url, parents):
            return f"it matches the accept rule ({matched_by(found[1])})"
        allowed = self._scope.max_hops_off
        return f"it is {counted(way.hops_off + 1, 'hop')} outside the rules, and the job allows {allowed}"

    def _url_rule_in_words(self, place: int) -> str:
        rule = self._url_rules[place]
        test = "does not match" if rule.match == "DOES_NOT_MATCH" else "matches"
        which = f"an address that {test} {rule.pattern}" if rule.pattern else "every other address"
        return f"the policy's URL rule {place + 1}, for {which},"

    def _automatic_rule_in_words(self) -> str:
        if self._policy_decides:
            return "every link that the policy's URL rules allow"
        if self._scope.covers == "page":
            return "this page alone"
        if self._scope.covers == "plus1":
            return "this page and every page that it links to"
        return self._territory.describe()


# Most links recur on many pages. One bounded cache for all seeds keeps memory flat however many there are.
_holds = lru_cache(maxsize=32_768)(Territory.holds)


@lru_cache(maxsize=32_768)
def _cost_rule(scope: SeedScope, url: str) -> int | None:
    return first_hit(scope._url_rules, url, scope._seed_urls)


@lru_cache(maxsize=1024)
def _chain_refusal(path: str, hop: Hop) -> Refusal | None:
    """Limits chains of embeds, redirects and sitemaps, which max_hops and max_cost do not count."""
    since_link = path[len(path.rstrip("ERMXTF")) :]
    if hop == "R" and since_link.endswith("R" * MAX_REDIRECTS):
        return _MANY_REDIRECTS
    if hop.endswith("E") and since_link.count("E") >= MAX_EMBED_DEPTH:
        return _DEEP_EMBED
    if hop == "M" and since_link.count("M") >= MAX_SITEMAP_DEPTH:
        return _DEEP_SITEMAP
    # A hop path keeps only its last letters, so in a longer chain the counts above would miss earlier hops.
    return _LONG_CHAIN if len(since_link) >= PATH_LETTERS else None


@lru_cache(maxsize=1024)
def extended(path: str, hop: Hop) -> str:
    dropped, _, letters = path.rpartition("+")
    letters = f"{letters}{hop}"
    excess = len(letters) - PATH_LETTERS
    if excess <= 0 and not dropped:
        return letters
    return f"{int(dropped or 0) + max(excess, 0)}+{letters[-PATH_LETTERS:]}"
