"""Webrecorder's validator and viewer, installed under .tools/ on first use."""

import fcntl
import hashlib
import re
import shutil
import subprocess
import sys
import tarfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.web import response

TOOLS = Path(__file__).resolve().parents[2] / ".tools"
WACZ_REQUIREMENTS = Path(__file__).with_name("requirements-wacz.txt")
VIEWER_VERSION = "2.5.3"
VIEWER_SHA256 = "b7d35c39c4da9b7121c5a393911d8675d4cc6f19513c380191e16b086bea812c"
START_WORKER = """async () => {
    const registration = await navigator.serviceWorker.register("/replay/sw.js?serveIndex=1");
    while (registration.active?.state !== "activated") await new Promise(go => setTimeout(go, 50));
}"""


def _installed(name, pin, install):
    home = TOOLS / name
    stamp, wanted = home / "installed", f"{home}\n{pin}"
    TOOLS.mkdir(exist_ok=True)
    with (TOOLS / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text() != wanted:
            shutil.rmtree(home, ignore_errors=True)
            home.mkdir()
            install(home)
            stamp.write_text(wanted)
    return home


def _install_wacz(home):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home], check=True)
    pip = [sys.executable, "-m", "pip", "--python", home, "install", "--quiet", "--no-deps", "--no-compile"]
    subprocess.run([*pip, "--requirement", WACZ_REQUIREMENTS], check=True)


def _install_viewer(home):
    # The package alone: the two bundles need none of its dependencies, and none of its scripts is run.
    subprocess.run(["npm", "pack", "--silent", f"replaywebpage@{VIEWER_VERSION}"], cwd=home, check=True)
    packed = home / f"replaywebpage-{VIEWER_VERSION}.tgz"
    assert hashlib.sha256(packed.read_bytes()).hexdigest() == VIEWER_SHA256
    with tarfile.open(packed) as package:
        for name in ("ui.js", "sw.js"):
            (home / name).write_bytes(package.extractfile(f"package/{name}").read())


def wacz_program():
    """py-wacz, which is installed when it is first needed."""
    return _installed("wacz", WACZ_REQUIREMENTS.read_text(), _install_wacz) / "bin" / "wacz"


def validate(path):
    return subprocess.run(
        [wacz_program(), "validate", "-f", path], capture_output=True, text=True, timeout=120
    )


def _by_range(data):
    def answer(hit):
        wanted = re.fullmatch(r"bytes=(\d+)-(\d*)", hit.headers.get("range", ""))
        if not wanted:
            return response(data, "application/wacz", headers=["Accept-Ranges: bytes"])
        first = int(wanted[1])
        part = data[first : int(wanted[2] or len(data)) + 1]
        extent = f"Content-Range: bytes {first}-{first + len(part) - 1}/{len(data)}"
        return response(part, "application/wacz", 206, ["Accept-Ranges: bytes", extent])

    return answer


@contextmanager
def viewing(chromium, site, wacz, url="", timestamp=""):
    """A tab in which ReplayWeb.page, served by `site`, shows a page of the WACZ, or else its page list."""
    home = _installed("replaywebpage", VIEWER_SHA256, _install_viewer)
    for path in ("/ui.js", "/replay/ui.js", "/replay/sw.js", "/replay/sw.js?serveIndex=1"):
        site.file(path, (home / Path(path.partition("?")[0]).name).read_bytes(), "text/javascript")
    site.routes["/export.wacz"] = _by_range(wacz.read_bytes())
    element = f'<replay-web-page source="/export.wacz" url="{url}" ts="{timestamp}"></replay-web-page>'
    site.file("/", f'<script src="/ui.js"></script><body style="height:100vh">{element}', "text/html")
    with chromium.new_context() as context:
        tab = context.new_page()
        # On a busy machine the viewer can open its frame before the service worker is there to answer.
        site.file("/blank", "", "text/html")
        tab.goto(site.url("/blank"))
        tab.evaluate(START_WORKER)
        tab.goto(site.url("/"))
        try:
            yield tab
        except AssertionError as failure:
            for frame in tab.frames:
                failure.add_note(f"{frame.url}\n{frame.locator('html').aria_snapshot()}")
            raise
