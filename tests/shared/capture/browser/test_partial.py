"""Seeds that are partial because of what happened in the browser."""

from tests.shared.curation.reports.test_partial import SHELL, Cases
from tests.support.web import response


def test_a_render_that_hangs_or_asks_for_too_much(chromium, laptop, web):
    cases = Cases(web)
    cases.add("hangs", "not_rendered", render_timeout=2).routes["/"] = response(SHELL % "for (;;);")
    cases.add("renders").routes["/"] = response(SHELL % "app.append('Hello')")
    site = cases.add("asks", "requests_dropped")
    site.routes["/"] = response(
        SHELL % "for (let n = 0; n < 1010; n++) fetch('/data/' + n, {method: 'HEAD'})"
    )
    site.file("/robots.txt", "User-agent: *\nDisallow: /data/\n", "text/plain")  # so that they cost little

    laptop.run("crawl", laptop.job(list(cases.seeds.values()), render="auto"))

    assert "render_timeout" in cases.check(laptop)["hangs"]
