"""A check uses a page's controls in replay, and names the one that gives less than it did at capture."""

import json
from urllib.parse import urlsplit

import pytest

from hirsel.qa.controls import KnownControls
from hirsel.qa.replay_requests import ReplayRequest
from hirsel.qa.steps import lacks, worth_repeating
from hirsel.shared.rules.steps import Control, Exploration, Gain, Step
from hirsel.shared.runtime.services import open_services
from hirsel.shared.web.urls import cdx_key
from tests.hirsel.qa.test_faults import IN_REPLAY
from tests.support.web import links, prose, response

LIST = """<ul id=list></ul><button id=more>Load more</button><script>let page = 0;
more.onclick = async () => {
    const reply = await fetch(`%s/${++page}.json`);
    if (reply.ok) for (const row of await reply.json()) list.innerHTML += `<li>${row}`;
    more.hidden = page == 3;
}</script>"""
REVEALS = "<button id=open_>Details</button><p id=out></p><script>%s; open_.onclick = () => { %s }</script>"
LIKE = "<button onclick=\"fetch('/api/7', {method: 'POST'})\">&hearts;</button>"


def add_list(site, path):
    site.page(path, LIST % path + LIKE)
    site.page(f"{path}/about")
    for page in (1, 2, 3):
        rows = [prose(f"{path} {page} {row}", 5) for row in range(4)]
        rows[0] += links(f"{path}/about") * (page == 2)
        site.routes[f"{path}/{page}.json"] = response(json.dumps(rows), "application/json")


def check(hirsel, *urls, status, options=()):
    named = [f"--url={url}" for url in urls]
    run = json.loads(hirsel.run("qa", "job", "--strict", "--json", *named, *options, status=status).stdout)
    return {urlsplit(page["url"]).path: page for page in run["pages"]}


def gaps_of(page):
    return [(miss["url"], miss["control"]) for miss in page["missing"] if miss["kind"] == "gap"]


def test_steps_are_explained_repeated_and_patched(laptop, web, pywb):
    site = web.site()
    add_list(site, "/whole")
    add_list(site, "/lost")
    site.page("/broken", REVEALS % (IN_REPLAY, "if (!inReplay) out.textContent = 'Open on Mondays'"))
    site.page(
        "/random",
        REVEALS % ("const pick = Math.random()", "out.textContent = btoa(pick).replace(/\\d/g, '')"),
    )
    site.page("/banner", f"{prose('banner', 200)}<div id=cookies>{LIKE.replace('&hearts;', 'Accept')}</div>")
    paths = "/whole", "/lost", "/broken", "/random", "/banner"
    site.page("/", links(*paths))
    plain = web.site()  # never explored
    add_list(plain, "/plain")
    laptop.crawl([site.url(), {"url": plain.url("/plain"), "render": "never"}], render="always", dedup=False)

    used = f'On {site.url("/lost")}, using the control "Load more" 2 times'
    lost = site.url("/lost/2.json")
    assert f"{used} made the browser request it." in laptop.run("why", "job", lost).stdout
    assert f"{used} revealed the link to it." in laptop.run("why", "job", site.url("/lost/about")).stdout
    assert laptop.report()["seeds"][0]["outcome"] == "complete"

    with open_services(laptop.settings) as services, services.db.write() as tx:
        assert tx.run("DELETE FROM cdx WHERE key = :key", key=cdx_key(lost))
    pages = check(laptop, *map(site.url, paths), plain.url("/plain"), status=3)
    assert {path: page["error"] for path, page in pages.items()} == {
        "/whole": None,
        "/random": None,
        "/banner": None,
        "/plain": None,
        "/lost": 'the control "Load more" (step 2) does not give 5 pieces of text that it gave at capture',
        "/broken": 'the button "Details" (step 1) does not give 1 piece of text that it gave at capture',
    }
    assert {path: gaps_of(page)[:1] for path, page in pages.items() if page["gaps"]} == {
        "/lost": [(lost, 'the control "Load more"')],
        "/plain": [(plain.url("/plain/1.json"), 'the control "Load more"')],
    }

    pages = check(laptop, site.url("/lost"), plain.url("/plain"), status=0, options=["--patch"])
    assert [page["steps"] for page in pages.values()] == [3, 3]
    assert not site.asked("/api/7") + plain.asked("/api/7")


def step(kind="pager", *, requests=(), texts=(), pictures=(), is_done=True):
    urls, images = ([f"http://site.test/{name}" for name in names] for names in (requests, pictures))
    gain = Gain(requests=urls + images, texts=list(texts), pictures=images)
    return Step(control=Control(kind=kind, key=kind), gain=gain, is_done=is_done)


def test_only_steps_up_to_the_last_gain_are_repeated():
    opens, pays, closes = step("disclosure"), step(requests=["2"]), step("close")
    assert worth_repeating([opens, pays, closes, opens], 100) == [opens, pays]
    assert len(worth_repeating([step("tab", texts=[n]) for n in range(50)], 100)) == 3
    assert len(worth_repeating([step("scroll")] * 4 + [pays] * 50, 6)) == 10


def test_what_a_reload_undoes_is_repeated_only_for_its_own_gain():
    opens, pays, reload = step("disclosure"), step(requests=["2"]), step("reload")
    steps = [pays, opens, reload, opens, opens, reload, opens, pays, opens]
    assert worth_repeating(steps, 100) == [pays, reload, opens, pays]


def asked_by(kind, name, is_held=True):
    url, control = f"http://site.test/{name}", Control(kind=kind, key=kind)
    return ReplayRequest(url=url, key=cdx_key(url), type="fetch", is_archived=is_held, control=control)


def test_later_pages_of_a_template_repeat_only_steps_that_ask_for_something_new():
    known, shared, own = KnownControls(is_thorough=False), step(requests=["menu.js"]), step(requests=["7"])
    steps = [shared, step("tab", texts=[1])]
    assert [known.usage_for(page, steps, is_logged_in=False).steps for page in (1, 2)] == [steps] * 2
    known.learn(Exploration(), [asked_by("pager", "menu.js")])
    assert known.usage_for(3, steps, is_logged_in=False).steps == []
    assert known.usage_for(4, [shared, own], is_logged_in=False).steps == [shared, own]


@pytest.mark.parametrize(
    ("names", "is_held", "skipped"), [("aaa", True, {"tab"}), ("abc", True, set()), ("aaa", False, set())]
)
def test_a_control_that_loads_the_same_file_on_every_page_is_passed_over(names, is_held, skipped):
    known = KnownControls(is_thorough=False)
    for name in names:
        known.learn(Exploration(tried={"tab": True}), [asked_by("tab", name, is_held)])
    assert known.usage_for(4, (), is_logged_in=False).plan.skipped == skipped


@pytest.mark.parametrize(
    ("recorded", "repeated", "asked", "expected"),
    [
        pytest.param(step(texts=[1, 2, 3]), step(texts=[1, 2]), {}, [], id="a clock among the rows"),
        pytest.param(step(texts=[1]), step(is_done=False), {}, [(1, 0, False)], id="no control"),
        pytest.param(step(pictures="a"), step(), {"a": False}, [(0, 1, True)], id="a picture is missing"),
        pytest.param(step(pictures="a"), step(), {"a": True}, [], id="a picture came early"),
        pytest.param(step(pictures="a"), step(pictures="b"), {"b": True}, [], id="another picture"),
        pytest.param(
            step(requests="a", texts=[1, 2, 3]), step(), {"a": True}, [(3, 0, True)], id="the wrong answer"
        ),
    ],
)
def test_what_is_less(recorded, repeated, asked, expected):
    urls = {f"http://site.test/{name}": is_held for name, is_held in asked.items()}
    requests = [ReplayRequest(url=url, key=cdx_key(url), type="fetch", is_archived=urls[url]) for url in urls]
    assert [lack[1:] for lack in lacks([recorded], [repeated], requests)] == expected
