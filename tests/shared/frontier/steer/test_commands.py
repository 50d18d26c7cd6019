"""Steering launches as an operator would, while they run and after they have finished."""

import json
from collections import Counter

from tests.support.waiting import eventually
from tests.support.web import links, response


def many_pages(web, count=12):
    site = web.site()
    site.page("/", links(*site.pages(*(f"/p{number}" for number in range(count)))))
    return site


def asked_twice(site):
    return [target for target, times in Counter(hit.target for hit in site.hits).items() if times > 1]


def changes(hirsel, job="job"):
    return json.loads(hirsel.run("job", "changes", job, "--json").stdout)["changes"]


def test_a_raised_budget_goes_on_where_it_stopped(hirsel, web):
    first, second = many_pages(web), many_pages(web)
    job = hirsel.job([first.url(), second.url()], policy={"limits": {"max_items": 4}})
    hirsel.run("crawl", job)

    said = hirsel.run("job", "raise", "job", "--items", "100", "--seed", first.url()).stdout
    assert "9 URLs back in the queue" in said
    assert "hirsel crawl" in said
    again = hirsel.run("crawl", job)
    assert "Resuming launch 1" in again.stdout
    assert "changed" not in again.stderr
    assert hirsel.outcomes() == ["complete", "limit"]
    assert (len(first.hits), len(second.hits)) == (16, 7)
    assert asked_twice(first) == []
    hirsel.archive().holds(first, *first.routes)


def test_time_bytes_and_job_limits_can_be_raised(laptop, web):
    slow, other = many_pages(web, 30), many_pages(web)
    seeds = [
        {"url": slow.url(), "time_limit": 1, "delay": 0.05},
        {"url": other.url(), "policy": {"limits": {"max_bytes": 2000}}},
    ]
    job = laptop.job(seeds, job_limits={"max_items": 40})
    laptop.run("crawl", job)
    assert laptop.outcomes() == ["limit", "limit"]
    under_way = [hit.target for hit in slow.hits[-1:]]  # if the time ran out during it, it is asked for again

    laptop.run("job", "raise", "job", "--time", "10min", "--bytes", "1 MB")
    laptop.run("crawl", job)
    assert any("job_limits.max_items" in (seed["reason"] or "") for seed in laptop.report()["seeds"])
    laptop.run("job", "raise", "job", "--items", "none", "--launch")
    laptop.run("crawl", job)
    assert (laptop.report()["launch"], laptop.outcomes()) == (1, ["complete", "complete"])
    assert (len(slow.hits), asked_twice(slow)) in [(34, []), (35, under_way)]
    assert asked_twice(other) == []


def test_failures_of_every_kind_are_retried(hirsel, web):
    no_robots, flaky, walled, busy = sites = [many_pages(web, count) for count in (2, 3, 60, 20)]
    mended = [dict(site.routes) for site in sites]
    no_robots.routes["/robots.txt"] = response("", status=500)
    flaky.routes["/p1"] = response("", status=500)
    del flaky.routes["/p2"], mended[1]["/p2"]
    walled.routes |= {path: response("No.", status=403) for path in walled.routes if path != "/"}
    busy.routes |= {path: response("", status=503) for path in busy.routes if path != "/"}
    job = hirsel.job([site.url() for site in sites], retry_delay=0.02)
    hirsel.run("crawl", job)
    outcomes = hirsel.outcomes()
    assert (outcomes[0], *outcomes[2:]) == ("failed", "blocked", "failed")

    for site, routes in zip(sites, mended, strict=True):
        site.routes = routes
    hirsel.run("job", "retry", "job")
    hirsel.run("crawl", job)
    assert hirsel.outcomes() == ["complete"] * 4
    archive = hirsel.archive()
    for site in sites:
        archive.holds(site, *site.routes)
    assert [flaky.asked(path) for path in ("/", "/p0", "/p2")] == [1, 1, 1]


def test_a_live_launch_takes_seeds_and_blocks_and_keeps_the_record(hirsel, web):
    site, added = many_pages(web, 200), many_pages(web, 2)
    seed_list = hirsel.folder / "more.csv"
    seed_list.write_text(f"url,delay,owner\n{added.url()},0,Ann\n{site.url()},0,Bo\n")
    with hirsel.started("crawl", hirsel.job([site.url()], delay=1, user_agent="Curator")) as crawl:
        eventually(lambda: site.asked("/p0"), 120)
        hirsel.run("job", "pause", "job")
        hirsel.run("job", "add", "job", seed_list)
        hirsel.run("job", "resume", "job")
        said = hirsel.run("job", "block", "job", site.url("/p"), "--reason", "endless").stdout
        assert crawl.wait(120) == 0

    pruned = int(said.split("; ")[1].split()[0])
    assert (
        200 <= pruned + len(site.hits) - site.asked("/sitemap.xml") - site.asked("/favicon.ico") - 2 <= 202
    )  # a request may have been under way
    assert len(site.hits) < 60
    assert {hit.headers["user-agent"] for hit in added.hits} == {"Curator"}
    assert [seed["metadata"] for seed in hirsel.report()["seeds"]] == [{}, {"owner": "Ann"}]
    assert [change["action"] for change in changes(hirsel)] == ["pause", "add", "resume", "block"]
    assert "endless" in hirsel.run("why", "job", site.url("/p199")).stdout


def test_the_installations_blocks_bind_every_way_to_a_site(laptop, web):
    banned, site, moved = web.site(), web.site(), web.site()
    banned.page("/")
    site.page("/", f'<img src="{banned.url("/a.png")}">' + links("/away"))
    site.redirect("/away", banned.url("/b"))
    moved.redirect("/robots.txt", banned.url("/robots.txt"))
    moved.page("/")
    laptop.run("block", "add", banned.host, "--reason", "asked us to stop")
    laptop.run("block", "add", "--substring", ".txt.never", "--reason", "unused")
    own_block = {"url": banned.url(), "scope": {"blocks": [{"domain": banned.host}]}}
    job = laptop.job([own_block, site.url(), moved.url()])
    laptop.run("crawl", job)

    assert banned.hits == []
    assert laptop.outcomes() == ["blocked", "complete", "complete"]
    assert "asked us to stop" in laptop.run("why", "job", banned.url("/a.png")).stdout
    assert "asked us to stop" in laptop.run("block", "list").stdout
    laptop.run("block", "remove", "1")
    laptop.run("crawl", job)
    assert banned.asked("/a.png")


def test_mistakes_are_named_and_change_nothing(laptop, web):
    site = many_pages(web, 1)
    laptop.crawl([site.url()])
    mistakes = {
        ("job", "raise", "job", "--bytes", "lots"): "--bytes",
        ("job", "raise", "job", "--items", "5"): "No seed has a lower limit",
        ("job", "retry", "job"): "nothing to retry",
        ("job", "add", "job", site.url()): "already",
        ("job", "block", "job", "--regex", "("): "cannot be used",
        ("block", "remove", "7"): "no block 7",
    }
    for words, expected in mistakes.items():
        assert expected in laptop.run(*words, status=2).stderr
    assert (laptop.report()["state"], changes(laptop)) == ("finished", [])
