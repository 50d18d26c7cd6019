"""Many sites in one crawl, each with the verdict that it deserves."""

from tests.shared.curation.reports.test_rules import CHALLENGES
from tests.support.waiting import eventually
from tests.support.web import Close, links, response

FORBIDDEN = response("no", status=403)
PROMPTLY = 40  # requests


def numbered(count, pattern="/{}"):
    return [pattern.format(n) for n in range(count)]


def site_with(web, *sections):
    """Each section is its paths and their reply, or None for ordinary pages."""
    site = web.site()
    for paths, reply in sections:
        site.pages(*paths)
        site.routes |= dict.fromkeys(paths, reply) if reply else {}
    site.page("/", links(*site.routes))
    return site


def turning(web, after, reply, pages=300):
    site = site_with(web, (numbered(pages), None))
    for path, page in list(site.routes.items()):
        site.routes[path] = lambda hit, page=page: page if len(site.hits) <= after else reply
    return site


def verdicts(hirsel, sites, seeds=(), **settings):
    hirsel.run("crawl", hirsel.job([*seeds, *(site.url() for site in sites.values())], **settings))
    by_url = {seed["url"]: seed for seed in hirsel.report()["seeds"]}
    return {name: by_url[site.url()] for name, site in sites.items()}


def outcomes(seeds):
    return {name: seed["outcome"] for name, seed in seeds.items()}


def walled_sites(web):
    challenge = CHALLENGES["Cloudflare"] + '<script src="/solve.js"></script>'
    replies = {status: response("no", status=status) for status in (401, 403, 429, 451)}
    replies |= {f"challenge {status}": response(challenge, status=status) for status in (200, 503)}
    sites = {name: site_with(web, (numbered(300), reply)) for name, reply in replies.items()}
    sites["mid-crawl"] = turning(web, 30, FORBIDDEN)
    sites["near the end"] = turning(web, 20, FORBIDDEN, pages=30)
    sites["small"] = site_with(web, (numbered(3), FORBIDDEN))
    sites["front"] = turning(web, 0, response(challenge))
    return sites


def open_sites(web):
    private, public, flat = numbered(80, "/private/{}"), numbered(4, "/public/{}"), numbered(90)
    challenge = response(CHALLENGES["CAPTCHA"])
    sites = {
        "a few": site_with(web, (flat[:20], None), (flat[20:24], FORBIDDEN)),
        "section first": site_with(web, (private, FORBIDDEN), (public, None)),
        "section last": site_with(web, (public, None), (private, FORBIDDEN)),
        "between sections": site_with(
            web, (private, FORBIDDEN), (["/x"], None), (numbered(80, "/a/{}"), FORBIDDEN)
        ),
        "a stretch": site_with(web, (flat[:10], None), (flat[10:40], FORBIDDEN), (flat[40:], None)),
        "one challenge": site_with(web, (public, None), (["/search"], challenge)),
        "embeds": site_with(web, (public, None)),
    }
    host = web.site()
    host.fallback = lambda hit: FORBIDDEN
    images = [*map(host.url, numbered(30, "/{}.png")), *numbered(30, "/{}.png")]
    sites["embeds"].fallback = host.fallback
    sites["embeds"].page("/", "".join(f'<img src="{image}">' for image in images) + links(*public))
    return sites


def test_walls_stop_the_knocking_and_what_is_no_wall_loses_no_page(hirsel, web):
    walled, unwalled = walled_sites(web), open_sites(web)

    seeds = verdicts(hirsel, walled | unwalled, retry_delay=0.05)

    expected = dict.fromkeys(walled, "blocked") | dict.fromkeys(unwalled, "complete") | {"embeds": "partial"}
    assert outcomes(seeds) == expected
    for name, site in walled.items():
        assert len(site.hits) - site.asked("/favicon.ico") < PROMPTLY + 30 * (name == "mid-crawl"), name
        assert not site.asked("/solve.js")
    assert "status 451" in seeds[451]["reason"]
    assert seeds[451]["left"] > 250
    assert "Cloudflare" in seeds["challenge 200"]["reason"]
    for name, site in unwalled.items():
        assert all(1 <= site.asked(path) <= 2 for path in site.routes if site.routes[path] == FORBIDDEN), name
        assert all(site.asked(path) for path in site.routes), name
        # Three probes and their witnesses for each forbidden section, however large it is.
        again = len(site.hits) - len({hit.target for hit in site.hits})
        assert again <= {"between sections": 12, "a stretch": 24}.get(name, 6), name
    assert seeds["a few"]["reason"] == "4 refused"


def test_other_ends(laptop, web):
    sites = {name: site_with(web, (numbered(9), None)) for name in ("robots", "no robots", "exact", "hops")}
    sites["robots"].file("/robots.txt", "User-agent: *\nAllow: /$\nDisallow: /\n", "text/plain")
    sites["no robots"].routes["/robots.txt"] = response("", status=500)
    sites["dies"] = turning(web, 10, Close(b""), pages=20)
    sites["5xx"] = site_with(web, (numbered(2, "/a{}"), None), (numbered(6), response("", status=500)))
    sites["one 503"] = site_with(web, (numbered(6), None), (["/down"], response("", status=503)))
    sites["gone"] = site_with(web, (numbered(7), response("", status=404)))
    own = [
        {"url": sites["exact"].url(), "policy": {"limits": {"max_items": 10}}},
        {"url": sites["hops"].url(), "scope": {"max_hops": 0}},
    ]

    seeds = verdicts(laptop, sites, own, retry_delay=0.02)

    assert outcomes(seeds) == {
        "robots": "blocked",
        "no robots": "failed",
        "exact": "complete",
        "hops": "complete",
        "dies": "failed",
        "5xx": "failed",
        "one 503": "complete",
        "gone": "complete",
    }
    assert seeds["gone"]["reason"] == "7 not found"
    assert seeds["hops"]["refused_links"] == {"max_hops": 9}


def test_a_seed_has_its_verdict_before_the_launch_ends(laptop, web):
    quick, slow = (site_with(web, (numbered(3), None)) for _ in range(2))
    with laptop.started("crawl", laptop.job([quick.url(), {"url": slow.url(), "delay": 600}])):
        eventually(lambda: quick.asked("/2"), 120)
        eventually(lambda: laptop.outcomes() == ["complete", "running"], 120)
