"""A change to a watched target must restate the watch, in the fields that W3ACT takes."""

import pytest

from hirsel.shared.jobs.w3act.client import W3act
from tests.support.w3act import PASSWORD, USER, StandIn

LOGIN = {"loginPageUrl": "https://example.org/in", "logoutUrl": "https://example.org/out", "secretId": 4}


@pytest.mark.parametrize("hidden", [False, True], ids=["in the record", "only in the feed"])
@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda w3act: w3act.set_schedule(1, "weekly", 1_500_000_000, None), id="schedule"),
        pytest.param(lambda w3act: w3act.update(1, {"selector": 7}), id="selector"),
        pytest.param(lambda w3act: w3act.watch(1), id="watch again"),
    ],
)
def test_a_watch_comes_through_a_change_whole(web, change, hidden):
    act = StandIn(web)
    act.hides_watch = hidden
    watch = {"documentUrlScheme": "example.org/files/"} | LOGIN
    if not hidden:
        watch |= {"id": 901, "archivistNotesWT": "Annual reports", "waybackTimestamp": "20260102030405"}
    act.add("https://example.org/", watchedTarget=watch)
    with W3act(act.url, USER, PASSWORD) as w3act:
        assert change(w3act).status == 200
    assert act.targets[1]["watchedTarget"] == watch
