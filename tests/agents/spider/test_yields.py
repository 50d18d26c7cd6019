"""What a spider may yield, and the public names that it is written with."""

import itertools
import subprocess
import sys
from datetime import date
from types import SimpleNamespace

import pytest

import hirsel
from hirsel import Follow, Response
from hirsel.agents.spider.inside import ParseResult, answer_for
from hirsel.shared.base.problems import JobError
from hirsel.shared.jobs.load import job_from_data


class Text(str):
    pass


def answer(parse):
    return answer_for(SimpleNamespace(parse=lambda response: parse()), Response(url="http://farm.test/a/b"))


def circular():
    item = {}
    item["self"] = item
    return [item]


@pytest.mark.parametrize(
    ("yielded", "expected"),
    [
        (None, ParseResult()),
        ([{"on": date(2020, 1, 2), "t": Text("a\nb")}], ParseResult([b'{"on":"2020-01-02","t":"a\\nb"}'])),
        ([Follow("c#x"), Follow(Text("/a/c"))], ParseResult(links=["http://farm.test/a/c"])),
        ([Follow("mailto:a@farm.test"), Follow("http://[")], ParseResult(links=["about:invalid"])),
    ],
)
def test_good_yields(yielded, expected):
    assert answer(lambda: yielded) == expected


@pytest.mark.parametrize(
    ("parse", "reason"),
    [
        (lambda: {"a": 1}, "returned a value of type dict"),
        (lambda: 3, "returned a value of type int"),
        (lambda: [{}, "http://farm.test/"], "Follow(url)"),
        (lambda: [None], "yielded None"),
        (lambda: [Follow(None)], "a Follow of None"),
        (lambda: [{"a": object()}], "not JSON"),
        (lambda: [{"a": "\ud800"}], "not JSON"),
        (circular, "not JSON"),
        (lambda: itertools.repeat({}), "over 100,000"),
        (lambda: itertools.repeat({"a": "x" * 2**20}), "8,388,608 bytes"),
        (lambda: sys.exit(3), "SystemExit: 3"),
    ],
)
def test_junk_voids_the_whole_page(parse, reason):
    result = answer(parse)
    assert reason in result.failure
    assert result.items == result.links == []


def test_the_public_names_stay_and_are_imported_lazily():
    spiders, errors = "Follow Link Response Spider", "HirselError InputError ServerError TransientError"
    assert dir(hirsel) == sorted(f"{spiders} {errors} Capture Client Crawl Job SearchHit crawl".split())
    assert not hasattr(hirsel, "Spyder")
    subprocess.run(
        [sys.executable, "-c", "import hirsel, sys; sys.exit('hirsel.shared' in sys.modules)"], check=True
    )


def test_items_cannot_be_sent_to_an_agents_queue():
    with pytest.raises(JobError, match="agents' work"):
        job_from_data({"seeds": ["http://farm.test/"], "results_queue": "uris-to-crawl"}, "job")
