"""A limit of guessing is a loss only if addresses lie beyond it."""

import json

import pytest

from hirsel.shared.web.links import extraction, find_links
from tests.shared.curation.reports.test_partial import Cases
from tests.support.in_process import laptop  # noqa: F401

HTML, JSON = "text/html", "application/json"


def pictures(count):
    return json.dumps([f"/p/{n}.jpg" for n in range(count)])


def menu(count, start=0):
    return f"<select>{''.join(f'<option value=/town/{start + n}>T' for n in range(count))}</select>"


@pytest.mark.parametrize(
    ("kind", "body", "has_more"),
    [
        pytest.param(JSON, pictures(10_000), False, id="data that fits"),
        pytest.param(JSON, pictures(10_001), True, id="data"),
        pytest.param(HTML, f"<script>{pictures(10_001)}</script>", True, id="a script"),
        pytest.param(HTML, menu(1000), False, id="options that fit"),
        pytest.param(HTML, menu(1001), True, id="options"),
        pytest.param(HTML, "".join(menu(2, n * 2) for n in range(51)), True, id="menus"),
        pytest.param(HTML, menu(2) * 60, False, id="one menu, repeated"),
        pytest.param(JSON, f'["/a.jpg", {"0, " * 99_000}0]', False, id="long data of numbers"),
        pytest.param(JSON, pictures(5000).replace(",", "," + " " * 40), True, id="long data of pictures"),
    ],
)
def test_addresses_beyond_a_limit(monkeypatch, kind, body, has_more):
    monkeypatch.setitem(extraction._FORMATS, "json", ("other", "text", 200_000))
    assert (
        find_links("http://a.test/", 200, [("content-type", kind)], [body.encode()]).has_more_guesses
        == has_more
    )


def test_they_make_a_seed_partial_unless_it_wants_no_guesses(laptop, web):  # noqa: F811
    cases, blocks = Cases(web), {"blocks": [{"substring": "/town/"}]}
    cases.add("guessing", "links_missed", scope=blocks).page("/", menu(1001))
    cases.add("not guessing", guess=False).page("/", menu(1001))
    laptop.run("crawl", laptop.job(list(cases.seeds.values()), render="never"))
    cases.check(laptop)
