"""A render agent that cannot load Playwright does not hold up a crawl."""

import os

from tests.shared.curation.reports.test_partial import SHELL
from tests.support.web import response


def test_the_crawl_ends_and_says_why(chromium, laptop, web, tmp_path):
    (broken := tmp_path / "broken").mkdir()
    (broken / "playwright.py").write_text("raise ImportError('a damaged library')")
    laptop.env["PYTHONPATH"] += f"{os.pathsep}{broken}"
    site = web.site()
    site.routes["/"] = response(SHELL % "draw()")

    laptop.run("crawl", laptop.job([site.url()], render="auto"))

    assert laptop.outcomes() == ["partial"]
    assert "a damaged library" in laptop.run("report", "job").stdout
