"""W3ACT's feed as a source of jobs, for Hirsel's own agents or for another crawler."""

import json

import pika
import pytest

from hirsel.shared.base.errors import TransientError
from hirsel.shared.curation.schedules import rounds
from hirsel.shared.runtime.queues import open_broker
from tests.support.quickly import patiently
from tests.support.w3act import PASSWORD, USER, StandIn

START = 1_580_461_200  # 2020-01-31 09:00 UTC
FIRST, SECOND, OTHER = (f"http://127.0.0.1:9/{path}/" for path in ("a", "b", "c"))


@pytest.fixture
def w3act(web):
    stand_in = StandIn(web)
    stand_in.add(FIRST, SECOND, prefix="", field_crawl_start_date=START)
    stand_in.add(OTHER, field_crawl_start_date=START, field_crawl_frequency="MONTHLY")
    stand_in.flags = ("-w", stand_in.url, "-u", USER, "-p", PASSWORD)
    return stand_in


def messages(settings, queue, count):
    with open_broker(settings) as broker:
        patiently(lambda: broker.depth(queue) == count)
        return [json.loads(body) for body in broker.peek(queue, 100)]


def test_the_live_feed_launches_targets_and_writes_the_surt_files(launcher, w3act, tmp_path):
    files = ("-S", tmp_path / "all.txt", "-W", tmp_path / "watched.txt")
    launcher.run(*w3act.flags, *files, "-t", "2020-02-28T09:00:00")
    assert launcher.launches() == [("w3act-1", "running")]
    assert (tmp_path / "watched.txt").read_text().split() == [FIRST, SECOND]
    launcher.run(*w3act.flags, "-tid", 2, "-t", "2020-02-29T09:00:00")
    assert launcher.launches() == [("w3act-1", "running"), ("w3act-2", "running")]

    w3act.down = True
    launcher.job("local", "0 9 * * *")
    assert "503" in launcher.at("2020-03-01 09:00", *w3act.flags, *files, status=1)
    assert ("local", "running") in launcher.launches()
    assert (tmp_path / "all.txt").read_text().split() == [FIRST, SECOND, OTHER]
    assert {each.job_id for each in launcher.missed() if "503" in each.reason} == {"w3act-1", "w3act-2"}


def test_a_bad_target_of_a_saved_feed_costs_only_itself(launcher, tmp_path):
    daily = {"seeds": [FIRST], "schedules": [{"frequency": "DAILY", "startDate": START * 1000}]}
    feed = tmp_path / "feed.json"
    feed.write_text(json.dumps([daily | {"id": 1, "scope": "wide"}, daily | {"id": 2}]))
    assert "target 1" in launcher.run("--feed", feed, "-t", "2020-02-01 09:00", status=2)
    assert launcher.launches() == [("w3act-2", "running")]
    assert "no target 7" in launcher.run("--feed", feed, "-tid", 7, status=2)


@pytest.mark.filterwarnings("ignore:.*BlockingConnection")
def test_an_outside_heritrix_gets_each_seed_once_with_a_copy_to_check(either_launcher, w3act):
    queue = "FC-3-uris-to-crawl"
    for _ in range(2):
        either_launcher.run(*w3act.flags, "-e", "heritrix", "-d", "h3", "-t", "2020-02-02T09:00:00", queue)
    sent = messages(either_launcher.settings, queue, 2)
    assert [(each["url"], each["isSeed"], each["forceFetch"]) for each in sent] == [
        (FIRST, True, False),
        (SECOND, False, True),
    ]
    assert (sent[1]["method"], sent[1]["headers"], sent[1]["parentUrl"]) == ("GET", {}, SECOND)
    assert sent[1]["parentUrlMetadata"]["heritableData"]["source"] == FIRST
    copies = messages(either_launcher.settings, "FC-1-uris-to-check", 2)
    assert [(each["launch_message"], each["launch_queue"]) for each in copies] == [
        (each, queue) for each in sent
    ]
    assert len(copies[0]["launch_timestamp"]) == len("2020-02-02T09:00:00")
    assert either_launcher.launches() == []
    if url := either_launcher.settings.amqp_url:
        with pika.BlockingConnection(pika.URLParameters(url)) as as_heritrix_would:
            assert as_heritrix_would.channel().queue_declare(queue, durable=True).method.queue == queue


def test_a_slot_whose_messages_were_refused_is_still_due(launcher, w3act, monkeypatch):
    def refuse(*_):
        raise TransientError("The broker is down.")

    words = (*w3act.flags, "-f", "monthly", "-t", "2020-02-29 09:00", "uris-to-render")
    monkeypatch.setenv("HIRSEL_QUEUE_NAMES", "uris-to-crawl=onward")
    with monkeypatch.context() as outage:
        outage.setattr(rounds, "publish_all", refuse)
        launcher.run(*words, status=1)
    launcher.run(*words)
    (sent,) = messages(launcher.settings, "uris-to-render", 1)
    assert (sent["url"], sent["clientId"]) == (OTHER, "onward")
    assert sent["metadata"]["heritableData"]["source"] == ""
    assert len(messages(launcher.settings, "uris-to-check", 1)) == 1
