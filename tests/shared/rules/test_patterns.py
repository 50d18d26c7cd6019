"""Users' patterns mean what they do in Python, and end in bounded time."""

import re
import warnings

import pytest

from hirsel.shared.archive.cdx.query import Hit
from hirsel.shared.archive.cdx.query_parameters import read_listing
from hirsel.shared.base.errors import InputError
from hirsel.shared.base.regexes import pattern
from hirsel.shared.rules.conditions import matches
from hirsel.shared.rules.job_model import ScopeRule
from hirsel.shared.rules.scope import LinkPath
from hirsel.shared.web.links import Hop
from tests.shared.rules.test_scope import SEED, scope_of

NESTED = r"^https?://[^/]+/(\w+/?)+\.pdf$"
HOPELESS = r".*/(?=(a|aa)+\1$).*"  # on HARD, for every engine
HARD = SEED + "a" * 80 + "!"


@pytest.mark.parametrize(
    "source",
    [
        r".*/(\w+)/\1/.*",
        r".*/(?P<x>a)?(?(x)b|c).*",
        r"(?!.*\.pdf$).*(?<=/)[^/]{,3}",
        r"(?i).*/AB(?-i:c)?\b.*",
        r"(?x) .* / (?>a+) a \Z  # never",
        r".*/[[:alpha:]]",
        r".*/ab{e}",
        r".{30,1500}",
        r".*/\w++b",
    ],
)
def test_a_pattern_means_what_it_does_in_python(source):
    urls = [SEED + path for path in ("ab", "abC", "aa", "x/x/", "x/y/", "c", "a.pdf", "a]", "b" * 1600)]
    with warnings.catch_warnings(action="ignore"):
        expected = [url for url in urls if re.fullmatch(source, url)]
    assert [url for url in urls if matches(ScopeRule(regex=source), url)] == expected


@pytest.mark.parametrize(
    ("source", "slow"),
    [
        (r"^(?!https?://127(\.\d+){3}(:\d+)?/).*$", []),
        (r"(?i)\A(?=.*A)(?!.*b$)h", []),
        (r"(?!.*b)^.*a", []),
        (r"^(?!.*b)", []),
        (r"(?!h).*a", ["search"]),
        (r"^(?!.*(a)\1).*", ["fullmatch", "search"]),
        (r"^(?=.*(a))(?!.*(?<=a)b).*\1", ["fullmatch", "search"]),
        (r"^(?!h).*|.*b", ["fullmatch", "search"]),
    ],
)
def test_a_lookahead_at_the_start_needs_no_backtracking(source, slow):
    texts = ["http://127.0.0.1:80/a", "", "x\nha", "éa", *(SEED + path for path in ("a", "aa", "ab", "c"))]
    for method in ("fullmatch", "search"):
        assert pattern(source).may_be_slow(method) == (method in slow)
        for text in texts:
            assert getattr(pattern(source), method)(text) == bool(getattr(re, method)(source, text)), text


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"scope": {"blocks": [{"regex": NESTED}]}}, None),
        ({"scope": {"blocks": [{"regex": f"(?!.*keep){NESTED}"}]}}, None),
        ({"scope": {"blocks": [{"regex": HOPELESS}]}}, "slow pattern"),
        ({"scope": {"blocks": [{"parent_url_regex": HOPELESS}]}}, "slow pattern"),
        ({"scope": {"blocks": [{"regex": HOPELESS}, {"substring": "!"}]}}, "blocks[1]"),
        ({"scope": {"covers": "page", "blocks": [{"regex": HOPELESS}]}}, "out of scope"),
        ({"scope": {"covers": "page", "accepts": [{"regex": HOPELESS}]}}, "slow pattern"),
        ({"scope": {"covers": "page", "accepts": [{"regex": HOPELESS}, {"substring": "!"}]}}, None),
        ({"policy": {"url_rules": [{"pattern": NESTED, "action": "MULTIPLY", "amount": 0}]}}, None),
        ({"policy": {"url_rules": [{"pattern": HOPELESS, "action": "ADD", "amount": 1}]}}, "slow pattern"),
    ],
)
def test_a_hard_url_is_decided_or_refused(fields, expected):
    assert getattr(scope_of(**fields).follow(HARD, Hop.LINK, LinkPath(), (HARD,)), "rule", None) == expected


def passes(expression, url):
    (check,) = read_listing([("url", "a.test"), ("filter", f"url:{expression}")]).query.filters
    return check(Hit(*[None] * len(Hit._fields))._replace(url=url))


def test_filters_of_the_index():
    assert [passes(r"(?!.*\.pdf).*/(.)\1", SEED + path) for path in ("aa", "ab")] == [True, False]
    assert passes(r".*/[[:alpha:]]", SEED + "a") and passes(r".*/\pL", SEED + "a")
    with pytest.raises(InputError, match="takes too long"):
        passes(HOPELESS, HARD)
