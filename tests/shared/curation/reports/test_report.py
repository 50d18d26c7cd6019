import csv
import io
import json

import pytest

from hirsel.shared.jobs.load import load_job
from tests.shared.curation.reports.test_verdicts import numbered, site_with
from tests.support.web import links, response

METADATA = {"title": '=HYPERLINK("x"), é', "curator": "@ann"}


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_two_launches(hirsel, web):
    steady, shrinking, capped = (site_with(web, (numbered(20), None)) for _ in range(3))
    steady.file("/robots.txt", "User-agent: *\nCrawl-delay: 0.01\n", "text/plain")
    busy = iter([response("", status=503)])
    page = steady.routes["/3"]
    steady.routes["/3"] = lambda hit: next(busy, page)
    limited = {"url": capped.url(), "policy": {"limits": {"max_items": 5}}, "scope": {"covers": "host"}}
    job = hirsel.job([steady.url(), shrinking.url(), limited | {"metadata": METADATA}], tags=["news"])
    hirsel.run("crawl", job)
    shrinking.page("/", links(*shrinking.images("/new.png")))
    hirsel.run("crawl", job)

    first = json.loads(hirsel.run("report", "job", "--launch", "1", "--json").stdout)
    assert first["since_last"] is None
    assert first["counts"]["bytes_deduplicated"] == 0
    (wait,) = first["counts"]["waited_on"]
    assert wait["host"] == steady.host
    assert wait["back_off"] > 0 < wait["crawl_delay"]

    second = hirsel.report()
    counts, change = second["counts"], second["since_last"]
    assert {row["name"]: row["urls"] for row in counts["by_type"]} == {"text/html": 27, "image/png": 1}
    assert {row["name"]: row["urls"] for row in counts["by_host"]} == {
        steady.host: 21,
        capped.host: 5,
        shrinking.host: 2,
    }
    assert counts["bytes_new"] + counts["bytes_deduplicated"] == second["bytes"]
    assert counts["bytes_new"] < counts["bytes_deduplicated"]
    assert [change[f"urls_{fate}"] for fate in ("new", "gone", "changed", "unchanged")] == [1, 20, 1, 26]
    assert [seed["usual_yield"] for seed in second["seeds"]] == [None, 21, None]

    text = hirsel.run("report", "job").stdout
    assert "low yield: 2, usually 21" in text
    assert "the limit on URLs was reached with 16 left: raise max_items" in text
    rows = table(hirsel.run("report", "job", "--csv").stdout)
    assert (rows[2]["outcome"], rows[2]["curator"], rows[1]["earlier_captured"]) == ("limit", "'@ann", "21")

    recent = table(hirsel.run("report", "--since", "24h", "--tag", "NEWS", "--csv").stdout)
    assert [(row["launch"], row["url"]) for row in recent] == [
        ("2", shrinking.url()),
        ("2", capped.url()),
        ("1", capped.url()),
    ]
    assert "0 launches" in hirsel.run("report", "--since", "1h", "--tag", "other").stdout

    for name, options in (("next.csv", []), ("next.json", ["--json"])):
        (hirsel.folder / name).write_text(hirsel.run("report", "job", "--seeds", "limit", *options).stdout)
        (seed,) = load_job([str(hirsel.folder / name)]).job.seeds
        assert (seed.url, seed.metadata, seed.settings.scope.covers) == (capped.url(), METADATA, "host")
    assert "latest is run 2" in hirsel.run("report", "job", "--launch", "3", status=2).stderr


def test_pages_that_are_still_fresh_are_no_low_yield(laptop, web):
    job = laptop.job([site_with(web, (numbered(20), None)).url()], recrawl_after="1 day")
    laptop.run("crawl", job)
    laptop.run("crawl", job)
    report = laptop.report()
    assert [(seed["outcome"], seed["captured"], seed["usual_yield"]) for seed in report["seeds"]] == [
        ("complete", 1, None)
    ]
    assert (report["since_last"]["urls_gone"], report["since_last"]["urls_still_fresh"]) == (0, 20)


@pytest.mark.parametrize("words", [[], ["--since", "lately"], ["job", "--json", "--csv"]], ids=str)
def test_mistakes_are_named(laptop, words):
    assert "--" in laptop.run("report", *words, status=2).stderr


def test_check_prints_every_seed_of_a_long_list(laptop):
    urls = [f"https://site{n}.test/" for n in range(2500)]
    (laptop.folder / "seeds.txt").write_text("\n".join(urls))
    assert [
        seed["url"] for seed in json.loads(laptop.run("check", "seeds.txt", "--json").stdout)["seeds"]
    ] == urls
