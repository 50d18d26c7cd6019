"""Exploring, in one Chromium, of pages that the browser's proxy serves from memory."""

import asyncio
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from hirsel.shared.capture.browser.chromium import Chromium
from hirsel.shared.capture.browser.driver import drive
from hirsel.shared.capture.browser.explorer import stepper
from hirsel.shared.capture.browser.explorer.supervisor import Supervisor
from hirsel.shared.capture.browser.proxy import BrowserProxy
from hirsel.shared.rules.steps import ExplorePlan
from hirsel.shared.runtime.settings import Settings
from tests.shared.capture.browser import widgets
from tests.support.web import prose

SITE = "http://site.test"
TABS = "a pager under each tab"
TIMEOUT = 60


class Resting(Supervisor):
    """Moves the event loop's clock on before each step, as if the host's delay were longer than the timeout."""

    async def before(self, control):
        loop = asyncio.get_running_loop()
        loop.time = lambda earlier=loop.time: earlier() + 2 * TIMEOUT
        await asyncio.sleep(0.001)
        return True


class Follower(Supervisor):
    def is_first_to_follow(self, url):
        return url.endswith("5")


class FrameMemory(Supervisor):
    def __init__(self, *explored):
        self.explored = set(explored)

    def note_explored(self, frame_url):
        self.explored.add(frame_url)

    def has_explored(self, url):
        return url in self.explored


async def visit(browser, markup, lacking=(), plan=None, **options):
    asked = []

    async def serve(request, answer):
        path = request.url.removeprefix(SITE)
        asked.append(path)
        if path in lacking and asked.count(path) > 1:
            return  # a network error
        if path.startswith("/busy"):
            answer.whole(503)
            return
        body = widgets.SCRIPT + markup if path == "/" else prose(path, 4) if "/data/" in path else "[]"
        is_lacking = path != "/" and path.removeprefix("/data/") in lacking
        answer.whole(
            404 if is_lacking else 200, [("Content-Type", "text/html")], b"" if is_lacking else body.encode()
        )

    async with BrowserProxy(serve) as proxy, await browser.new_context(proxy.url) as context:
        seen = await drive(
            await context.new_page(), f"{SITE}/", TIMEOUT, plan=plan or ExplorePlan(), **options
        )
        data = {path.removeprefix("/data/") for path in asked if path.startswith("/data/")}
        return SimpleNamespace(
            seen=seen,
            result=seen.exploration,
            asked=asked,
            data=data,
            cookies=await context.cookies(),
            options=options,
        )


@pytest.fixture(scope="module")
def visits(chromium, tmp_path_factory):
    pages = {name: markup for name, (markup, _) in widgets.WIDGETS.items()}
    pages |= {name: getattr(widgets, name) for name in ("CALENDAR", "ALIKE", "CHOICES", "PLAIN")}

    async def side_by_side(**visiting):
        return dict(zip(visiting, await asyncio.gather(*visiting.values()), strict=True))

    async def visit_all():
        async with Chromium(Settings(dir=tmp_path_factory.mktemp("exploring"))) as browser:
            done = await side_by_side(**{name: visit(browser, markup) for name, markup in pages.items()})
            tabs = done[TABS].result
            skipped = frozenset(key for key in tabs.tried if key.startswith("tab"))
            done |= await side_by_side(
                whole=visit(browser, pages[TABS], steps=tabs.steps),
                lacking=visit(browser, pages[TABS], ["tab-b-3"], steps=tabs.steps),
                skipping=visit(browser, pages[TABS], plan=ExplorePlan(skipped=skipped)),
                followed=visit(browser, pages["links that a router handles"], supervisor=Follower()),
                framed=visit(browser, pages["frame"], supervisor=FrameMemory()),
                explored=visit(browser, pages[TABS], supervisor=FrameMemory(f"{SITE}/")),
                once=visit(browser, pages[TABS], ["/"]),
                off=visit(browser, pages[TABS], plan=ExplorePlan(presses=False)),
            )
            with patch.object(stepper, "MOST_STEPS", 5):
                return done | {"ENDLESS": await visit(browser, widgets.ENDLESS, supervisor=Resting())}

    return asyncio.run(visit_all())


@pytest.mark.parametrize("name", widgets.WIDGETS)
def test_all_that_a_reader_could_load_is_requested(visits, name):
    assert visits[name].data >= set(widgets.WIDGETS[name][1])
    assert visits[name].result.bound is None


def test_a_step_that_would_leave_the_page_gives_a_link(visits):
    routed = visits["buttons that route or leave"]
    links = {step.control.label: step.gain.links for step in routed.result.steps if step.gain.links}
    assert links["Væk"] == [f"{SITE}/elsewhere"]
    assert {f"{SITE}/elsewhere", f"{SITE}/routed/first", f"{SITE}/routed/second"} <= set(routed.seen.links)
    assert "/elsewhere" not in routed.asked
    assert routed.seen.url == f"{SITE}/"


def test_a_calendar_ends_a_year_after_its_last_event_and_is_no_loss(visits):
    calendar = visits["CALENDAR"]
    assert calendar.data == {"concert"}
    assert [path for path in calendar.asked if path.startswith("/month")][-1] == "/month?of=2031-10"
    assert calendar.result.bound is None


def test_a_list_that_outlasts_the_bound_is_reported_and_rests_do_not_count(visits):
    result = visits["ENDLESS"].result
    assert (result.bound, result.unfinished.label, len(result.steps)) == ("steps", "Lisää", 5)


def test_alike_controls_that_show_nothing_are_left(visits):
    assert len({path for path in visits["ALIKE"].asked if path.startswith("/same")}) == 4


def test_no_form_is_sent_and_no_choice_is_kept(visits):
    choices = visits["CHOICES"]
    assert choices.data == {"turkish"}
    assert "/sent" not in choices.asked
    assert choices.cookies == []


def test_a_page_of_ordinary_links_takes_no_step(visits):
    assert visits["PLAIN"].result.steps == []
    assert "/other" not in visits["PLAIN"].asked


def test_a_plan_limits_what_is_pressed(visits):
    assert visits["skipping"].data == {f"tab-a-{n}" for n in range(1, 5)}
    assert visits["off"].data == {"tab-a-1"}


def test_a_document_that_was_explored_as_a_frame_is_not_explored_again(visits):
    assert visits["framed"].options["supervisor"].explored == {"about:srcdoc"}
    assert visits["explored"].data == {"tab-a-1"}


def test_a_link_that_another_page_has_followed_is_left(visits):
    assert visits["followed"].data == {"linked-1", "linked-5"}


def test_a_page_that_will_not_load_again_keeps_what_was_found(visits):
    assert visits["once"].result.bound == "reload"
    assert visits["once"].seen.url == f"{SITE}/"


def test_repeated_steps_show_what_is_lacking(visits):
    def texts(name):
        return {text for step in visits[name].result.steps for text in step.gain.texts}

    assert len(texts(TABS)) == 7
    assert texts("whole") == texts(TABS)
    assert len(texts(TABS) - texts("lacking")) == 1
