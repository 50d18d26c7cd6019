import csv
import io

import pytest

from hirsel.shared.curation.reports.tables import as_csv
from hirsel.shared.curation.reports.yields import is_low
from hirsel.shared.rules.causes import WALL
from hirsel.shared.rules.challenges import challenge_in
from hirsel.shared.rules.verdicts import Evidence, Pages, verdict
from hirsel.shared.rules.walls import RefusalRun, is_wall, least_alike
from tests.support.web import links, prose

WIDGET = '<div class="g-recaptcha" data-sitekey="k"></div>'
CHALLENGES = {
    "Cloudflare": "<title>Just a moment...</title><script>window._cf_chl_opt={}</script>",
    "Akamai": "<title>Access Denied</title><h1>Access Denied</h1>Reference&#32;&#35;18&#46;2d35&#46;17&#46;a4e",
    "Incapsula": '<script src="/_Incapsula_Resource?SWJIYLWA=5074a"></script><body></body>',
    "DataDome": '<title>shop</title>Enable JS<script src="https://ct.captcha-delivery.com/c.js"></script>',
    "CAPTCHA": f"<title>Shop</title><h1>Please verify you are human</h1><form>{WIDGET}</form>",
    "browser check": "<title>Just a moment</title>Checking that you are human.",
}


def challenge(markup, status=200, headers=()):
    body = markup.encode()
    return challenge_in(
        status, [("content-type", "text/html"), *headers], len(body), lambda most: body[:most]
    )


@pytest.mark.parametrize("status", [200, 403, 503])
@pytest.mark.parametrize("maker", CHALLENGES)
def test_challenges_are_known_whatever_their_status(maker, status):
    assert challenge(CHALLENGES[maker], status) == f"a challenge page ({maker})"


def test_a_ban_is_known_though_it_is_sent_as_a_page():
    assert challenge("<title>Access denied</title>Your IP address has been blocked.")
    assert not challenge(f"<title>Help</title>What to do if you have been blocked. {prose('a')}")


def test_challenges_are_known_by_their_headers():
    assert challenge("", 403, [("cf-mitigated", "challenge")])
    assert challenge("", 202, [("x-amzn-waf-action", "challenge")])
    assert challenge("", 302, [("location", "/captcha?return=/a")])
    assert not challenge("", 301, [("location", "/blog/captcha/")])


@pytest.mark.parametrize(
    "markup",
    [
        f"<title>How a CAPTCHA works</title>They say: verify you are human. {prose('a')}",
        f"<title>Just a moment</title>A poem. {prose('b')}",
        f"<title>Just a moment</title>A poem. {links('/next')}",
        f"<title>CAPTCHA</title>A CAPTCHA asks you to prove that you are human. {prose('b')}",
        f"<title>Bot walls</title>Look for _cf_chl_opt or captcha-delivery.com. {prose('c')}",
        f"<title>Contact</title><form><textarea></textarea>Please verify you are human {WIDGET}</form>",
        '<title>Shop</title><div id=app></div><script src="/_Incapsula_Resource?SWJIYLWA=1"></script>',
        f'<title>News</title>{prose("d")}<script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script>',
        "<title>Just a moment</title>" + "<div>" * 10_000,
    ],
    ids=lambda markup: markup[:50],
)
def test_pages_that_only_resemble_a_challenge(markup):
    assert challenge(markup) is None


def urls(pattern, numbers=range(20)):
    return [f"http://a.test/{pattern.format(n)}" for n in numbers]


@pytest.mark.parametrize(
    ("refused", "opened", "expected"),
    [
        pytest.param(urls("{}"), [], True, id="from the start"),
        pytest.param(urls("p/{}", range(20, 40)), urls("p/{}"), True, id="from the middle"),
        pytest.param(urls("?id={}", range(20, 40)), urls("?id={}"), True, id="in a query"),
        pytest.param(urls("{}", range(20, 25)), urls("{}"), False, id="a few pages"),
        pytest.param(urls("private/{}"), urls("{}"), False, id="a section"),
        pytest.param(urls("secret{}"), urls("page{}"), False, id="a section without a folder"),
        pytest.param(urls("a/{}") + urls("b/{}"), urls("{}"), False, id="two sections"),
        pytest.param(urls("club/{}"), ["http://a.test/club/"], False, id="a section with an open index"),
    ],
)
def test_walls(refused, opened, expected):
    run = RefusalRun()
    for url in refused:
        run.add(url, "status 403")
    assert is_wall(run, opened) is expected


def test_pages_unlike_the_refused_are_tried_first():
    waiting = [
        *urls("docs/private/{}", range(99)),
        "http://a.test/docs/open",
        *urls("docs/private/{}", range(99, 150)),
    ]
    assert least_alike(waiting, urls("docs/private/{}"))[:2] == [99, 150]


@pytest.mark.parametrize(
    ("seen", "expected"),
    [
        ({"stopped_by": "max_items"}, "complete"),
        ({"stopped_by": "max_items", "left": 1}, "limit"),
        ({"stopped_by": "time_limit", "cut": 1}, "limit"),
        ({"stopped_by": "warcprox_meta", "left": 1, "front_state": "left"}, "limit"),
        ({"over_quota": 3}, "limit"),
        ({"stopped_by": WALL, "left": 9}, "blocked"),
        ({"stopped_by": "cancelled", "left": 9}, "cancelled"),
        ({"has_work": True}, "running"),
        ({"front_status": 451}, "blocked"),
        ({"front_status": 404}, "failed"),
        (
            {"front_state": "failed", "front_cause": "too_many_requests"},
            "blocked",
        ),
        ({"front_state": "failed", "front_cause": "no_answer"}, "failed"),
        ({"given_up": 1, "given_up_cause": "no_answer"}, "failed"),
        ({"given_up": 1, "given_up_cause": "server_error"}, "complete"),
        ({"pages": Pages(given=3, refused=40)}, "complete"),
        ({"pages": Pages(given=3, refused=4, challenged=4)}, "blocked"),
        ({"pages": Pages(given=90, lost=5)}, "complete"),
        ({"pages": Pages(given=20, lost=5)}, "failed"),
        ({"pages": Pages(given=1, forbidden=50)}, "complete"),
    ],
    ids=str,
)
def test_verdicts(seen, expected):
    assert verdict(Evidence(**seen)).outcome == expected


@pytest.mark.parametrize(("captured", "usual", "low"), [(10, 100, True), (60, 100, False), (1, 4, False)])
def test_low_yield(captured, usual, low):
    assert is_low(captured, usual) is low


def test_no_cell_is_a_formula():
    text = as_csv([["=1+1", " @SUM(A1)", "-2", "\t=1", "a;=1", -2, None]])
    assert next(csv.reader(io.StringIO(text))) == ["'=1+1", "' @SUM(A1)", "'-2", "'\t=1", "a;=1", "-2", ""]
    assert '"a;=1"' in text
