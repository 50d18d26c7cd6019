"""`render: auto`, Shepherd's message, and the deaths of browsers and crawls."""

import json
import os
import signal
from contextlib import suppress

import psutil
import pytest

from hirsel.agents.extractor.templates import template_of
from hirsel.shared.rules.render_samples import TemplateStats
from hirsel.shared.rules.screens import screen_in
from hirsel.shared.runtime.messages import URIS_TO_RENDER
from hirsel.shared.runtime.services import open_services
from tests.support.quickly import patiently, querying, team
from tests.support.web import links, prose, response


def browsers_of(process):
    found = []
    for child in psutil.Process(process.pid).children(recursive=True):
        with suppress(psutil.Error):
            found += [child] if child.name().startswith(("chrom", "node", "MainThread")) else []
    return found


def are_gone(processes):
    with suppress(psutil.NoSuchProcess):
        return not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in processes)


def test_auto_learns_and_a_killed_browser_loses_nothing(chromium, hirsel, web):
    site = web.site()
    site.file(
        "/site.js",
        "document.querySelector('#stock') && fetch(`/stock${location.pathname}`)",
        "text/javascript",
    )
    static, shop = [f"/static/{n}" for n in range(20)], [f"/shop/{n}" for n in range(6)]
    for path in static:
        site.page(path, "<script src=/site.js></script>")
    for path in shop:
        site.page(path, "<div id=stock></div><script src=/site.js></script>")
        site.file(f"/stock{path}", "[]", "application/json")
    # Until the browser has been killed, the page is kept waiting.
    killed = []
    site.routes["/gate"] = lambda hit: response("/late", "text/plain") if killed else b""
    site.page("/late")
    script = "<script>fetch('/gate').then(r => r.text()).then(t => document.body.innerHTML += `<a href=${t}>`)</script>"
    site.page("/", links(*static, *shop, *site.pages("/plain")) + script)
    with hirsel.started("crawl", hirsel.job([site.url()], render="auto")) as crawl:
        patiently(lambda: site.asked("/gate"))
        first = browsers_of(crawl)
        killed += [each for each in first if each.name().startswith("chrom")]
        for each in killed:
            with suppress(psutil.NoSuchProcess):
                each.kill()
        patiently(lambda: site.asked("/gate") > 1)
        patiently(lambda: any(site.asked(f"/stock{path}") for path in shop))
        second = browsers_of(crawl)
        assert crawl.wait(200) == 0
        assert killed and second and patiently(lambda: are_gone(first + second))
    hirsel.archive().holds(site, "/late", *static, *(f"/stock{path}" for path in shop))
    report = hirsel.report()["rendering"]
    assert report["pages"] == {"rendered": 10, "spared": 17}
    assert [(each["pages"], each["needs_browser"]) for each in report["templates"]] == [
        (20, False),
        (6, True),
        (1, True),
    ]
    assert "the browser found nothing that parsing did not" in hirsel.run("report", "job").stdout


@pytest.mark.parametrize("kill", [os.kill, os.killpg], ids=["the command", "all its agents too"])
def test_no_browser_outlives_a_killed_crawl(chromium, laptop, web, kill):
    site = web.site()
    site.page("/", "<script>fetch('/ran'); setTimeout(() => { while (true); }, 100)</script>")
    with laptop.started("crawl", laptop.job([site.url()], render="auto")) as crawl:
        patiently(lambda: site.asked("/ran"))
        browsers = browsers_of(crawl)
        kill(crawl.pid, signal.SIGKILL)
        assert browsers and patiently(lambda: are_gone(browsers))


def test_auto_tells_sections_apart_and_meets_a_late_change(chromium, laptop, web):
    site = web.site()
    paths = [*(f"/news/{n}" for n in range(30)), *(f"/live/{n}" for n in range(3)), "/about/a", "/about/b"]
    site.file(
        "/a.js", "/live|29/.test(location.pathname) && fetch(`/more${location.pathname}`)", "text/javascript"
    )
    for path, after in zip(paths, [*paths[1:], "/"], strict=True):  # a chain, so that their order is sure
        site.page(path, f"<script src=/a.js></script>{links(after)}")
        site.file(f"/more{path}", "[]", "application/json")
    site.page("/", links(paths[0]))
    laptop.env["HIRSEL_RENDER_PLAIN_SEEDS"] = "0"
    laptop.crawl([site.url()], render="auto").holds(site, *(f"/more{path}" for path in paths[29:33]))
    about = laptop.report()["rendering"]["templates"][-1]
    assert (about["pages"], about["rendered"]) == (2, 1)


def test_without_a_browser_auto_says_so_and_ends(hirsel, web):
    site = web.site()
    site.page("/", links(*site.pages("/next")) + "<script>run()</script>")
    hirsel.env["HIRSEL_CHROMIUM"] = str(hirsel.folder / "missing")
    done = hirsel.run("crawl", hirsel.job([site.url()], render="auto"))
    assert "1 page went without a browser, as no browser was found" in done.stderr
    assert hirsel.outcomes() == ["complete"] and site.asked("/next")


def test_shepherds_message_gets_the_browser(chromium, laptop, web):
    site = web.site()
    site.page("/")
    message = {
        "url": site.url(),
        "clientId": "FC-3-uris-to-crawl",
        "isSeed": True,
        "metadata": {"pathFromSeed": ""},
    }
    with open_services(laptop.settings) as services:
        services.broker.publish(URIS_TO_RENDER, [json.dumps(message).encode()])
    with team(laptop, without=["cataloguer", "checker", "spider"]), querying(laptop) as query:
        assert patiently(lambda: query("SELECT 1 FROM cdx WHERE url = :url", url=f"screenshot:{site.url()}"))


def key(markup):
    template = template_of("http://a.test", f"<p>{prose(markup)}</p>{markup}".encode())
    return template and template.key


@pytest.mark.parametrize(
    "markup", ["", '<script type="application/ld+json">{"a": 1}</script>', "<script></script>"]
)
def test_a_page_with_nothing_to_run_has_no_template(markup):
    assert key(markup) is None


def test_templates_go_by_scripts_and_places_to_fill():
    assert key('<script src="../a.1f2e3d4c5b.js?v=1"></script>') == key(
        "<SCRIPT SRC=/a.99aa88bb77.js></SCRIPT>"
    )
    assert key("<script>track('one', 1)</script>") == key("<script>track('two', 22)</script>")
    different = [
        "<script>track()</script>",
        "<script>load()</script>",
        "<body onload=go()>",
        "<script type=module src=a.js></script>",
    ]
    different += [
        different[0] + more for more in ("<div id=app></div>", "<x-map></x-map>", "<p data-feed=1>")
    ]
    assert len({key(markup) for markup in different} - {None}) == len(different)


def test_a_tracker_is_news_once_and_a_late_find_brings_the_browser_back():
    lessons = TemplateStats(pages=100)
    while lessons.wanted:
        lessons.learn([], {7: "http://tracker.test/pixel"})
    assert (lessons.rendered, lessons.fruitful) == (6, 1)
    lessons.learn(["http://a.test/new"], {})
    assert (lessons.wanted, lessons.why) == (13, "needed")


def test_an_article_with_a_banner_is_no_screen():
    banner = "We and our partners use cookies.\nAccept all"
    assert screen_in(banner) == "consent"
    assert screen_in(f"{prose('article')}\n{banner}") is None
    assert screen_in("A recipe for cookies") is None
