"""A pattern that cannot decide a URL in time costs that URL and no other."""

from tests.support.web import links

NESTED = r"^https?://[^/]+/(\w+/?)+\.pdf$"
HOPELESS = r".*/(?=(a|aa)+\1$).*"


def test_hard_links_fail_alone(hirsel, web):
    site = web.site()
    hard = [f"/{'a' * 80}!{n}" for n in range(600)]
    awkward, _ = site.pages("/" + "b" * 40 + "!", "/next")
    site.page("/", links(*hard, awkward, "/files/report.pdf", "/aaaa", "/next"))
    seeds = [
        {"url": site.url(), "scope": {"blocks": [{"regex": NESTED}, {"regex": HOPELESS}]}},
    ]
    hirsel.run("crawl", hirsel.job(seeds), timeout=60)
    assert hirsel.archive().holds(site, awkward, "/next")
    assert not site.strays()
    (first,) = hirsel.report()["seeds"]
    assert first["refused_links"] == {"slow pattern": 600, "blocks[0]": 1, "blocks[1]": 1}
    assert (
        f"It failed: the pattern {HOPELESS} takes too long"
        in hirsel.run("why", "job", site.url(hard[-1])).stdout
    )
