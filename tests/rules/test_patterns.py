import re

import pytest

from shared.rules.patterns import expand, seed_domains


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        (r"/\d{4}/", r"/\d{4}/"),
        (r"/\d{{4}}/", r"/\d{4}/"),
        (r"a{{1,3}}b{{2,}}c{{,5}}", r"a{1,3}b{2,}c{,5}"),
        (r"^https?://({SEED_DOMAINS})/\d{2}", r"^https?://(a\.org)/\d{2}"),
        (r"\{x\}", r"\{x\}"),
    ],
)
def test_expand(pattern, expected):
    assert expand(pattern, r"a\.org") == expected


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("http://a.example/", True),
        ("https://a.example:8443/x", True),
        ("http://[::1]:81/", True),
        ("http://aXexample/", False),
        ("http://a.example.evil.test/", False),
        ("http://www.a.example/", False),
    ],
)
def test_seed_domains_are_escaped_and_take_any_port(url, expected):
    domains = seed_domains(["http://user@A.example:81/x", "http://[::1]/"])
    for pattern in ("^https?://({SEED_DOMAINS})/", "^https?://{SEED_DOMAINS}/"):
        assert bool(re.search(expand(pattern, domains), url)) is expected


def test_no_seeds_match_nothing():
    assert re.search(seed_domains([]), "http://a.example/") is None
