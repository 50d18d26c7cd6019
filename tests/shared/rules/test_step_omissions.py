"""What exploring leaves undone is a loss only if a reader would miss it."""

import pytest

from hirsel.shared.rules.step_omissions import bounds_reached, refused_content
from hirsel.shared.rules.steps import Control, Exploration, Gain, Step

MORE, TAB = Control(kind="pager", label="Mehr  laden"), Control(kind="tab", label="Hours")
HEART = Control(kind="button", label="\u2661 12")
API = "http://site.test/api"


@pytest.mark.parametrize(
    ("bound", "expected"),
    [
        (None, []),
        ("steps", [("explore_bound", "which is the most")]),
        ("stopped", [("explore_bound", "when a limit of the job was reached")]),
        ("time", [("timed_out", "when its time ran out")]),
    ],
)
def test_bounds(bound, expected):
    exploration = Exploration(steps=[Step(control=MORE)] * 2, bound=bound, unfinished=MORE)
    lead = 'the control "Mehr laden" was still giving more after 2 steps'
    assert list(bounds_reached(exploration)) == [(cause, f"{lead}, {end}") for cause, end in expected]


@pytest.mark.parametrize(
    ("steps", "refused", "is_loss"),
    [
        pytest.param([], [MORE], True, id="the next page"),
        pytest.param([Step(control=TAB, gain=Gain(texts=[1]))], [TAB], True, id="an apology"),
        pytest.param([], [Control(kind="button", label="Preise anzeigen")], True, id="a button that shows"),
        pytest.param([], [Control(kind="button", label="Applaus")], False, id="a like in words"),
        pytest.param([], [HEART], False, id="a like"),
        pytest.param([Step(control=TAB, gain=Gain(requests=["a"]))], [TAB, MORE], False, id="a counter"),
    ],
)
def test_refused_posts(steps, refused, is_loss):
    found = list(refused_content(steps, [(control, f"{API}?n=1") for control in refused]))
    assert [each.cause for each in found] == ["post_refused"] * is_loss


@pytest.mark.parametrize(
    ("path", "is_loss"),
    [("/prefs", False), ("/user/preferences/save", False), ("/savePref.php", False), ("/prefectures", True)],
)
def test_a_choice_that_is_only_remembered(path, is_loss):
    refused = [(Control(kind="option", label="Show comments"), f"http://a.test{path}")]
    assert bool(list(refused_content([], refused))) is is_loss
