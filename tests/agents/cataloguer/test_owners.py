import pytest

from hirsel.agents.cataloguer.owners import OwnerEvidence, choose_target, submission
from hirsel.shared.jobs.w3act.feed import Target
from hirsel.shared.rules.document_facts import Facts

TARGETS = [
    Target(1, ("https://www.gov.uk/p?d=transport",), "Department for Transport publications", watched=True),
    Target(2, ("https://www.gov.uk/p?d=health",), "Department of Health publications", watched=True),
    Target(3, ("http://www.example.org/",), watched=True),
    Target(4, ("not a URL", "https://example.org/museum/"), watched=True),
    Target(5, ("https://shop.example.org/about",), watched=True),
    Target(6, ("https://example.net/",)),
    Target(7, ("https://example.com/",), watched=True, document_url_scheme="files.example.com/reports/"),
]


@pytest.mark.parametrize(
    ("landing", "more", "expected"),
    [
        pytest.param("https://example.org/a", {}, 3, id="scheme and www do not matter"),
        pytest.param("https://news.example.org/", {}, 3, id="a host below"),
        pytest.param("https://shop.example.org/", {}, 5, id="the nearest host"),
        pytest.param("https://example.org/museum/a", {}, 4, id="the nearest path"),
        pytest.param("https://notexample.org/", {}, None, id="whole labels"),
        pytest.param("https://example.organic/", {}, None, id="whole last label"),
        pytest.param("https://leeds.gov.uk/", {"publisher": "Health"}, None, id="www.gov.uk is not gov.uk"),
        pytest.param("https://example.net/", {}, None, id="not watched"),
        pytest.param("https://www.gov.uk/x", {}, None, id="no guess in a tie"),
        pytest.param("https://www.gov.uk/x", {"publisher": "department of health"}, 2, id="publisher"),
        pytest.param(
            "https://www.gov.uk/x",
            {"publisher": "Department of Health", "source": "https://www.gov.uk/p?d=transport"},
            1,
            id="the source tag outranks the publisher",
        ),
        pytest.param("https://www.gov.uk/x", {"crawled_for": 2}, 2, id="our own job"),
        pytest.param("https://moved.example/", {"crawled_for": 3}, 3, id="our own job, on a site that moved"),
        pytest.param("https://example.com/", {}, None, id="outside the prefix"),
        pytest.param("https://example.com/", {"url": "http://files.example.com/reports/a"}, 7, id="prefix"),
    ],
)
def test_the_right_target(landing, more, expected):
    choice = choose_target(TARGETS, OwnerEvidence("https://cdn.example/a.pdf", landing)._replace(**more))
    assert choice.target_id == expected
    assert choice.reason


def test_nothing_that_w3act_would_refuse_is_sent():
    facts = Facts(authors=("Ofsted", "A Roe", "B Doe", "C Poe", "D Loe"))
    sent = submission(
        1, OwnerEvidence("https://example.org/a.pdf", "https://example.org/"), "20160101000000", 9, facts
    )
    assert sent["authors"] == ["A Roe", "B Doe", "C Poe"]
    assert "publication_date" not in sent
