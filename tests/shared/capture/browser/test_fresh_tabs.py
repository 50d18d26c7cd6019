"""What one page leaves in the browser, and what the report says of a render."""

from hirsel.shared.rules.render_samples import TemplateStats
from tests.support.web import links

WORKER = """oninstall = () => skipWaiting(); onactivate = (e) => e.waitUntil(clients.claim());
onfetch = (e) => e.request.mode == "navigate" && e.respondWith(new Response("shell"));"""
# Each asks for its data only if it finds no trace of an earlier page.
KEEPERS = {
    "worker": 'navigator.serviceWorker.register("/sw.js"); navigator.serviceWorker.ready.then(load)',
    "storage": """localStorage.a || sessionStorage.a || window.name || load();
        addEventListener("pagehide", () => (localStorage.a = sessionStorage.a = window.name = 1))""",
    "database": 'indexedDB.open("a").onupgradeneeded = load',
}
BANNER = "<div id=cookies>We use cookies <button onclick='parentNode.remove()'>%s</button></div>"


def test_no_page_is_answered_by_what_another_left_and_the_report_names_each_press(laptop, web, chromium):
    laptop.env["HIRSEL_RENDER_TABS"] = "1"
    site = web.site()
    site.file("/sw.js", WORKER, "text/javascript")
    paths = [f"/{name}-{n}" for name in KEEPERS for n in (1, 2)]
    for path in paths:
        load = 'const load = () => fetch(location.pathname + ".js" + "on");'
        site.page(path, f"<script>{load}{KEEPERS[path[1:-2]]}</script>")
        site.file(f"{path}.json", "1", "application/json")
    site.page("/", links(*paths, "/strict") + BANNER % "Accept all")
    site.page("/strict", BANNER % "Reject all")

    laptop.crawl([site.url()], render="always")

    assert laptop.archive().holds(site, "/sw.js", *(f"{path}.json" for path in paths))
    remarks = {page["url"]: page["reason"] for page in laptop.report()["rendering"]["rendered"]}
    assert remarks[site.url()] == 'a cookie banner was accepted, by pressing "Accept all"'
    assert remarks[site.url("/strict")] == 'a cookie banner was dismissed, by pressing "Reject all"'


def test_a_failed_render_is_not_said_to_have_found_nothing(laptop, web, chromium):
    site = web.site()
    site.page("/", "<script>for (;;);</script>")
    laptop.crawl([site.url()], render="auto", render_timeout=1)
    [template] = laptop.report()["rendering"]["templates"]
    assert template["why"] == "the browser failed on 1, so what they need is not known"
    assert (template["rendered"], template["failed"]) == (0, 1)


def test_failures_do_not_speak_for_a_template_but_have_a_bound():
    lessons, wanted = TemplateStats(), []
    for failed in (True, True, False, True, True, True):
        lessons.learn([], {}, failed=failed)
        wanted.append(lessons.wanted)
    assert wanted == [3, 3, 2, 2, 2, 0]
