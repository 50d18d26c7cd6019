"""Searches and discards, which each back end does in its own way."""

import pytest

from hirsel.shared.base.searches import finder
from tests.hirsel.server.api.conftest import api_on, everything, ok


@pytest.mark.parametrize(
    ("typed", "value", "expected"),
    [
        ("école", "L'ÉCOLE", True),
        ("école", "E\u0301cole", True),
        ("STRASSE", "Straße", True),
        ("istanbul", "İSTANBUL", True),
        ("οδος", "ΟΔΟΣ", True),
        ("o'brien", "O’Brien", True),
        ("МИР", "https://one.test/%D0%BC%D0%B8%D1%80", True),
        ("%d0", "https://one.test/%D0%BC", True),
        ("a_c", "abc", False),
        ("мир", "мор", False),
        ("a", None, False),
    ],
)
def test_what_a_search_finds(typed, value, expected):
    assert finder(typed)(value) == expected


def test_searches_and_discards_on_each_back_end(settings):
    with api_on(settings) as api:
        seeds = ["https://one.test/Мир", "https://two.test/"]
        ok(api.post("/api/jobs", json={"id": "one", "name": "Ölmühle", "seeds": seeds}), 201)
        ok(api.post("/api/jobs/one/pause"))
        assert [each["url"] for each in everything(api, "/api/jobs/one/seeds", q="мИР")] == seeds[:1]
        assert len(everything(api, "/api/jobs/one/hosts", q="TWO")) == 1
        assert len(everything(api, "/api/changes", q="öLM", limit=1)) == 2
        assert everything(api, "/api/packages", q="öLM") == []
        assert everything(api, "/api/jobs/one/items", q="ö", type="HTML") == []

        broker, parked = api.services.broker, "/api/queues/crawl-requests/parked"
        broker.publish("crawl-requests", [b"a", b"b", b"c"])
        with broker.consume("crawl-requests", 1) as consumer:
            for _ in range(3):
                consumer.park(consumer.take(1, 30)[0], "Torn")
        key = next(each["key"] for each in everything(api, parked) if each["body"] == "b")
        ok(api.delete(f"{parked}/{key}"))
        ok(api.delete(f"{parked}/{key}"), 404)
        assert sorted(each["body"] for each in everything(api, parked)) == ["a", "c"]
