"""The commands around a crawl."""

import json
import socket

import pytest

from tests.support.waiting import eventually
from tests.support.web import links


def test_a_bare_url_is_crawled_and_the_summary_says_where(laptop, web):
    site = web.site()
    site.page("/")
    done = laptop.run("crawl", site.url(), "--delay", "0", "--strict")
    assert str(laptop.archive().of(site.url())[0].path) in done.stdout
    laptop.run("crawl", site.url("/absent"), "--delay", "0", "--strict", status=3)


def test_every_mistake_is_named_before_anything_is_fetched(laptop, web):
    site, job = web.site(), laptop.folder / "job.yaml"
    job.write_text(f"dealy: 1\nseeds:\n- url: {site.url()}\n  scope:\n    blocks:\n    - regex: '('\n")
    for command in ("crawl", "check"):
        errors = laptop.run(command, job, status=2).stderr
        assert "job.yaml:1:" in errors and "'delay'" in errors and "job.yaml:6:" in errors
    assert not site.hits


def test_check_prints_merged_settings(laptop):
    job = laptop.job([{"url": "http://one.test/", "time_limit": 30}, "http://two.test/"], time_limit=60)
    seeds = json.loads(laptop.run("check", job, "--json").stdout)["seeds"]
    assert [(seed["url"], seed["time_limit"]) for seed in seeds] == [
        ("http://one.test/", 30),
        ("http://two.test/", 60),
    ]


@pytest.mark.parametrize(
    ("variable", "url"),
    [
        ("HIRSEL_AMQP_URL", "amqp://ewe:s3cret@{}/%2f"),
        ("HIRSEL_DATABASE_URL", "postgresql://ewe:s3cret@{}/x"),
    ],
)
def test_an_unreachable_service_is_named(laptop, web, variable, url):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        place = "{}:{}".format(*unused.getsockname())
        laptop.env[variable] = url.format(place)
        errors = laptop.run("crawl", web.site().url(), status=1).stderr
    assert place in errors and "s3cret" not in errors


def test_why(hirsel, web, subtests):
    site = web.site()
    site.file("/robots.txt", "User-agent: *\nDisallow: /news/no", "text/plain")
    site.page("/news/", links(*site.pages("/news/1", "/news/no", "/news/logout", "/shop")))
    hirsel.crawl([site.url("/news/")], scope={"blocks": [{"substring": "logout"}]})
    found = f"found on {site.url('/news/')}, as a link.\nRefused:"
    for path, expected in {
        "/news/1": "It was captured",
        "/news/no": "robots.txt forbids it",
        "/news/logout": f"{found} it matches the block (addresses that contain “logout”)",
        "/shop": f"{found} it is outside what the seed covers",
        "/news/unlinked": "no page that has been captured links to it",
    }.items():
        with subtests.test(path):
            assert expected in hirsel.run("why", "job", site.url(path)).stdout
    assert "Did you mean 'job'?" in hirsel.run("why", "jobb", site.url(), status=2).stderr


def test_pause_resume_and_cancel(hirsel, web):
    site = web.site()
    site.page("/", links(*site.pages(*(f"/{n}" for n in range(2000)))))
    with hirsel.started("crawl", hirsel.job([site.url()], delay=0.05, tags=["news"])) as crawl:
        eventually(lambda: len(site.hits) > 3, 60)
        hirsel.run("job", "pause", "job")
        eventually(lambda: not hirsel.query("SELECT id FROM leases"), 60)
        asked = len(site.hits)
        (listed,) = json.loads(hirsel.run("job", "list", "--tag", "news", "--json").stdout)["jobs"]
        assert (listed["state"], len(site.hits)) == ("paused", asked)
        assert "cancel" in hirsel.run("job", "delete", "job", status=2).stderr
        hirsel.run("job", "resume", "job")
        eventually(lambda: len(site.hits) > asked, 60)
        hirsel.run("job", "cancel", "job")
        assert crawl.wait(60) == 1
    assert hirsel.outcomes() == ["cancelled"]
    assert hirsel.archive().holds(
        site, *(hit.target for hit in site.hits[1:] if hit.target not in ("/favicon.ico", "/sitemap.xml"))
    )


def test_delete_keeps_warcs_unless_told_and_never_an_original_that_is_revisited(hirsel, web):
    shared, own = web.site(), web.site()
    prefixed = {"url": own.url(*own.pages("/")), "warcprox_meta": {"warc-prefix": "own"}}
    hirsel.crawl([shared.url(*shared.pages("/")), prefixed], "first")
    hirsel.crawl([shared.url()], "second")
    hirsel.run("job", "delete", "second")
    assert "other jobs' revisits" in hirsel.run("job", "delete", "first", "--warcs").stdout
    archive = hirsel.archive()
    assert sorted(record.type for record in archive.of(shared.url())) == ["response", "revisit"]
    assert not archive.of(own.url())
    assert {row.filename for row in hirsel.query("SELECT filename FROM cdx")} == {
        r.path.name for r in archive.records
    }
    assert json.loads(hirsel.run("job", "list", "--json").stdout) == {"jobs": []}
