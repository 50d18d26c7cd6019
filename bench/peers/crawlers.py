"""Each peer's command, which leaves its WARCs under the folder that it is given."""

import json
import os
import secrets
import socket
from collections.abc import Mapping
from pathlib import Path

from bench.support.crawls import NOT_LOOPBACK
from bench.support.meter import Cost, measure
from hirsel.shared.capture.browser.executable import NO_BROWSER, find_chromium
from hirsel.shared.runtime.settings import Settings
from tests.peers.heritrix import CONTACT_HERE, SEEDS_HERE, stock_profile
from tests.peers.programs import TOOLS
from tests.support.ports import free_port

HERE = Path(__file__).parent
WITHIN = 1200
NO_RESTS = "disposition.delayFactor=0\ndisposition.minDelayMs=0\ndisposition.maxDelayMs=0"
BLOCKING_RULE = '<bean class="org.archive.modules.deciderules.MatchesListRegexDecideRule">'


def installed(name: str) -> Path:
    if not (TOOLS / f"{name}.installed").exists():
        raise SystemExit(f"{name} is missing. Run this with `make bench`, which installs it.")
    return TOOLS / name


def heritrix(folder: Path, seeds: list[str]) -> Cost:
    """Its stock profile without the rests, and four times its stock heap."""
    blocks = f'<property name="regexList"><list><value>{NOT_LOOPBACK}</value></list></property>'
    changes = {
        CONTACT_HERE: f"http://127.0.0.1/contact\n{NO_RESTS}",
        SEEDS_HERE: "\n".join(seeds),
        BLOCKING_RULE: BLOCKING_RULE + blocks,
    }
    (job := folder / "jobs" / "manuals").mkdir(parents=True)
    (job / "crawler-beans.cxml").write_text(stock_profile(changes))
    (folder / "hosts").write_text(f"127.0.0.1 localhost {socket.gethostname()}\n")
    java = ["java", "-Xmx1g", f"-Djdk.net.hosts.file={folder / 'hosts'}", f"-Dheritrix.home={folder}"]
    program = ["-cp", f"{installed('heritrix')}/*", "org.archive.crawler.Heritrix"]
    options = ["--web-admin", secrets.token_hex(), "--web-port", free_port(), "--jobs-dir", job.parent]
    return measure(["env", "-C", folder, *java, *program, *options, "--run-job", job.name], within=WITHIN)


def scrapy(folder: Path, seeds: list[str]) -> Cost:
    folder.mkdir()
    python, warc = installed("scrapy") / "bin" / "python", folder / "manuals.warc.gz"
    return measure([python, HERE / "warc_spider.py", warc, NOT_LOOPBACK, *seeds], within=WITHIN)


def brozzler(folder: Path, seed: str, scope: Mapping[str, object]) -> Cost:
    folder.mkdir()
    if not (chromium := find_chromium(Settings(dir=folder))):
        raise SystemExit(NO_BROWSER)
    # Chromium would take loopback past the proxy, and as root it does not start with its sandbox.
    flags = "--proxy-bypass-list=<-loopback>" + ("" if os.geteuid() else " --no-sandbox")
    meta = {"blocks": scope["blocks"], "metadata": {}}  # brozzler fails without the second
    site = {"id": 1, "seed": seed, "scope": scope, "warcprox_meta": meta}
    program = [installed("brozzler") / "bin" / "python", HERE / "brozzle_site.py"]
    arguments = [json.dumps(site), chromium, installed("warcprox") / "bin" / "warcprox", free_port()]
    environment = ["env", "-C", folder, f"BROZZLER_EXTRA_CHROME_ARGS={flags}"]
    return measure([*environment, *program, *arguments], within=WITHIN)
