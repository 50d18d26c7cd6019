"""Stored installations that every later Hirsel must open, one for each released format and back end.

`python -m tests.upgrading.sample` makes the embedded one of this checkout's database revision. Run under
`python -m tests.support.services`, it makes the cluster's. A released sample is never made again.
"""

import os
import shutil
import signal
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from hirsel.shared.runtime.db.migrations import revisions
from hirsel.shared.runtime.settings import Settings
from tests.support.running import Hirsel
from tests.support.services import PostgreSQL
from tests.support.waiting import eventually
from tests.upgrading.site import LOGIN, SITE, site

SAMPLES = Path(__file__).with_name("samples")
ENVIRONMENT = {"HIRSEL_NODE": "sample", "HIRSEL_SECRET_KEY": "the key of the sample"}
PLACE = "@PLACE@"  # stands for the folder that holds data/ and store/
TROUBLED = [
    *({"url": f"{SITE}/{name}/"} for name in ("forbidden", "broken", "challenged", "private", "busy-once")),
    {"url": f"{SITE}/limited/", "policy": {"limits": {"max_items": 2}}},
    {"url": f"{SITE}/large/", "max_size": 1000},
]


def _moved(sql, old, new):
    """Messages are blobs, which are dumped in hexadecimal."""
    return sql.replace(old, new).replace(old.encode().hex().upper(), new.encode().hex().upper())


def _postgresql(tool, *arguments, script=None):
    command = [Path(PostgreSQL.program()).with_name(tool), *arguments]
    return subprocess.run(command, input=script, check=True, stdout=subprocess.PIPE, text=True).stdout


def unpack(sample, place, database_url):
    shutil.copytree(sample, place / "data")
    (place / "store").mkdir()
    for dump in (place / "data").glob("*.sql"):
        script = _moved(dump.read_text(), PLACE, str(place))
        if database_url:
            _postgresql("psql", "--quiet", "--set=ON_ERROR_STOP=1", database_url, script=script)
        else:
            with closing(sqlite3.connect(dump.with_suffix(".sqlite"))) as database:
                database.execute("PRAGMA synchronous = OFF")
                database.executescript(script)
        dump.unlink()


def _use(hirsel, store):
    hirsel.job([f"{SITE}/members/".replace("//", f"//{LOGIN}@")], "unfinished")
    with site(stuck=("/members/b", "/members/c")) as asked:
        hirsel.crawl([f"{SITE}/done/"], "done")
        hirsel.crawl(TROUBLED, "troubled")
        hirsel.crawl(TROUBLED, "pruned")
        with hirsel.started("crawl", "unfinished.yaml") as crawl:
            eventually(lambda: "/members/b" in asked or "/members/c" in asked, 90)
            crawl.send_signal(signal.SIGINT)
            crawl.wait(90)
    hirsel.run("job", "prune", "pruned")
    hirsel.run("preserve", "done", "--store", store, "--detach")
    if not hirsel.settings.amqp_url:  # RabbitMQ's own files are no part of a sample
        hirsel.run("inject", "uris-to-crawl", f"{SITE}/injected")


def _dumps(settings):
    if settings.database_url:
        lines = _postgresql("pg_dump", "--no-owner", settings.database_url).splitlines(keepends=True)
        # Only recent versions of psql know \restrict.
        yield (
            "state",
            "".join(line for line in lines if not line.startswith(("--", "\\restrict", "\\unrestrict"))),
        )
    for path in settings.dir.glob("*.sqlite"):
        with closing(sqlite3.connect(path)) as database:
            version = database.execute("PRAGMA user_version").fetchone()[0]
            yield path.stem, "\n".join([*database.iterdump(), f"PRAGMA user_version = {version};\n"])


def _make(place):
    urls = {name: os.environ.get(f"HIRSEL_{name.upper()}") for name in ("amqp_url", "database_url")}
    hirsel = Hirsel(Settings(place / "data", **urls), place)
    hirsel.env |= ENVIRONMENT
    _use(hirsel, place / "store")
    sample = SAMPLES / ("cluster" if urls["database_url"] else "embedded") / revisions()[-1]
    shutil.copytree(place / "data", sample, ignore=shutil.ignore_patterns("run", "*.sqlite*"))
    for name, text in _dumps(hirsel.settings):
        (sample / f"{name}.sql").write_text(_moved(text, str(place), PLACE))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        _make(Path(folder))
