"""The built package works away from the checkout."""

import subprocess
import sys
from pathlib import Path

import typer

from tests.support.running import ROOT


def test_the_wheel_adds_one_name_and_crawls_beside_a_users_own_modules(laptop, web, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path / "dist"]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    (wheel,) = (tmp_path / "dist").iterdir()
    site, installed = web.site(), tmp_path / "installed"
    subprocess.run([sys.executable, "-m", "zipfile", "-e", wheel, installed], check=True)
    assert [path.name for path in installed.iterdir() if path.suffix != ".dist-info"] == ["hirsel"]
    for name in ("shared.py", "agents.py"):
        (laptop.folder / name).write_text("raise SystemExit('this is not Hirsel')")
    console = [path for path in (ROOT / "hirsel" / "console").rglob("*") if path.is_file()]
    assert console and all((installed / path.relative_to(ROOT)).is_file() for path in console)
    # With -S the checkout's own entry in site-packages is not read, so a file missing from the wheel shows.
    libraries = Path(typer.__file__).parents[1]
    laptop.env["PYTHONPATH"] = f"{installed}:{libraries}"
    job = laptop.job([site.url(*site.pages("/"))], policy="Deep Crawl")
    with laptop.program(sys.executable, "-S", "-m", "hirsel", "crawl", job) as crawl:
        assert crawl.wait(120) == 0, laptop.output_of(crawl)
    assert laptop.archive().holds(site, "/")
