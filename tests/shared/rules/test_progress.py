import pytest

from hirsel.shared.rules.progress import Families, StepEvidence, StepMemory, StepWorth, Streak
from hirsel.shared.rules.steps import Control


def rows(n, count=10, kind="plain"):
    return [(n * 100 + row, 1, kind) for row in range(count)]


def fetched(**more):
    return StepEvidence(has_request=True, has_data=True, **more)


DAYS = [f"http://a.test/day/2030-01-{day:02}" for day in range(1, 8)]
ENDLESS = 1000


@pytest.mark.parametrize(
    ("step", "uses"),
    [
        pytest.param(lambda n: fetched(texts=rows(n)), ENDLESS, id="rows that differ only by number"),
        pytest.param(lambda n: fetched(texts=[(n, n, "plain")]), ENDLESS, id="one new title a step"),
        pytest.param(lambda n: StepEvidence(pictures=[f"/{n}.jpg"]), ENDLESS, id="a carousel's pictures"),
        pytest.param(lambda n: fetched(texts=rows(n, 1)), 101, id="only the page's number changes"),
        pytest.param(lambda n: fetched(texts=rows(n, 7, "date")), 12, id="empty weeks"),
        pytest.param(
            lambda n: fetched(
                texts=rows(n, 7, "date"), links=[url.replace("30", str(30 + n)) for url in DAYS]
            ),
            13,
            id="empty weeks whose days are links",
        ),
        pytest.param(lambda n: fetched(texts=rows(n), is_month=True), 120, id="events that repeat for ever"),
        pytest.param(lambda n: fetched(), 3, id="requests that show nothing"),
        pytest.param(lambda n: StepEvidence(texts=rows(n, 1)), 30, id="a counter"),
        pytest.param(lambda n: StepEvidence(state=1 + n % 2), 3, id="a switch"),
        pytest.param(
            lambda n: StepEvidence(pictures=[f"/5/{n}/1.png", f"/5/{n}/2.png"]), 10, id="panning a map"
        ),
        pytest.param(
            lambda n: StepEvidence(has_request=True, pictures=[f"/map_files/12/{n}_0.jpg"]),
            4,
            id="more tiles of one image",
        ),
        pytest.param(
            lambda n: StepEvidence(
                has_request=True, pictures=[f"/iiif/f{n}/0,0,512,512/512,/0/default.jpg"] * (n < 20)
            ),
            23,
            id="a tile of each of twenty folios",
        ),
        pytest.param(lambda n: StepEvidence(texts=[(n, n, "plain")], has_styling=True), 30, id="icons"),
        pytest.param(
            lambda n: StepEvidence(pictures=[f"/2024/11/12/{2 * n}.jpg", f"/2024/11/12/{2 * n + 1}.jpg"]),
            ENDLESS,
            id="photographs filed by date are no map",
        ),
        pytest.param(
            lambda n: StepEvidence(pictures=[f"/{n}_files/9/0_0.jpg", f"/{n}_files/9/1_0.jpg"]),
            ENDLESS,
            id="nor is a sequence of tiled images",
        ),
        pytest.param(lambda n: StepEvidence(), 1, id="nothing"),
    ],
)
def test_how_often_a_control_is_used(step, uses):
    novelty, streak = StepMemory(), Streak(Control(kind="pager"))
    for n in range(ENDLESS):
        if not streak.goes_on(novelty.worth_of(step(n)), step(n)):
            break
    assert streak.length == uses


def test_documents_that_are_named_by_date_are_content():
    novelty = StepMemory()
    for year in (1990, 1991):
        minutes = [f"http://a.test/minutes/{year}-0{month}-01.pdf" for month in (1, 2, 3)]
        assert novelty.worth_of(fetched(texts=rows(year, 3, "date"), links=minutes)) is StepWorth.CONTENT


@pytest.mark.parametrize(
    ("kind", "wasted", "tried"),
    [("option", 0, 15), ("option", 40, 4), ("tab", 40, 15), ("option", 150, 1), ("tab", 150, 4)],
)
def test_fewer_alike_controls_are_tried_on_a_page_that_gives_nothing(kind, wasted, tried):
    families, control, count = Families(), Control(kind=kind), 0
    families.note("toolbar", control, StepWorth.CHANGE, wasted, 0, is_nested=False)
    while not families.is_spent("menu", control, is_nested=False):
        families.note("menu", control, StepWorth.CHANGE, 1, 0, is_nested=False)
        count += 1
    assert count == tried


@pytest.mark.parametrize(
    ("kind", "family", "most"),
    [("button", "new", 8), ("button", "old", 3), ("link", "new", 3), ("tab", "old", 20)],
)
def test_reloads_that_give_nothing_come_to_an_end(kind, family, most):
    families, control, count = Families(), Control(kind=kind), 0
    while count < 20 and families.is_worth_a_reload(family, control):
        families.note("old", control, StepWorth.CHANGE, 2, 1, is_nested=False)
        count += 1
    assert count == most


@pytest.mark.parametrize(
    ("kind", "step", "cut"),
    [
        ("pager", lambda n: fetched(texts=rows(n), is_month=True), "months"),
        ("pager", lambda n: fetched(texts=rows(n, 1, "position"), is_month=True), None),
        ("pager", lambda n: fetched(texts=rows(n, 1)), "numbers"),
        ("pager", lambda n: fetched(texts=rows(n, 1, "position")), None),
        ("pager", lambda n: fetched(texts=rows(n, 7, "dated")), None),
        ("zoom", lambda n: StepEvidence(pictures=[f"/scan?level={n}"]), "zoom"),
        ("zoom", lambda n: StepEvidence(pictures=[f"/{n + 3}/4/1.png"]), None),
    ],
)
def test_a_bound_cuts_only_what_still_gives_content(kind, step, cut):
    novelty, streak, n = StepMemory(), Streak(Control(kind=kind)), 0
    while streak.goes_on(novelty.worth_of(step(n)), step(n)):
        n += 1
    assert streak.cut == cut


def test_no_cut_off_ends_a_family_that_gave_content_lately():
    families, control, count = Families(), Control(kind="button"), 0
    families.note("toolbar", control, StepWorth.CHANGE, 900, 0, is_nested=True)
    families.note("rows", control, StepWorth.CONTENT, 1, 0, is_nested=True)
    while not families.is_spent("rows", control, is_nested=True):
        assert families.is_worth_a_reload("rows", control)
        families.note("rows", control, StepWorth.CHANGE, 2, 1, is_nested=True)
        count += 1
    assert count == 15
