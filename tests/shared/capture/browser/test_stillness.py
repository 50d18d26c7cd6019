"""Which pages may stay in a tab until the next one comes."""

import asyncio

from hirsel.shared.capture.browser.chromium import Chromium
from hirsel.shared.capture.browser.driver import drive
from hirsel.shared.capture.browser.proxy import BrowserProxy
from hirsel.shared.rules.steps import ExplorePlan
from hirsel.shared.runtime.settings import Settings

STILL = [
    "<p>Words",
    "<script>document.title = 'set'; setTimeout(() => {}, 10); clearInterval(setInterval(() => {}, 9000))</script>",
]
RESTLESS = [
    "<script>setTimeout(() => {}, 60000)</script>",
    "<script>setInterval(() => {}, 10)</script>",
    "<script>addEventListener('pagehide', () => {})</script>",
    "<body onbeforeunload='void 0'>",
    "<script>(function again() { requestAnimationFrame(again) })()</script>",
    "<script>fetch('/0')</script>",
    "<meta http-equiv=Refresh content=600>",
    "<iframe></iframe>",
]


def seen_in(folder, pages, targets, **options):
    async def answer_with_page(asked, answer):
        number = asked.url.rpartition("/")[2]
        markup = pages[int(number)] if number.isdigit() else ""
        answer.whole(200, [("Content-Type", "text/html"), ("Cache-Control", "no-store")], markup.encode())

    async def show():
        async with BrowserProxy(answer_with_page) as proxy, Chromium(Settings(dir=folder)) as browser:
            page = await (await browser.new_context(proxy.url)).new_page()
            return [await drive(page, f"http://site.test/{target}", **options) for target in targets]

    return asyncio.run(show())


def test_a_page_is_still_only_if_nothing_in_it_can_run_on(chromium, tmp_path):
    pages = STILL + RESTLESS
    seen = seen_in(tmp_path, pages, range(len(pages)))
    assert [markup for markup, each in zip(pages, seen, strict=True) if each.is_still] == STILL


def test_a_tab_is_used_again_only_if_a_press_has_put_nothing_off(chromium, tmp_path):
    presses = {
        "this.remove()": True,
        "setTimeout(() => {}, 60000)": False,
        "navigator.sendBeacon('/vote')": False,
        "window.addEventListener('pagehide', () => {})": False,
    }
    pages = [f'<button onclick="{each}">Show</button>' for each in presses]
    seen = seen_in(tmp_path, pages, range(len(pages)), plan=ExplorePlan())
    assert [each.has_put_nothing_off for each in seen] == list(presses.values())


def test_the_page_that_a_tab_holds_is_loaded_afresh(chromium, tmp_path):
    seen = seen_in(tmp_path, ["<script>document.title = location.hash</script>"], ["0#a", "0#b"])
    assert [each.title for each in seen] == ["#a", "#b"]
