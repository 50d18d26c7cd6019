"""`hirsel audit`, on a store made by hand and with no database."""

import hashlib
import json
import os

import pytest

from hirsel.shared.runtime.stores import layout, open_store
from hirsel.shared.runtime.stores.audit import audit
from hirsel.shared.web.warc.records import Original, pack_exchange
from hirsel.shared.web.warc.writer import WarcWriter
from tests.shared.runtime.stores.contract import flipped
from tests.support.exchanges import exchange_of
from tests.support.web import prose, response

FIRST, SECOND, LOG = "warcs/job/first.warc.gz", "warcs/job/second.warc.gz", "logs/job/log.zip"
KINDS = ("missing", "changed", "unreadable", "unknown")


@pytest.fixture
def store(tmp_path):
    store, originals = tmp_path / "store", {}
    for key in (FIRST, SECOND):
        writer = WarcWriter((store / key).parent, (store / key).name, {})
        for url in ("http://farm.test/a", "http://farm.test/b"):
            exchange, _ = exchange_of(
                url, response(prose(url, 900)), b"GET / HTTP/1.1\r\n\r\n", 1e9, tmp_path
            )
            packed = pack_exchange(exchange, tmp_path, original=originals.get(url))
            originals[url] = Original(packed.record_id, url, packed.date, exchange.payload_digest)
            writer.append_all([packed])
        writer.seal()
    write(store / LOG, b"log")
    write(store / "notices/node/job.to-merge", b"passing")
    for name, keys in (("one", [FIRST]), ("two", [SECOND, LOG])):
        hashes = [(key, hashlib.sha512((store / key).read_bytes()).hexdigest()) for key in keys]
        write(store / f"manifests/job/{name}.sha512", layout.manifest(hashes))
    return store


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def findings(laptop, store):
    result = json.loads(laptop.run("audit", "--store", store, "--json", status=1).stdout)
    found = {kind: [each["path"] for each in result[kind]] for kind in KINDS}
    found["orphans"] = [each["url"] for each in result["orphaned_revisits"]]
    return {kind: paths for kind, paths in found.items() if paths}


def test_a_sound_store_passes_and_no_database_is_made(laptop, store):
    write(store / "warcs/job/.incoming-1/2", b"half")
    output = laptop.run("audit", "--store", store).stdout
    assert (
        "3 files" in output and "2 revisits" in output and "unfinished" in output and "All is well" in output
    )
    assert not list(laptop.settings.dir.iterdir())


def test_one_flipped_bit_is_found_with_the_revisit_that_it_orphans(laptop, store):
    (store / FIRST).write_bytes(flipped((store / FIRST).read_bytes(), 1500))
    assert findings(laptop, store) == {"changed": [FIRST], "orphans": ["http://farm.test/a"]}
    assert f"changed    {FIRST}" in laptop.run("audit", "--store", store, status=1).stdout


def test_every_bit_of_a_manifest_counts(store, embedded_settings):
    (store / SECOND).unlink()
    (store / FIRST).unlink()
    (store / "manifests/job/one.sha512").unlink()
    manifest, opened = store / "manifests/job/two.sha512", open_store(store, embedded_settings)
    sound = manifest.read_bytes().splitlines(keepends=True)[1]
    manifest.write_bytes(sound)
    assert audit(opened, {}).ok
    for position in (*range(6), *range(126, len(sound))):
        for bit in range(8):
            manifest.write_bytes(
                sound[:position] + bytes([sound[position] ^ 1 << bit]) + sound[position + 1 :]
            )
            assert not audit(opened, {}).ok, (position, bit)


def test_missing_and_unknown_files_are_named(laptop, store):
    (store / FIRST).unlink()
    write(store / os.fsdecode(b"stray\xff"), b"")
    assert findings(laptop, store) == {
        "missing": [FIRST],
        "unknown": ["stray\\udcff"],
        "orphans": ["http://farm.test/a", "http://farm.test/b"],
    }


def test_a_lost_manifest_shows(laptop, store, embedded_settings):
    lost = "manifests/job/one.sha512"
    (store / lost).unlink()
    assert findings(laptop, store) == {"unknown": [FIRST]}
    assert [each.path for each in audit(open_store(store, embedded_settings), {lost: "0"}).missing] == [lost]


def test_no_store_is_no_success(laptop, tmp_path):
    assert "--store" in laptop.run("audit", status=2).stderr
    assert "does not exist" in laptop.run("audit", "--store", "none", status=1).stderr
    assert not (tmp_path / "none").exists()
    (tmp_path / "none").mkdir()
    assert "no manifests" in laptop.run("audit", "--store", "none", status=1).stderr
