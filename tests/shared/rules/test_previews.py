"""What a typed block matches, and which of a policy's rules can never apply."""

import pytest

from hirsel.shared.frontier.steer.new_blocks import rule_for_pattern, rule_from
from hirsel.shared.rules.conditions import matches
from hirsel.shared.rules.job_model import ProxyRule, ScopeRule
from hirsel.shared.rules.rule_order import unreachable

OWN_SITE = r"^https?://({SEED_DOMAINS})(:\d+)?/"


@pytest.mark.parametrize(
    ("place", "blocked", "spared"),
    [
        ("www.a.test", "https://a.test/x", "https://shop.a.test/"),
        ("a.test/shop/", "https://www.a.test/shop/1", "https://www.a.test/news/"),
        ("https://www.a.test:8443/shop/*", "https://a.test:8443/shop/1", "https://a.test/shop/1"),
        ("www.gov.uk", "https://www.gov.uk/x", "https://gov.uk/"),
        ("/calendar/", "https://b.test/x/calendar/1", "https://b.test/calendars"),
    ],
)
def test_a_place(place, blocked, spared):
    assert (matches(rule_from(place), blocked), matches(rule_from(place), spared)) == (True, False)


@pytest.mark.parametrize(
    ("pattern", "blocked", "spared"),
    [
        ("/calendar/", "/x/calendar/1", "/calendars"),
        ("*/calendar/*", "/calendar/1", "/calendar"),
        ("/files/*.pdf", "/files/a/b.pdf", "/files/bxpdf"),
        ("?print=1", "/a?print=1", "/aprint=1"),
        (r"/\d{4}/|\.zip$", "/news/2020/1", "/a.zip/b"),
        ("(?i)/tag/", "/TAG/x", "/tags"),
        (r"^https://a\.test/b", "/b", "/c?https://a.test/b"),
    ],
)
def test_a_pattern(pattern, blocked, spared):
    rule = rule_for_pattern(pattern)
    assert [matches(rule, f"https://a.test{path}") for path in (blocked, spared)] == [True, False]


def test_documented_rules_keep_their_meaning():
    assert not matches(ScopeRule(domain="www.a.test"), "https://a.test/")
    assert not matches(rule_from(None, regex="/calendar/"), "https://a.test/calendar/")


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        ([OWN_SITE, "/tag/"], [(1, 0, True)]),
        ([OWN_SITE, r"/\d{4}/.*\.(pdf|zip)$"], [(1, 0, True)]),
        (["/tag/", OWN_SITE], []),
        ([OWN_SITE, r"^https://other\.test/"], []),
        ([".*", "/tag/"], [(1, 0, False), (2, 0, False)]),
        (["/news/", "/news/old/"], [(1, 0, False)]),
        (["/news/old/", "/news/"], []),
        ([r"\.pdf$", r"\.pdf"], []),
        (["/a/", "/a/|/b/"], []),
        (["!/news/", "/tag/"], []),
        (["/a/", "!/a/"], [(2, 1, False)]),
        (["^https://", "/tag/"], []),
    ],
)
def test_unreachable_rules(patterns, expected):
    rules = [
        ProxyRule(pattern=each.lstrip("!"), match="DOES_NOT_MATCH" if each[0] == "!" else "MATCHES")
        for each in patterns
    ]
    assert unreachable([*rules, ProxyRule()]) == expected
