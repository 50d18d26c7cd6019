"""Launching more seeds than one batch."""

import json

import pytest
from isal import isal_zlib
from more_itertools import consume

from hirsel.shared.curation.reports.progress import progress_of
from hirsel.shared.frontier.launch import backlog, launches, new_launches
from hirsel.shared.frontier.launch.relaunch import job_as_launched
from hirsel.shared.jobs.load import job_from_data
from hirsel.shared.runtime.db import batches
from hirsel.shared.runtime.services import open_services
from tests.shared.frontier.launch.kills import killed_after, turns
from tests.shared.frontier.launch.test_stops import SITES, outcomes

SEEDS = [
    *SITES[:7],
    {"url": "https://ewe:hush-one@site7.test/", "metadata": {"title": "Seven"}},
    {"url": SITES[8], "username": "ewe", "password": "hush-two", "delay": 2},
    {"url": SITES[9], "collections": ["Hills"]},
]
AS_STORED = """SELECT s.url, url_key, given, userinfo, s.metadata, opened, u.url AS front, u.state,
                      replace(p.settings, '"base":[' || (l.defaults_id - 1), '') AS settings,
                      (SELECT count(*) FROM login_sites WHERE launch_id = s.launch_id) AS logins,
                      (SELECT collection_id FROM collection_members
                       WHERE job_id = l.job_id AND seed_key = s.url_key) AS collection
               FROM seeds s JOIN launches l ON l.id = s.launch_id JOIN profiles p ON p.id = s.profile_id
               JOIN urls u ON u.id = s.front_id WHERE l.job_id = '{}' ORDER BY s.id"""


def start(frontier, name="job"):
    return frontier.do(new_launches.start_or_join, job_from_data({"id": name, "seeds": SEEDS}, name).job)


@pytest.mark.parametrize("done", [0, 2])
def test_a_half_made_launch_neither_runs_nor_ends_and_is_made_whole(services, frontier, monkeypatch, done):
    launch, _ = start(frontier)
    with killed_after(done):
        backlog.work_off(services.db, launch.id)
    assert len(frontier.rows("SELECT id FROM seeds")) == 3 + 3 * done
    assert frontier.do(progress_of, launch.id).trouble.startswith(f"{7 - 3 * done} seed")
    assert not any(
        b"hush" in isal_zlib.decompress(b) for (b,) in frontier.rows("SELECT seeds FROM seed_batches")
    )
    assert start(frontier)[1] is False
    for _ in turns(services):
        frontier.do(launches.finish_those_done)
        now = frontier.do(launches.get, launch.id)
        assert (now.state, set(frontier.do(outcomes, launch.id))) == ("running", {"running"})
        assert len(frontier.do(job_as_launched, now).seeds) == 10
        assert not now.seeds_to_come or frontier.offers() == []
    monkeypatch.setattr(batches, "AT_ONCE", 100)
    start(frontier, "whole")
    stored = frontier.rows(AS_STORED.format("job"))
    assert stored == frontier.rows(AS_STORED.format("whole"))
    assert [row[-1] for row in stored] == [None] * 9 + ["hills"]
    assert frontier.rows(f"SELECT state FROM origins WHERE launch_id = {launch.id}") == [("ready",)] * 10


def test_a_half_made_launch_that_is_cancelled_keeps_every_seed(services, frontier):
    launch, _ = start(frontier)
    with killed_after(1):
        backlog.cancel_job(services.db, "job")
    frontier.do(launches.finish_those_done)
    assert not frontier.do(launches.get, launch.id).ended_at
    consume(turns(services))
    assert frontier.do(launches.get, launch.id).ended_at
    assert frontier.do(outcomes, launch.id) == ["cancelled"] * 10


def test_agents_queue_a_list_that_a_killed_command_left_and_stop_it_at_its_limit(hirsel, settings, web):
    site, count = web.site(), batches.AT_ONCE + 10
    urls = [site.url(f"/{number}/") for number in range(count)]
    data = {"id": "job", "seeds": urls, "delay": 0, "render": "never", "job_limits": {"max_items": 3}}
    with open_services(settings) as services:
        launch, _ = services.db.apply(new_launches.start_or_join, job_from_data(data, "job").job)
    assert launch.seeds_to_come == 10
    (hirsel.folder / "job.yaml").write_text(json.dumps(data))
    hirsel.run("crawl", "job.yaml")
    seeds = json.loads(hirsel.run("report", "job", "--json").stdout)["seeds"]
    assert sorted(seed["url"] for seed in seeds) == sorted(urls)
    assert sum(seed["outcome"] == "limit" for seed in seeds) == count - 3
