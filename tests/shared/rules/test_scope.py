import msgspec
import pytest

from hirsel.shared.rules.conditions import matches
from hirsel.shared.rules.job_model import ScopeRule, SeedSettings
from hirsel.shared.rules.scope import LinkPath, Refusal, SeedScope
from hirsel.shared.web.links import Hop

SEED = "http://www.site.org/news/"
INSIDE, OUTSIDE = SEED + "a", "https://other.org/a"
DEEP = [
    {"pattern": "^https?://({SEED_DOMAINS})/", "match": "MATCHES", "action": "ADD", "amount": 1},
    {"action": "MULTIPLY", "amount": 0},
]


def scope_of(seed=SEED, landings=(), extra=(), **fields):
    return SeedScope(seed, msgspec.convert(fields, SeedSettings), landings, extra)


def walk(scope, *steps):
    """Follows (hop letter, URL) pairs from the seed, and gives the last way or the refusing rule."""
    way, parent = LinkPath(), SEED
    for hop, url in steps:
        way, parent = scope.follow(url, Hop(hop), way, (parent,)), url
        if isinstance(way, Refusal):
            return way.rule
    return way


def admits(scope, url):
    return isinstance(walk(scope, ("L", url)), LinkPath)


@pytest.mark.parametrize(
    ("rule", "url", "expected"),
    [
        ({}, OUTSIDE, True),
        ({"domain": "site.org"}, "http://a.b.SITE.org:81/", True),
        ({"domain": "Site.org."}, "http://site.org/", True),
        ({"domain": "site.org"}, "http://website.org/", False),
        ({"domain": "bücher.org"}, "http://xn--bcher-kva.org/", True),
        ({"domain": "0.0.1"}, "http://127.0.0.1/", False),
        ({"domain": "::1"}, "http://[::1]:81/", True),
        ({"substring": "a=1&b=2"}, "http://site.org/?b=2&a=1", True),
        ({"substring": "café noir"}, "http://site.org/caf%c3%a9%20noir", True),
        ({"regex": "secret"}, "http://site.org/secret", False),
        ({"regex": ".*/a|.*/b"}, "http://site.org/a/c", False),
        ({"regex": ".*/secret"}, "http://site.org/%73ecret#part", True),
        ({"ssurt": "org,site,//https:/"}, "https://site.org:443/x", True),
        ({"ssurt": "org,site,//https:/"}, "http://site.org/x", False),
        ({"surt": "http://(org,site,"}, "http://www.site.org/x", True),
        ({"domain": "site.org", "substring": "out"}, "http://site.org/in", False),
        ({"parent_url_regex": ".*/before"}, OUTSIDE, True),
        ({"parent_url_regex": "before"}, OUTSIDE, False),
    ],
)
def test_conditions(rule, url, expected):
    assert matches(ScopeRule(**rule), url, (SEED, "http://site.org//before")) is expected


@pytest.mark.parametrize(
    ("covers", "seed", "url", "expected"),
    [
        ("prefix", SEED, INSIDE, True),
        ("prefix", SEED + "?x=1#y", INSIDE, True),
        ("prefix", SEED, "http://www.site.org/shop", False),
        ("prefix", SEED, "https://www.site.org/news/a", True),
        ("prefix", "http://site.org/news", "http://site.org/newsletter", True),
        ("host", SEED, "https://site.org:8443/shop", True),
        ("host", "http://site.org/", "http://www.site.org/", True),
        ("host", SEED, "http://blog.site.org/", False),
        ("subdomains", SEED, "https://a.blog.site.org/", True),
        ("subdomains", SEED, "http://website.org/", False),
        ("subdomains", "https://www.gov.uk/", "https://town.gov.uk/", False),
        ("page", SEED, INSIDE, False),
        ("plus1", SEED, OUTSIDE, True),
        ("plus1", SEED, "ftp://site.org/", False),
    ],
)
def test_what_a_seed_covers(covers, seed, url, expected):
    assert admits(scope_of(seed, scope={"covers": covers}), url) is expected


@pytest.mark.parametrize(
    ("covers", "landing", "url", "expected"),
    [
        ("prefix", "https://big.org/ours/?ref=1", "https://big.org/ours/post", True),
        ("prefix", "https://big.org/ours/", "https://big.org/theirs/", False),
        ("prefix", "https://big.org/ours/", INSIDE, True),
        ("prefix", "https://www.site.org/news/home", "https://www.site.org/news/a", True),
        ("prefix", "https://www.site.org/news/home", "https://www.site.org/shop", False),
        ("host", "https://big.org/ours/", "https://big.org/ours/post", True),
        ("host", "https://big.org/ours/", "https://big.org/theirs/", False),
        ("subdomains", "https://www.moved.org/", "https://blog.moved.org/", True),
        ("page", "https://big.org/ours/", "https://big.org/ours/post", False),
    ],
)
def test_a_redirected_seed(covers, landing, url, expected):
    assert admits(scope_of(landings=[landing], scope={"covers": covers}), url) is expected


IN, OFF = ("L", INSIDE), ("L", OUTSIDE)
EMBED, MOVE, MAP = ("E", OUTSIDE), ("R", OUTSIDE), ("M", OUTSIDE)
BLOCK = {"blocks": [{"domain": "no.org"}, {"domain": "other.org"}]}


@pytest.mark.parametrize(
    ("rules", "steps", "expected"),
    [
        ({"max_hops": 1}, [IN], LinkPath(1, 0, 2, "L")),
        ({"max_hops": 1, **BLOCK}, [IN, OFF], "max_hops"),
        ({"max_hops": 1}, [IN, EMBED, MOVE], LinkPath(1, 0, 2, "LER")),
        ({"accepts": [{"domain": "other.org"}]}, [OFF], LinkPath(1, 0, 2, "L")),
        ({"accepts": [{}], **BLOCK}, [OFF], "blocks[1]"),
        ({"accepts": [{"parent_url_regex": ".*/a"}]}, [OFF], "out of scope"),
        ({"accepts": [{"parent_url_regex": ".*/a"}]}, [IN, OFF], LinkPath(2, 0, 3, "LL")),
        (BLOCK, [EMBED], "blocks[1]"),
        (BLOCK, [MOVE], "blocks[1]"),
        (BLOCK, [MAP], "blocks[1]"),
        ({"max_hops_off": 1}, [OFF, OFF], "out of scope"),
        ({"max_hops_off": 1}, [OFF, IN, OFF], LinkPath(3, 1, 4, "LLL")),
        ({"max_hops_off": 1}, [OFF, EMBED, OFF], "out of scope"),
        ({"max_hops_off": 1}, [IN, MOVE, OFF], "out of scope"),
        ({"max_hops_off": 2}, [OFF, MOVE, OFF], LinkPath(2, 2, 3, "LRL")),
        ({"max_hops_off": 1}, [OFF, ("R", INSIDE)], LinkPath(1, 0, 2, "LR")),
        ({"max_hops_off": 1}, [MAP, ("I", OUTSIDE)], "out of scope"),
        ({}, [MAP, ("I", INSIDE)], LinkPath(1, 0, 2, "MI")),
        ({}, [MOVE] * 20, LinkPath(0, 0, 1, "R" * 20)),
        ({}, [MOVE] * 21, "redirects"),
        ({}, [EMBED, MOVE] * 8, LinkPath(0, 0, 1, "ER" * 8)),
        ({}, [EMBED, MOVE] * 9, "embed depth"),
        ({}, [EMBED, *[MOVE] * 19] * 9, "chain length"),
        ({}, [*[EMBED] * 8, IN, EMBED], LinkPath(1, 0, 2, "EEEEEEEELE")),
        ({}, [MAP] * 5, "sitemap depth"),
        ({}, [IN] * 52 + [EMBED], LinkPath(52, 0, 53, "3+" + "L" * 49 + "E")),
        ({"max_hops": 0}, [MAP], "sitemaps"),
        ({"covers": "page"}, [MAP], "sitemaps"),
        ({"covers": "page"}, [EMBED], LinkPath(0, 0, 1, "E")),
        ({"covers": "page", "accepts": [{"domain": "other.org"}]}, [OFF], LinkPath(1, 0, 2, "L")),
        ({"covers": "plus1"}, [MOVE, OFF], LinkPath(1, 0, 2, "RL")),
        ({"covers": "plus1"}, [OFF, IN], "out of scope"),
    ],
)
def test_walks(rules, steps, expected):
    assert walk(scope_of(scope=rules), *steps) == expected


NAMED = {"url_rules": DEEP, "replaces_automatic_rule": True}
SHOP = ("L", "https://www.site.org:8443/shop")


@pytest.mark.parametrize(
    ("policy", "steps", "expected"),
    [
        ({"limits": {"max_cost": 3}}, [IN, IN, EMBED], LinkPath(2, 0, 3, "LLE")),
        ({"limits": {"max_cost": 3}}, [IN, IN, IN], "max_cost"),
        ({"limits": {"max_cost": 1}}, [MAP], "sitemaps"),
        ({"robots_txt": {"read_sitemaps": False}}, [MAP], "sitemaps"),
        ({"url_rules": DEEP}, [SHOP], "out of scope"),
        (NAMED, [SHOP], LinkPath(1, 0, 2, "L")),
        (NAMED, [OFF], "url_rules[1]"),
        (NAMED, [EMBED], LinkPath(0, 0, 1, "E")),
        ({"url_rules": [{"action": "ADD", "amount": -0.5}]}, [IN, IN], "url_rules[0]"),
    ],
)
def test_policies(policy, steps, expected):
    assert walk(scope_of(policy=policy), *steps) == expected


def test_seed_domains_are_each_seeds_own_and_include_landings():
    assert admits(scope_of(landings=[OUTSIDE], policy=NAMED), OUTSIDE)
    assert not admits(scope_of(policy=NAMED), OUTSIDE)


def test_added_blocks_are_counted_apart():
    scope = scope_of(extra=[ScopeRule(substring="/news/a")], scope=BLOCK)
    assert scope.blocked(INSIDE) == (
        "added_blocks[0]",
        "it matches the block (addresses that contain “/news/a”)",
    )
    assert scope.blocked(SEED) is None


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, False),
        ({"policy": NAMED}, False),
        ({"scope": {"max_hops": 0}}, True),
        ({"scope": {"max_hops_off": 1}}, True),
        ({"policy": {"limits": {"max_cost": 3}}}, True),
    ],
)
def test_depth_matters(fields, expected):
    assert scope_of(**fields).depth_matters is expected


@pytest.mark.parametrize(
    ("hop", "url", "words"),
    [
        ("L", INSIDE, f"covers every URL that starts with {SEED}"),
        ("L", "http://yes.org/", "the accept rule (addresses that are on yes.org,"),
        ("L", "http://far.org/", "the job allows 1"),
        ("L", OUTSIDE, "Refused: it matches the block (addresses that are on other.org,"),
        ("E", "http://far.org/", "embeds"),
    ],
)
def test_explain(hop, url, words):
    scope = scope_of(scope={"accepts": [{"domain": "yes.org"}], "max_hops_off": 1, **BLOCK})
    assert words in scope.explain(url, Hop(hop), LinkPath(), (SEED,))


def test_describe():
    assert scope_of(scope={"covers": "host", "max_hops": 1, **BLOCK}).describe() == (
        "Everything on site.org and www.site.org, less what matches 2 blocks, "
        "at most 1 hop from the seed, with embeds from any host."
    )
