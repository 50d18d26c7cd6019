import pytest

from hirsel.shared.rules.attempts import Attempt, superseded_among, worth_of


def attempt(status, flaw=None, day=1, digest=None, revisit=False):
    return Attempt(f"202601{day:02}120000", worth_of(status, flaw, is_revisit=revisit), digest, revisit)


@pytest.mark.parametrize(
    ("attempts", "kept"),
    [
        pytest.param([attempt(200), attempt(503)], [0], id="a later error hides nothing"),
        pytest.param([attempt(200), attempt(404)], [0], id="nor does a 404 in the same visit"),
        pytest.param([attempt(200), attempt(200, "cut")], [0], id="nor a cut reply"),
        pytest.param([attempt(200), attempt(404, day=9)], [0, 1], id="a 404 days later is history"),
        pytest.param([attempt(200), attempt(503, day=9)], [0], id="a 503 never is"),
        pytest.param([attempt(404), attempt(200, day=9)], [1], id="a retry may come days later"),
        pytest.param([attempt(503), attempt(404)], [1], id="the site's real answer beats a passing one"),
        pytest.param([attempt(503), attempt(503)], [0, 1], id="with nothing better, all stay"),
        pytest.param([attempt(200), attempt(200)], [0, 1], id="versions stay"),
        pytest.param([attempt(302), attempt(200)], [1], id="a cookie gate"),
        pytest.param([attempt(200, "challenge"), attempt(200, "cut")], [1], id="a part beats a challenge"),
        pytest.param([attempt(429), attempt(304, digest="a", revisit=True)], [1], id="not modified is whole"),
        pytest.param(
            [attempt(200, "stranger", digest="a"), attempt(200, digest="a", revisit=True)],
            [0, 1],
            id="a revisit needs its original",
        ),
    ],
)
def test_which_attempts_are_kept(attempts, kept):
    assert [number for number, is_gone in enumerate(superseded_among(attempts)) if not is_gone] == kept
