"""A data folder or database that any released Hirsel left behind opens whole, and its work goes on."""

import json
from dataclasses import replace

import pytest

from tests.support.in_process import InProcess
from tests.support.quickly import patiently, team
from tests.upgrading.sample import ENVIRONMENT, SAMPLES, TROUBLED, unpack
from tests.upgrading.site import SITE, site


@pytest.mark.parametrize("revision", sorted(path.name for path in (SAMPLES / "embedded").iterdir()))
def test_a_stored_sample_is_carried_on(settings, revision, tmp_path):
    unpack(
        SAMPLES / ("cluster" if settings.database_url else "embedded") / revision,
        tmp_path,
        settings.database_url,
    )
    hirsel = InProcess(replace(settings, dir=tmp_path / "data", node=ENVIRONMENT["HIRSEL_NODE"]), tmp_path)
    hirsel.env |= ENVIRONMENT
    reports_are_right(hirsel)
    causes_are_kept(hirsel)
    work_goes_on(hirsel)
    the_package_is_finished(hirsel, tmp_path / "store")
    old_rows_are_found(hirsel)


def captured(hirsel, job):
    hirsel.run("export", job, "-o", f"{job}.jsonl")
    lines = map(json.loads, (hirsel.folder / f"{job}.jsonl").read_text().splitlines())
    return {
        line["url"].removeprefix(SITE): line["status_code"] for line in lines if "robots" not in line["url"]
    }


def reports_are_right(hirsel):
    done, unfinished = hirsel.report("done"), hirsel.report("unfinished")
    assert (done["state"], unfinished["state"]) == ("finished", "interrupted")
    assert [(seed["url"], seed["outcome"]) for seed in done["seeds"]] == [(f"{SITE}/done/", "complete")]
    assert [seed["outcome"] for seed in unfinished["seeds"]] == ["running"]
    assert captured(hirsel, "done") == {"/done/": 200, "/done/a": 200, "/done/missing": 404}
    assert captured(hirsel, "unfinished") == {"/members/": 200, "/members/a": 200}


def causes_are_kept(hirsel):
    expected = {
        "forbidden": ("blocked", "403"),
        "broken": ("failed", "500"),
        "challenged": ("blocked", "a challenge page (Cloudflare)"),
        "private": ("blocked", "robots.txt"),
        "busy-once": ("complete", ""),
        "limited": ("limit", "max_items"),
        "large": ("limit", "max_size"),
    }
    for job in ("troubled", "pruned"):
        seeds = {seed["url"].split("/")[-2]: seed for seed in hirsel.report(job)["seeds"]}
        assert seeds.keys() == expected.keys()
        for name, (outcome, cause) in expected.items():
            assert seeds[name]["outcome"] == outcome and cause in (seeds[name]["reason"] or ""), seeds[name]


def work_goes_on(hirsel):
    """The members' pages need the stored password, and only a queued message knows of /injected."""
    hirsel.run("job", "resume", "unfinished")
    injected = set() if hirsel.settings.amqp_url else {"/injected"}
    ended = "SELECT id FROM launches WHERE ended_at IS NOT NULL AND logged"
    with site() as asked, team(hirsel, ["render", "spider", "checker", "cataloguer"]):
        patiently(
            lambda: (
                hirsel.outcomes("unfinished") == ["complete"]
                and len(hirsel.query(ended)) == 4 + len(injected)
            )
        )
    assert set(asked) - {"/robots.txt", "/favicon.ico", "/sitemap.xml"} == {
        "/members/b",
        "/members/c",
        *injected,
    }
    assert captured(hirsel, "unfinished") == {f"/members/{page}": 200 for page in ("", "a", "b", "c")}
    [log] = hirsel.settings.dir.glob("jobs/unfinished/*/crawl.log")
    assert sum(f"{SITE}/members/" in line.split()[3] for line in log.read_text().splitlines()) == 4


def old_rows_are_found(hirsel):
    """By `why`, by deduplication, and by the comparison with the launch before, even if that was pruned."""
    assert ".warc.gz" in hirsel.run("why", "done", f"{SITE}/done/a").stdout
    with site():
        hirsel.crawl([f"{SITE}/done/", *TROUBLED], "pruned")
    since = hirsel.report("pruned")["since_last"]
    assert (since["urls_new"], since["urls_gone"]) == (2, 0) and since["urls_unchanged"]
    assert hirsel.archive().of(f"{SITE}/done/a", "revisit")


def the_package_is_finished(hirsel, store):
    hirsel.run("preserve", "done")
    hirsel.run("audit", "--store", store)
    [own], [stored] = (
        list(folder.rglob("done-*.warc.gz")) for folder in (hirsel.settings.dir / "jobs", store)
    )
    assert stored.read_bytes() == own.read_bytes()
    assert len(list(store.glob("sips/done/*"))) == 1
