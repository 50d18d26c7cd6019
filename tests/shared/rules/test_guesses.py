import pytest

from hirsel.shared.rules.guesses import GuessHistory, GuessResult, is_guess, kinds_of
from hirsel.shared.rules.soft_errors import look_of

SITE = "http://site.test"


@pytest.mark.parametrize(
    ("path", "expected"),
    [("", False), ("E", False), ("XM", True), ("LXE", True), ("XLRR", True), ("XLL", False), ("XEE", False)],
)
def test_only_the_last_hop_makes_a_guess(path, expected):
    assert is_guess(path) == expected


def kinds(target, path="XE"):
    return kinds_of(SITE + target, path, f"{SITE}/")


@pytest.mark.parametrize(
    ("hits", "misses", "target", "stops"),
    [
        pytest.param([], ["/a/x.png"] * 7, "/a/y.png", False, id="a few misses"),
        pytest.param([], [f"/a/{n}/x.png" for n in range(8)], "/a/9/y.png", True, id="one folder"),
        pytest.param([], ["/a/x.png"] * 8, "/b/y.png", False, id="another folder goes on"),
        pytest.param([], ["/a/x.png"] * 8, "/a/y.mp4", False, id="another ending goes on"),
        pytest.param(["/a/z.png"], ["/a/x.png"] * 10, "/a/y.png", False, id="a hit allows more"),
        pytest.param([], [f"/{'a' * n}x/x.png" for n in range(40)], "/new/y.png", True, id="many folders"),
        pytest.param(["/b/z.png"], ["/a/x.png"] * 99, "/b/y.png", False, id="a proven folder goes on"),
    ],
)
def test_a_kind_stops(hits, misses, target, stops):
    history = GuessHistory()
    for each in (*hits, *misses):
        history.add(GuessResult(kinds=kinds(each), is_hit=each in hits))
    assert history.has_stopped(kinds(target)) == stops


def test_tiles_never_stop():
    history = GuessHistory()
    for _ in range(100):
        history.add(GuessResult(kinds=kinds("/1/2/3.png", "TXE")))
    assert not history.has_stopped(kinds("/1/2/3.png", "TXE"))


def test_a_look_ignores_the_address_and_the_time_but_not_the_pictures():
    def look(path, more=""):
        return look_of(SITE + path, f"<p>Ei löydy: {path}</p>{more}")

    assert look("/sitemap.xml", "10:02:03") == look("/a/b?c=1", "10:02:09")
    assert look("/1.html", "<img src=1.jpg>") != look("/2.html", "<img src=2.jpg>")
