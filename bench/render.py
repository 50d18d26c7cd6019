"""`render: auto` against `always`, and `always` against bare Playwright, on manuals and a single-page app.

Run it as `python -m bench.render`. Bare Playwright loads the same pages one at a time, as one host allows.
"""

import argparse
import asyncio
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.async_api import async_playwright

from bench.manuals import FOLDERS, LOOPBACK_ONLY, require_manuals, served
from shared.browser.chromium import VIEWPORT
from shared.browser.finding import NO_BROWSER, find_chromium
from shared.services import open_services
from shared.settings import Settings

SWAGGER_UI = Path(__file__).resolve().parents[1] / ".tools" / "swagger-ui-dist"
ADDRESS = "127.0.2.1"
_START = 'onload = () => SwaggerUIBundle({url: "api" + ".json", dom_id: "#swagger-ui", validatorUrl: null});'


@contextmanager
def mixed_site(scratch: Path, count: int) -> Iterator[tuple[str, list[str]]]:
    """Its front page, and its other pages: an equal share of each manual's, and the app."""
    root, paths = scratch / "site", ["app/index.html"]
    (root / "app").mkdir(parents=True)
    for name, folder in FOLDERS.items():
        (root / name).symlink_to(folder)
        pages = sorted(path.relative_to(folder) for path in folder.rglob("*.html"))
        share = count // len(FOLDERS)
        paths += [f"{name}/{pages[n * len(pages) // share]}" for n in range(share)]
    for file in SWAGGER_UI.iterdir():
        if file.name != "swagger-initializer.js":
            (root / "app" / file.name).symlink_to(file)
    _describe_api(root / "app")
    (root / "index.html").write_text("".join(f'<a href="{path}">{path}</a>\n' for path in paths))
    scratch.chmod(0o755)  # nginx's workers are not root
    with served(scratch, {ADDRESS: root}) as (front,):
        yield front, [front + path for path in paths]


def _describe_api(app: Path) -> None:
    """What only a browser finds: the description, and a picture that it names."""
    (app / "swagger-initializer.js").write_text(_START)
    (app / "flock.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>')
    info = {"title": "Flock", "version": "1", "description": "![flock](flock.svg)"}
    paths = {f"/sheep/{n}": {"get": {"responses": {"200": {"description": "A sheep"}}}} for n in range(20)}
    (app / "api.json").write_text(json.dumps({"openapi": "3.0.0", "info": info, "paths": paths}))


def crawl(scratch: Path, front: str, render: str) -> tuple[float, set[str], int]:
    """Seconds, the URLs captured, and the pages rendered."""
    job, folder = scratch / f"{render}.yaml", scratch / render
    settings = {"delay": 0, "render": render, "scope": LOOPBACK_ONLY | {"max_hops": 1}}
    job.write_text(json.dumps({"seeds": [front], **settings}))
    began = time.monotonic()
    command = [sys.executable, "-m", "hirsel", "crawl", str(job), "--dir", str(folder)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    seconds = time.monotonic() - began
    with open_services(Settings(dir=folder)) as services, services.db.read() as tx:
        urls = set(tx.column("SELECT url FROM captures WHERE status = 200 AND url LIKE 'http%'"))
        return seconds, urls, tx.value("SELECT count(*) FROM renders WHERE state = 'rendered'")


async def bare(program: Path, urls: list[str]) -> float:
    """Each page as far as its load event, in one tab. No name resolves, so nothing leaves loopback."""
    began = time.monotonic()
    async with async_playwright() as playwright:
        rules = f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {ADDRESS}"
        browser = await playwright.chromium.launch(executable_path=program, args=[rules, "--no-proxy-server"])
        page = await browser.new_page(viewport=VIEWPORT)
        for url in urls:
            await page.goto(url)
        await browser.close()
    return time.monotonic() - began


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=500, help="of the manuals")
    count = max(parser.parse_args().pages, len(FOLDERS))
    require_manuals()
    if not SWAGGER_UI.is_dir():
        raise SystemExit("First run: sh scripts/install-web-apps.sh")
    with tempfile.TemporaryDirectory() as name, mixed_site(Path(name), count) as (front, pages):
        if not (program := find_chromium(Settings(dir=Path(name)))):
            raise SystemExit(NO_BROWSER)
        unarchived = asyncio.run(bare(program, [front, *pages]))
        print(f"bare    {unarchived:6.1f} s", flush=True)
        runs = {}
        for render in ("always", "auto", "never"):
            seconds, urls, rendered = runs[render] = crawl(Path(name), front, render)
            print(f"{render:7} {seconds:6.1f} s, {len(urls):,} URLs, {rendered:,} pages rendered", flush=True)
    (slow, every, _), (quick, some, _) = runs["always"], runs["auto"]
    figures = [
        ("auto's share of always's URLs", len(every & some) / len(every), 0.99),
        ("auto's speed against always", slow / quick, 5.0),
        ("always's speed against bare Playwright", unarchived / slow, 0.6),
    ]
    for label, figure, target in figures:
        print(f"{label}: {figure:.3f} (at least {target:g} is wanted)")
    return int(any(figure < target for _, figure, target in figures))


if __name__ == "__main__":
    sys.exit(main())
