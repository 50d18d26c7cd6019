import json
import subprocess
import sys
from pathlib import Path

import pytest

from hirsel.agents import w3act as script
from hirsel.shared.base.errors import HirselError, TransientError
from hirsel.shared.jobs.w3act import client
from hirsel.shared.jobs.w3act.client import LoginRefused, W3act
from tests.support.w3act import PASSWORD, USER, StandIn
from tests.support.web import Close, response

SEED = "https://www.example.org/publications?departments[]=transport"


@pytest.fixture
def act(web):
    return StandIn(web)


@pytest.fixture
def w3act(act):
    with W3act(act.url, USER, PASSWORD) as connected:
        yield connected


@pytest.fixture
def run(act, capsys):
    def run(*words):
        status = script.main(["-w", act.url, "-u", USER, "-p", PASSWORD, *words])
        printed = capsys.readouterr()
        return status, printed.out + printed.err

    return run


def test_a_target_is_added_watched_given_a_document_and_rescheduled(act, run):
    assert run("add-target", SEED, "Transport", "daily") == (0, f"201\n{act.url}targets/1\n")
    assert run("watch-target", "1", "https://example.org/files/")[0] == 0
    assert run("add-document", "1", "20160202235322", "https://example.org/files/a%20b.pdf", SEED)[0] == 0
    assert run("update-target-schedule", "1", "weekly", "2016-01-13 09:00:00")[0] == 0
    assert run("set-selector", "1", "7")[0] == 0
    assert run("watch-target", "1")[0] == 0

    status, _, body = run("crawl-feed")[1].partition("\n")
    (entry,) = json.loads(body)
    assert (status, entry["seeds"], entry["documentUrlScheme"]) == ("200", [SEED], "example.org/files/")
    assert entry["schedules"] == [{"startDate": 1452675600000, "endDate": None, "frequency": "WEEKLY"}]
    assert [document["filename"] for document in act.documents] == ["a b.pdf"]
    assert act.targets[1]["selector"] == 7

    assert run("unwatch-target", "1")[0] == 0
    assert act.documents == []


@pytest.mark.parametrize("prefix", ["example.org/files/", None])
@pytest.mark.parametrize("feed", ["ld", "by"])
def test_the_feed_tells_the_watch_where_the_record_hides_it(act, run, prefix, feed):
    act.hides_watch = True
    act.add(SEED, prefix=prefix, feed=feed)
    assert run("update-target-schedule", "1", "annual", "2020-01-01", "2020-12-31")[0] == 0
    assert (act.targets[1]["watchedTarget"] or {}).get("documentUrlScheme") == prefix
    assert act.targets[1]["field_crawl_end_date"] == 1609459199


def test_a_change_is_withheld_while_the_watch_cannot_be_known(act, run):
    act.hides_watch = True
    act.add(SEED, prefix="", field_crawl_end_date=1_500_000_001)
    status, said = run("update-target-schedule", "1", "annual", "2020-01-01")
    assert (status, act.targets[1]["field_crawl_frequency"]) == (2, "DAILY")
    assert "--watched" in said
    assert run("update-target-schedule", "1", "annual", "2020-01-01", "--watched")[0] == 0
    assert act.targets[1]["watchedTarget"]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["list-target"], "Did you mean 'list-targets'?"),
        (["add-target", SEED], "Usage: add-target URL TITLE [FREQUENCY]"),
        (["add-target", SEED, "Title", "dialy"], "Did you mean 'DAILY'?"),
        (["add-target", SEED, " "], "title is empty"),
        (["watch-target", "1/../2"], "is not an id"),
        (["update-target-schedule", "1", "daily", "01/02/2016"], "ambiguous"),
        (["update-target-schedule", "1", "daily", "2016-02-01", "2015-02-01"], "ends before"),
        (["add-document", "1", "20161302235322", SEED, SEED], "not a Wayback timestamp"),
        (["crawl-feed", "../../targets"], "not a frequency"),
        (["list-targets", "-w", "localhost:9000"], "must look like"),
    ],
)
def test_mistakes_are_named_before_anything_is_sent(act, run, words, said):
    status, printed = run(*words)
    assert (status, act.site.hits) == (2, [])
    assert said in printed


def test_refusals_show_their_status(act, run):
    act.add(SEED)
    for words, expected in [
        (["add-target", SEED, "Again"], "409\n"),
        (["watch-target", "8"], "404\n"),
        (["add-document", "1", "20160202235322", SEED, SEED], "400\n"),
    ]:
        status, printed = run(*words)
        assert (status, printed[:4]) == (2, expected)


def test_a_wrong_password_or_address_is_named(act, run):
    status, said = run("list-targets", "-p", "guess")
    assert status == 2 and "refused the login" in said and "guess" not in said
    assert "usually ends in /act" in run("list-targets", "-w", act.site.url("/"))[1]


def test_the_script_has_no_default_password(act, tmp_path):
    command = [sys.executable, Path(script.__file__), "-w", act.url, "-u", USER, "list-targets"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env={})
    assert (done.returncode, act.site.hits) == (2, [])
    assert "HIRSEL_W3ACT_PASSWORD" in done.stderr


@pytest.mark.parametrize("paged", [True, False])
@pytest.mark.parametrize("count", [0, 2, 5])
def test_every_target_is_listed_once(act, w3act, monkeypatch, paged, count):
    monkeypatch.setattr(client, "PAGE_LENGTH", 2)
    act.paged = paged
    numbers = [act.add(f"https://{number}.example.org/") for number in range(count)]
    assert [target["id"] for target in w3act.targets()] == numbers


def test_a_lapsed_login_is_renewed(act, w3act):
    assert w3act.feed() == w3act.feed() == []
    act.sessions.clear()
    assert w3act.add_target(SEED, "Transport").status == 201
    assert (act.logins, len(act.targets)) == (2, 1)


def test_a_login_that_never_holds_is_not_tried_for_ever(act, w3act):
    act.site.redirect("/act/api/crawl/feed/ld/all", "/act/login?url=x", 303)
    with pytest.raises(LoginRefused):
        w3act.feed()
    assert act.logins == 2


@pytest.mark.parametrize(
    ("reply", "error", "said"),
    [
        (response("busy", status=503), TransientError, "503"),
        (Close(b"HTTP/1.1 200 OK\r\nContent-Length: 90\r\n\r\n[{"), TransientError, "Cannot reach"),
        (response("<p>Welcome</p>"), HirselError, "did not answer as W3ACT does"),
        (response("[" + "1," * 2**20 + "1]"), HirselError, "over 1 MiB"),
    ],
    ids=["busy", "cut", "not JSON", "huge"],
)
def test_a_bad_answer_is_never_an_empty_feed(act, w3act, monkeypatch, reply, error, said):
    monkeypatch.setattr(client, "MAX_REPLY", 2**20)
    act.site.routes["/act/api/crawl/feed/ld/all"] = reply
    with pytest.raises(error, match=said):
        w3act.feed()
