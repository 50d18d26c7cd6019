"""Importing wget's crawl of the real manuals, against pywb, and exporting it as a WACZ, against py-wacz.

`wb-manager add` copies and indexes. An import also checks every digest, and reads each page for its title and parts.
Both WACZs hold the pages' text.
"""

import argparse
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from statistics import median

from bench.docs import wget
from bench.support.crawls import HIRSEL
from bench.support.goals import Figure, judge
from bench.support.manuals import FOLDERS, served_manuals
from bench.support.meter import measure
from hirsel.replay.executable import find_pywb
from hirsel.shared.runtime.settings import load_settings
from tests.peers.webrecorder import wacz_program

MANUALS = ["python3.11-doc", "postgresql-doc-15", "git-doc", "sqlite3-doc"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--manuals", nargs="+", choices=FOLDERS, default=MANUALS)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if not (pywb := find_pywb(load_settings())):
        raise SystemExit("pywb is missing. Run `make replay` first.")
    manager, ratios, peaks, exports = Path(pywb).with_name("wb-manager"), [], [], []
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        with served_manuals(scratch, options.manuals) as seeds:
            wget(scratch / "wget", seeds)
        warc = scratch / "wget" / "0.warc.gz"
        print(f"wget wrote {warc.stat().st_size / 1e6:.0f} MB")
        for number in range(max(1, options.rounds)):
            with chdir(scratch):
                measure([manager, "init", f"round{number}"])
                theirs = measure([manager, "add", f"round{number}", warc])
            folder = "--dir", scratch / "data"
            ours = measure([*HIRSEL, "import", warc, "--job", f"round{number}", *folder])
            print(f"wb-manager {theirs}\nHirsel     {ours}", flush=True)
            ratios.append(ours.cpu_seconds / theirs.cpu_seconds)
            peaks.append(ours.megabytes)
            theirs = measure(
                [wacz_program(), "create", warc, "--detect-pages", "--text", "-o", scratch / "a.wacz"]
            )
            ours = measure([*HIRSEL, "export", f"round{number}", "-o", scratch / "b.wacz", *folder])
            print(f"py-wacz    {theirs}\nHirsel     {ours}", flush=True)
            exports.append(theirs.seconds / ours.seconds)
    return judge(
        Figure("CPU against wb-manager's", median(ratios)),
        Figure("memory in MB", max(peaks), at_most=200),
        Figure("an export's speed against py-wacz's", median(exports), at_least=2),
    )


if __name__ == "__main__":
    sys.exit(main())
