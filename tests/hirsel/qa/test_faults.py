"""A check fails a page that replay breaks, and no page that only differs."""

import json

import pytest

from hirsel.qa.faults import View, shortfall
from hirsel.shared.web.cache_busters import without_cache_busters
from tests.support.web import links, prose, response

# Code that is made at run time escapes rewriting, and so can tell that it is in replay.
IN_REPLAY = "const inReplay = Function('return location.pathname')().startsWith('/archive/');"
FILL = f"document.body.innerHTML = '<p>{prose('filled')}'"
SCRIPTS = {
    "/blank": f"if (!inReplay) {FILL}",
    "/throws": f"{FILL}; if (inReplay) missing()",
    "/escapes": f"{FILL}; Function(`import('${{location.origin}}/plain.json').catch(String)`)()",
    "/always-throws": f"{FILL}; throw new Error(`at ${{location.href}} ${{Date.now()}}`)",
    "/varies": f"""document.body.innerHTML = `<p>${{inReplay ? 'A short saying of today' : '{prose("long", 30)}'}}`;
        for (const n of [1, 2]) fetch(`/list.json?page=${{n}}&t=${{Date.now()}}`)
            .then((reply) => reply.json()).then((got) => got == n || wrongPage());
        fetch("/news?nocache=" + Math.random()); fetch("/plain.json?_=" + Date.now());
        const call = new XMLHttpRequest(); call.open("GET", "/table?_=" + Date.now()); call.send()""",
}
FAILURES = {"/blank": "less_text", "/throws": "script_error", "/escapes": "not_served"}


@pytest.mark.parametrize("render", ["always", "never"])
def test_only_broken_pages_fail_whether_or_not_they_were_rendered(laptop, web, pywb, render):
    site = web.site()
    paths = [path for path in SCRIPTS if render == "always" or path != "/varies"]
    for path in paths:
        site.routes[path] = response(f"<body><script>{IN_REPLAY}{SCRIPTS[path]}</script>")
    site.page("/", links(*paths, "/plain.json"))
    site.fallback = lambda hit: response("2" if "page=2" in hit.target else "1", "application/json")
    site.file(
        "/robots.txt", "User-agent: *\nDisallow: /plain.json?", "text/plain"
    )  # so only the plain URL is captured
    laptop.crawl([site.url()], render=render)

    named = [f"--url={site.url(path)}" for path in paths]
    run = json.loads(laptop.run("qa", "job", "--strict", "--json", *named, status=3).stdout)

    pages = {page["url"].removeprefix(site.url("")): page for page in run["pages"]}
    assert {path: page["cause"] for path, page in pages.items() if page["error"]} == FAILURES
    assert "ReferenceError: missing is not defined" in pages["/throws"]["error"]
    assert pages["/blank"]["error"].startswith("it shows 0 words, where its capture showed ")
    assert [(path, miss["kind"]) for path, page in pages.items() for miss in page["missing"]] == [
        ("/escapes", "replay")
    ]


def view(words, elements=40, drawn=0.2, stem="word"):
    return View([f"{stem}{n}" for n in range(words)], elements, drawn)


@pytest.mark.parametrize(
    ("captured", "replayed", "cause"),
    [
        pytest.param(view(1), view(0), "less_text", id="its one word is gone"),
        pytest.param(view(300), view(100), "less_text", id="only the menus are left"),
        pytest.param(view(40), view(6, 10, stem="sorry"), "less_text", id="an apology in place of the page"),
        pytest.param(view(900), view(6, stem="sorry"), "less_text", id="an apology in place of a long text"),
        pytest.param(view(0), view(0, drawn=0), "blank_screen", id="a drawing is gone"),
        pytest.param(view(9), view(9, 5, drawn=0.01), "blank_screen", id="a gallery is down to its heading"),
        pytest.param(view(40), view(6, stem="other"), None, id="a shorter saying of the day"),
        pytest.param(view(3), view(1, stem="other"), None, id="a clock"),
        pytest.param(view(9, drawn=0.5), view(9, drawn=0.01), None, id="a paler slide of a carousel"),
        pytest.param(view(300), view(200, 30), None, id="an advert is gone"),
        pytest.param(view(0, drawn=0), view(0, drawn=0), None, id="it was always blank"),
        pytest.param(view(9, drawn=None), view(9, drawn=0), None, id="the capture has no picture"),
    ],
)
def test_what_is_far_less(captured, replayed, cause):
    fault = shortfall(captured, replayed)
    assert (fault and fault.cause) == cause


@pytest.mark.parametrize(
    ("query", "kept"),
    [
        ("?_=17&a=1", "?a=1"),
        ("?1798873200000", ""),
        ("?cachebuster=k3j2h1&r=0.4718293847&ts=1798873200", ""),
        ("?callback=jquery3710123_1798873200000", "?callback=jquery"),
        *((query, query) for query in ("?v=1.2.3", "?t=90", "?cb=show", "?random=1", "?id=1798873200000")),
        *((query, query) for query in ("?isbn=9780140449136", "?before=1798873200")),
    ],
)
def test_what_is_a_cache_buster(query, kept):
    for likely_too in (False, True):
        assert without_cache_busters(f"test,site)/a{query}", likely_too=likely_too) == f"test,site)/a{kept}"
