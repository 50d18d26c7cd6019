"""A pattern that cannot decide a URL in time costs that URL and no other."""

from tests.support.web import links

NESTED = r"^https?://[^/]+/(\w+/?)+\.pdf$"
HOPELESS = r".*/(?=(a|aa)+\1$).*"


def test_hard_links_fail_alone(hirsel, web):
    site, routed = web.site(), web.site()
    hard = [f"/{'a' * 80}!{n}" for n in range(600)]
    awkward, _ = site.pages("/" + "b" * 40 + "!", "/next")
    site.page("/", links(*hard, awkward, "/files/report.pdf", "/aaaa", "/next"))
    routed.page("/", links(hard[0], *routed.pages("/next")))
    proxy_rules = [{"pattern": HOPELESS, "match": "MATCHES", "proxy_url": web.site().url("")}, {}]
    seeds = [
        {"url": site.url(), "scope": {"blocks": [{"regex": NESTED}, {"regex": HOPELESS}]}},
        {"url": routed.url(), "policy": {"proxy_rules": proxy_rules}},
    ]
    hirsel.run("crawl", hirsel.job(seeds), timeout=60)
    assert hirsel.archive().holds(site, awkward, "/next") and routed.asked("/next")
    assert not site.strays() and not routed.strays()
    first, second = hirsel.report()["seeds"]
    assert first["refused_links"] == {"slow pattern": 600, "blocks[0]": 1, "blocks[1]": 1}
    assert (first["urls"]["failed"], second["urls"]["failed"]) == (600, 1)
    assert (
        f"It failed: the pattern {HOPELESS} takes too long"
        in hirsel.run("why", "job", site.url(hard[-1])).stdout
    )
