"""A laptop's backup, taken in the middle of a crawl as doc/operations.md says: the database first, files later."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support.archive import read_warc
from tests.support.quickly import patiently
from tests.support.web import links


def test_a_crawl_goes_on_from_a_backup_once_its_key_is_back(laptop, web, tmp_path):
    site, data, backup = web.site(), laptop.settings.dir, tmp_path / "state.sqlite"
    paths = site.pages(*(f"/{n}" for n in range(8)))
    site.page("/", links(*paths))
    job = laptop.job([site.url("/").replace("//", "//me:a-long-password@")], delay=0.2)
    with laptop.started("crawl", job) as crawl:
        patiently(lambda: site.asked("/"))
        with closing(sqlite3.connect(data / "state.sqlite", isolation_level=None)) as database:
            database.execute("VACUUM INTO ?", [str(backup)])
        assert crawl.wait(200) == 0
    for path in data.glob("*.sqlite*"):
        path.unlink()
    shutil.copy(backup, data)
    if laptop.query("SELECT id FROM launches WHERE ended_at IS NOT NULL"):
        pytest.skip("this test was held up until the crawl had ended")

    key, asked = (data / "secret.key").rename(tmp_path / "secret.key"), len(site.hits)
    assert "secret.key in the data folder is missing" in laptop.run("crawl", job, status=2).stderr
    assert len(site.hits) == asked

    key.rename(data / "secret.key")
    assert "Resuming launch 1" in laptop.run("crawl", job).stdout
    assert laptop.outcomes() == ["complete"]
    records = {
        (each.path.name, each.offset): each.url
        for path in data.rglob("*.warc.gz")
        for each in read_warc(path)
    }
    indexed = laptop.query("SELECT url, filename, start FROM cdx")
    assert all(records[line.filename, line.start] == line.url for line in indexed)
    assert {line.url for line in indexed} >= set(map(site.url, paths))
    [log] = data.rglob("crawl.log")
    logged = [(line.split()[3], "recovered" in line) for line in log.read_text().splitlines()]
    rows = laptop.query("SELECT url, notes FROM captures ORDER BY id")
    assert logged == [(row.url, "recovered" in row.notes) for row in rows]
