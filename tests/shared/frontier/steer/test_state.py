"""Steering at the level of the database. Nothing is fetched."""

from contextlib import ExitStack
from functools import partial

import pytest

from hirsel.shared.base.errors import InputError
from hirsel.shared.frontier import crawl_log, seeds
from hirsel.shared.frontier.launch import launches, new_launches, stops
from hirsel.shared.frontier.presence import presence
from hirsel.shared.frontier.steer.budgets import raise_job_limits, raise_seed_budgets
from hirsel.shared.frontier.steer.change_log import changes_of
from hirsel.shared.frontier.steer.changes import Effect, steer, steer_by
from hirsel.shared.frontier.steer.new_blocks import block_everywhere, block_in_job, rule_from
from hirsel.shared.jobs.load import job_from_data, load_job
from hirsel.shared.rules.conditions import matches
from hirsel.shared.runtime.services import open_services


@pytest.fixture
def services(embedded_settings):
    with open_services(embedded_settings) as opened:
        yield opened


def start(services, name, urls, **settings):
    with services.db.write() as tx:
        return new_launches.start_or_join(
            tx, job_from_data({"id": name, "seeds": urls, **settings}, name).job
        )[0]


def column(services, sql):
    with services.db.read() as tx:
        return tx.column(sql)


@pytest.mark.parametrize(
    ("place", "url", "expected"),
    [
        ("example.test", "https://www.example.test/a", True),
        ("*.Example.test", "http://example.test:81/", True),
        ("example.test", "http://badexample.test/?example.test", False),
        ("http://example.test/a/", "https://example.test/a/b", True),
        ("example.test/a/", "http://example.test/b/a/", False),
        ("example.test/a%20b", "http://example.test/a%20b/c", True),
        ("example.test:81", "http://example.test/", False),
        ("bücher.test", "http://xn--bcher-kva.test/", True),
    ],
)
def test_what_a_place_blocks(place, url, expected):
    assert matches(rule_from(place), url) == expected


@pytest.mark.parametrize("words", [(None,), (" ",), (None, ""), ("ftp://a.test/",), ("a.test/x", "y")])
def test_a_block_that_says_nothing_usable_is_refused(words):
    with pytest.raises(InputError):
        rule_from(*words)


def test_a_block_prunes_whatever_waits_in_every_job(services):
    states = ["queued", "leased", "deferred", "left", "fetched"]
    first = start(services, "first", [f"http://a.test/{state}" for state in states] + ["http://b.test/"])
    start(services, "second", ["http://www.a.test/"])
    with services.db.write() as tx:
        tx.each("UPDATE urls SET state = :s WHERE url = 'http://a.test/' || :s", [{"s": s} for s in states])

    assert block_everywhere(services.db, rule_from("a.test"), "a takedown") == (1, 4)
    assert block_in_job(services.db, "first", rule_from("a.test"), "").endswith("1 URL pruned.")
    assert column(services, "SELECT state FROM urls ORDER BY id") == [
        *["skipped"] * 4,
        "fetched",
        "queued",
        "skipped",
    ]
    assert column(services, "SELECT host FROM origins WHERE state = 'ready'") == ["b.test"]
    with services.db.read() as tx:
        assert "a takedown" in changes_of(tx, first.id)[0].detail


def test_time_spent_stopped_is_not_counted(services):
    launch = start(services, "job", ["http://a.test/"], time_limit=60, job_limits={"max_duration": 100})
    with services.db.write() as tx:
        tx.run("UPDATE seeds SET started_at = :at, deadline = :at + 60", at=tx.now - 5000)
        tx.run("UPDATE launches SET deadline = :at", at=tx.now - 4900)
        stops.stop_what_is_overdue(tx)

    held = steer_by(services, "job", partial(raise_seed_budgets, wanted={"max_duration": 1060}))
    assert "held back by the whole run's time limit" in held.detail
    steer_by(services, "job", partial(raise_job_limits, wanted={"max_duration": 2100}))
    with services.db.read() as tx:
        assert 900 < seeds.load(tx, [1])[1].deadline - tx.now <= 1000
        assert 1900 < launches.get(tx, launch.id).deadline - tx.now <= 2000
    assert column(services, "SELECT state FROM urls") == ["queued"]


def test_a_cancelled_launch_stays_cancelled(services):
    launch = start(services, "job", ["http://a.test/"], time_limit=60)
    with services.db.write() as tx:
        launches.cancel(tx, launch.id)
        assert [change.action for change in changes_of(tx, launch.id)] == ["cancel"]
    with pytest.raises(InputError, match="cancelled"):
        steer_by(services, "job", partial(raise_seed_budgets, wanted={"max_duration": None}))


def test_an_added_list_is_laid_over_the_jobs_settings(tmp_path):
    job = {"delay": 3, "policy": "Deep Crawl", "scope": {"blocks": [{"substring": "x"}]}, "seeds": ["a.test"]}
    defaults = job_from_data(job, "job").job.defaults
    (tmp_path / "more.csv").write_text("url,delay,max_hops\nhttp://b.test/,,\nhttp://c.test/,0.5,2\n")
    plain, own = load_job([str(tmp_path / "more.csv")], beneath=defaults).job.seeds
    assert plain.settings == defaults
    assert (own.settings.delay, own.settings.scope.max_hops) == (0.5, 2)
    assert (own.settings.policy, own.settings.scope.blocks) == (defaults.policy, defaults.scope.blocks)


def test_what_a_block_prunes_while_the_last_lines_are_written_is_logged(services, monkeypatch):
    launch = start(services, "job", ["http://a.test/left"])
    with services.db.write() as tx:
        tx.run("UPDATE urls SET state = 'left'")
        tx.run("UPDATE launches SET state = 'finished', ended_at = :now", now=tx.now)
    catch_up = crawl_log.catch_up

    def overtaken(*arguments):
        last = catch_up(*arguments)
        block_in_job(services.db, "job", rule_from("a.test"), "")
        return last

    with monkeypatch.context() as patch:
        patch.setattr(crawl_log, "catch_up", overtaken)
        crawl_log.catch_up_all(services)
    crawl_log.catch_up_all(services)

    assert "http://a.test/left" in (services.settings.dir / launch.folder / "crawl.log").read_text()
    assert all(column(services, "SELECT logged FROM launches"))


def test_a_crawl_that_begins_while_a_change_waits_its_turn_is_not_interrupted(services, monkeypatch):
    start(services, "steered", ["http://a.test/"])
    write = services.db.write

    def after_a_crawl_has_begun():
        monkeypatch.undo()
        agents.enter_context(presence(services.settings))
        launch = start(services, "new", ["http://b.test/"])
        with write() as tx:
            tx.run("UPDATE launches SET attended_until = :t WHERE id = :id", t=tx.now + 600, id=launch.id)
        return write()

    with ExitStack() as agents:
        monkeypatch.setattr(services.db, "write", after_a_crawl_has_begun)
        steer(services, "steered", lambda tx, launch: Effect("retry", "Nothing."))

    assert column(services, "SELECT state FROM launches") == ["running", "running"]
