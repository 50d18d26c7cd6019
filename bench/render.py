"""`render: auto` against `always`, and `always` against bare Playwright, on manuals and a single-page app.

Bare Playwright loads the same pages in one tab, before `always` and after it, since the machine's speed drifts.
"""

import argparse
import asyncio
import json
import sys
import tempfile
import time
from pathlib import Path

from playwright.async_api import async_playwright

from bench.support.crawls import LOOPBACK_ONLY, crawl, haul_in, job_in
from bench.support.goals import Figure, judge
from bench.support.manuals import SAMPLE_ADDRESS, served_sample
from hirsel.shared.capture.browser.chromium import VIEWPORT
from hirsel.shared.capture.browser.executable import NO_BROWSER, find_chromium
from hirsel.shared.frontier.launch import launches
from hirsel.shared.runtime.services import open_services
from hirsel.shared.runtime.settings import Settings, load_settings

SWAGGER_UI = Path(__file__).resolve().parents[1] / ".tools" / "swagger-ui-dist"
_START = 'onload = () => SwaggerUIBundle({url: "api" + ".json", dom_id: "#swagger-ui", validatorUrl: null});'


def write_app(app: Path) -> None:
    """Swagger UI, with what only a browser finds: the description, and a picture that it names."""
    app.mkdir(parents=True)
    for file in SWAGGER_UI.iterdir():
        if file.name != "swagger-initializer.js":
            (app / file.name).symlink_to(file)
    (app / "swagger-initializer.js").write_text(_START)
    (app / "flock.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>')
    info = {"title": "Flock", "version": "1", "description": "![flock](flock.svg)"}
    paths = {f"/sheep/{n}": {"get": {"responses": {"200": {"description": "A sheep"}}}} for n in range(20)}
    (app / "api.json").write_text(json.dumps({"openapi": "3.0.0", "info": info, "paths": paths}))


def rendered_crawl(folder: Path, front: str, render: str) -> tuple[float, set[str]]:
    """Seconds, and the URLs captured."""
    cost = crawl(folder, [front], render=render, scope=LOOPBACK_ONLY | {"max_hops": 1})
    with open_services(load_settings(folder)) as services, services.db.read() as tx:
        rendered = tx.value(
            "SELECT count(*) FROM renders WHERE state = 'rendered' AND launch_id = :launch",
            launch=launches.latest(tx, job_in(folder)).id,
        )
    haul = haul_in(folder)
    print(f"{render:7} {cost}, {haul}, {rendered:,} pages rendered", flush=True)
    return cost.seconds, haul.urls


async def bare(program: Path, urls: list[str]) -> float:
    """Each page as far as its load event, in one tab. No name resolves, so nothing leaves loopback."""
    began = time.monotonic()
    async with async_playwright() as playwright:
        rules = f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {SAMPLE_ADDRESS}"
        browser = await playwright.chromium.launch(executable_path=program, args=[rules, "--no-proxy-server"])
        page = await browser.new_page(viewport=VIEWPORT)
        for url in urls:
            await page.goto(url)
        await browser.close()
    return time.monotonic() - began


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=500, help="of the manuals")
    count = parser.parse_args().pages
    if not SWAGGER_UI.is_dir():
        raise SystemExit("Swagger UI is missing. Run this with `make bench`, which installs it.")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if not (program := find_chromium(Settings(dir=scratch))):
            raise SystemExit(NO_BROWSER)
        write_app(scratch / "site" / "app")
        with served_sample(scratch, count, "app/index.html") as (front, pages):
            before = asyncio.run(bare(program, [front, *pages]))
            slow, every = rendered_crawl(scratch / "always", front, "always")
            after = asyncio.run(bare(program, [front, *pages]))
            print(f"bare    {before:6.2f} s before, and {after:.2f} s after", flush=True)
            quick, some = rendered_crawl(scratch / "auto", front, "auto")
            rendered_crawl(scratch / "never", front, "never")
    return judge(
        Figure("auto's share of always's URLs", len(every & some) / len(every), at_least=0.99),
        Figure("auto's speed against always", slow / quick, at_least=5),
        Figure("always's speed against bare Playwright", (before + after) / 2 / slow, at_least=0.6),
    )


if __name__ == "__main__":
    sys.exit(main())
