"""A data folder that any released Hirsel left behind opens whole, and its work goes on."""

import json

from shared.settings import Settings
from tests.support.in_process import InProcess
from tests.support.quickly import patiently, team
from tests.upgrading.sample import ENVIRONMENT, SAMPLES, SITE, site, unpack


def test_every_stored_sample_is_carried_on(tmp_path):
    samples = sorted(SAMPLES.iterdir())
    assert samples
    for sample in samples:  # in turn, as their site has one address
        place = tmp_path / sample.name
        unpack(sample, place)
        hirsel = InProcess(Settings(place / "data", node=ENVIRONMENT["HIRSEL_NODE"]), place)
        hirsel.env |= ENVIRONMENT
        reports_are_right(hirsel)
        work_goes_on(hirsel)
        the_package_is_finished(hirsel, place / "store")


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


def work_goes_on(hirsel):
    """The members' pages need the stored password, and only a queued message knows of /injected."""
    hirsel.run("job", "resume", "unfinished")
    ended = "SELECT id FROM launches WHERE ended_at IS NOT NULL AND logged"
    with site() as asked, team(hirsel, ["render", "spider", "checker", "cataloguer"]):
        patiently(lambda: hirsel.outcomes("unfinished") == ["complete"] and len(hirsel.query(ended)) == 3)
    assert set(asked) - {"/robots.txt", "/sitemap.xml"} == {"/members/b", "/members/c", "/injected"}
    assert captured(hirsel, "unfinished") == {f"/members/{page}": 200 for page in ("", "a", "b", "c")}
    [log] = hirsel.settings.dir.glob("jobs/unfinished/*/crawl.log")
    assert sum(f"{SITE}/members/" in line.split()[3] for line in log.read_text().splitlines()) == 4


def the_package_is_finished(hirsel, store):
    hirsel.run("preserve", "done")
    hirsel.run("audit", "--store", store)
    [own], [stored] = (
        list(folder.rglob("done-*.warc.gz")) for folder in (hirsel.settings.dir / "jobs", store)
    )
    assert stored.read_bytes() == own.read_bytes()
    assert len(list(store.glob("sips/done/*"))) == 1
