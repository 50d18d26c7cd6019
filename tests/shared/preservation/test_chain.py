"""`hirsel preserve`, from a crawl to its deposit."""

import json
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from hirsel.shared.preservation import arks
from hirsel.shared.runtime.services import open_services
from tests.shared.preservation.support import (
    NS,
    REPORT,
    check_store,
    files_under,
    flip_a_bit,
    local_warcs,
    mets_of,
    mets_schema,
    sha512,
    statuses,
    zipped,
)


def test_a_job_is_deposited_with_the_originals_of_its_revisits(crawled, store, tmp_path):
    folder, before = crawled.settings.dir, local_warcs(crawled)
    crawled.env |= {"HIRSEL_INSTITUTION": "Leabharlann <&> Éire", "HIRSEL_CONTACT_EMAIL": "a@example.org"}
    crawled.run("preserve", "job", "--store", store.name)
    assert [(each["job"], each["stage"]) for each in statuses(crawled)] == [
        ("job", "done"),
        ("first", "done"),
    ]
    assert {path.name: sha512(path) for path in store.rglob("*.warc.gz")} == before == local_warcs(crawled)
    check_store(store, folder / "repository")
    assert not (folder / "repository" / "Holdings").exists()

    (sip,), (logs,) = store.glob("sips/job/*"), store.glob("logs/job/*")
    with tarfile.open(sip) as archive:
        archive.extractall(tmp_path / "unpacked")
    (bag,) = (tmp_path / "unpacked").iterdir()
    subprocess.run([Path(sys.executable).with_name("bagit.py"), "--validate", "--quiet", bag], check=True)
    assert files_under(bag / "data") == [f"{bag.name}.xml"]
    assert "Source-Organization: Leabharlann <&> Éire\n" in (bag / "bag-info.txt").read_text()
    assert mets_of(sip).xpath("//p:eventType/text()", namespaces=NS) == ["crawlstart"]
    assert not mets_of(sip).xpath("//m:rightsMD", namespaces=NS)

    members = zipped(logs)
    assert members["crawl.log"] == next(folder.glob("jobs/job/*/crawl.log")).read_bytes()
    assert {"inputs/job.yaml", "manifest.sha512", "warc-arks.txt", "warc-hdfs-paths.txt"} < set(members)
    assert json.loads(members["launch.json"])["metadata"]["curator"] == "Dùn <Èideann>"
    assert not [name for name, content in members.items() if b"hunter" in content]

    header, *lines = (folder / "access" / "index.cdx").read_text().splitlines()
    assert header == " CDX N b a m s k r M S V g"
    assert lines == sorted(lines)
    indexed = crawled.query("SELECT key, timestamp, length, start, filename FROM cdx")
    assert sorted((*line.split()[:2], *line.split()[8:]) for line in lines) == sorted(
        tuple(map(str, row)) for row in indexed
    )

    assert "does not see this rule" in crawled.run("access", "withhold", "example.org/a").stderr

    stored = {key: sha512(store / key) for key in files_under(store)}
    crawled.run("preserve", "job", "--delete-local")
    assert stored == {key: sha512(store / key) for key in files_under(store)}
    assert {name.split("-")[0] for name in local_warcs(crawled)} == {"first"}
    crawled.run("export", "job", "-o", tmp_path / "job.wacz")
    crawled.run("job", "delete", "job")
    assert [each["stage"] for each in statuses(crawled, "job")] == ["done"]


def test_the_mets_and_its_premis_validate(crawled, store, data):
    schema = mets_schema(data)
    with open_services(crawled.settings) as services, services.db.write() as tx:
        sql = "SELECT id FROM warcs WHERE name LIKE 'job%' ORDER BY id"
        clean, viral, *_ = tx.column(sql)
        tx.run(
            "UPDATE warcs SET scanner = 'ClamAV 1.0', viral = (id = :viral) WHERE id IN :ids",
            viral=viral,
            ids=[clean, viral],
        )
    crawled.env |= {
        "HIRSEL_RIGHTS": "An Act & <more>",
        "HIRSEL_RIGHTS_START": "2013-04-06",
        "HIRSEL_INSTITUTION": "A",
    }
    crawled.run("preserve", "job", "--store", store)
    for sip in store.glob("sips/*/*"):
        schema.assertValid(mets_of(sip))
    mets = mets_of(next(store.glob("sips/job/*")))
    assert mets.xpath("//p:eventOutcome/text()", namespaces=NS) == [
        "no virus detected",
        "viral, failed but forced",
    ]
    (infected,) = store.glob("viral/job/*")
    assert all(infected.name not in path.read_text() for path in crawled.settings.dir.glob("access/*"))
    mets.find(".//p:size", NS).text = "large"
    assert not schema.validate(mets)


def test_an_outside_repository_and_two_access_nodes(crawled, store, tmp_path):
    mount, north, south = tmp_path / "mount", tmp_path / REPORT, tmp_path / "south.txt"
    crawled.env |= {
        "HIRSEL_STORE": str(store),
        "HIRSEL_REPOSITORY": str(mount),
        "HIRSEL_REPOSITORY_REPORT": str(north),
        "HIRSEL_ACCESS_NODES": f"north,south={south}",
    }
    assert "is not there" in crawled.run("preserve", "first", "--wait", 0, status=1).stderr
    mount.mkdir()
    assert "to ingest it" in crawled.run("preserve", "first").stdout
    (bag,) = mount.glob("WatchFolder/*")
    shutil.rmtree(bag)
    crawled.env["HIRSEL_REPOSITORY_WAIT"] = "0"
    assert "north is not ready" in crawled.run("preserve", "first").stdout

    names = [
        arks.name_in(ark) for (ark,) in crawled.query("SELECT ark FROM package_files WHERE kind = 'warc'")
    ]
    north.write_text("\ufeffHeading\r\n\r\n" + "".join(f"{name}   a b\r\n" for name in names * 2))
    south.write_text("".join(f"{name}0 {name}\n" for name in names))
    assert "south is not ready" in crawled.run("preserve", "first").stdout
    assert files_under(store / "notices") == [f"north/{bag.name}.to-merge"]
    shutil.copy(north, south)
    assert "yet to run on north, south" in crawled.run("preserve", "first").stdout
    for node, merged in (("north", 1), ("north", 0), ("south", 1)):
        assert statuses(crawled)[0]["stage"] == "merging"
        done = crawled.run("merge-cdx", "--node", node, "--dir", tmp_path / node)
        assert f"Merged {merged} package" in done.stdout
    crawled.run("preserve", "first")
    assert statuses(crawled)[0]["stage"] == "done"
    assert (tmp_path / "south/access/index.cdx").read_bytes() == next(store.glob("cdx/*/*")).read_bytes()
    assert not files_under(mount) + files_under(store / "notices")


def test_a_repositorys_own_files_are_hashed_where_they_can_be_read(crawled, store, tmp_path):
    mount, held = tmp_path / "mount", tmp_path / "held"
    mount.mkdir()
    crawled.env |= {
        "HIRSEL_STORE": str(store),
        "HIRSEL_NAAN": "12345",
        "HIRSEL_REPOSITORY": str(mount),
        "HIRSEL_REPOSITORY_REPORT": str(tmp_path / REPORT),
        "HIRSEL_REPOSITORY_FILES": str(held),
        "HIRSEL_REPOSITORY_WAIT": "0",
    }
    crawled.run("preserve", "first")
    ((ark, name),) = crawled.query("SELECT ark, name FROM package_files WHERE kind = 'warc'")
    assert ark.startswith("ark:/12345/")
    (tmp_path / REPORT).write_text(arks.name_in(ark))
    held.mkdir()
    (held / name).write_bytes(b"something else")
    refused = crawled.run("preserve", "first", status=1)
    assert "does not match" in refused.stdout + refused.stderr
    shutil.copy(next(store.rglob(name)), held / name)
    crawled.run("preserve", "first")
    assert statuses(crawled)[0]["stage"] == "done"


@pytest.mark.parametrize(
    ("harm", "words"),
    [
        (Path.unlink, "is missing"),
        (lambda path: path.write_bytes(path.read_bytes()[:-9]), "does not match"),
        (flip_a_bit, "is damaged"),
    ],
)
def test_a_warc_harmed_before_it_is_stored_stops_its_package(crawled, store, harm, words):
    harm(max(crawled.settings.dir.glob("jobs/job/*/*.warc.gz")))
    before = local_warcs(crawled)
    assert words in crawled.run("preserve", "job", "--store", store, "--delete-local", status=1).stderr
    assert local_warcs(crawled) == before
    if words != "is damaged":
        assert "still to be packaged" in crawled.run("job", "delete", "job", status=1).stderr
    crawled.run("preserve", "job", "--accept-losses")
    (package,) = statuses(crawled, "job")
    assert package["stage"] == "done"
    assert package["notes"]
    if words != "is damaged":
        assert zipped(next(store.glob("logs/job/*")))["notes.txt"].decode().strip() == package["notes"][0]
    assert ("stored with damage" in crawled.run("audit", "--store", store).stdout) == (words != "is missing")


def test_nothing_is_deleted_until_it_is_safe(crawled, store):
    def change(sql):
        with open_services(crawled.settings) as services, services.db.write() as tx:
            tx.run(sql)

    before = local_warcs(crawled)
    crawled.run("preserve", "job", "--store", store)
    flip_a_bit(damaged := max(store.glob("warcs/job/*")))
    assert "does not match" in crawled.run("preserve", "job", "--delete-local", "--quick", status=1).stderr
    assert local_warcs(crawled) == before
    assert "(stopped)" in crawled.run("preserve", "--status").stdout

    for path in (damaged, *store.glob("sips/job/*"), *store.glob("logs/job/*"), *store.glob("cdx/job/*")):
        path.unlink()
    change(
        "UPDATE captures SET to_extract = TRUE WHERE id = (SELECT MAX(id) FROM captures WHERE warc_id > 0)"
    )
    assert "1 local WARC kept" in crawled.run("preserve", "job", "--delete-local").stderr
    assert [name for name in local_warcs(crawled) if name.startswith("job")] == [damaged.name]
    check_store(store, crawled.settings.dir / "repository")


def test_mistakes_are_named(crawled, store):
    for words, cause in [
        (["jab", "--store", store], "Did you mean 'job'"),
        (["jab", "--status"], "Did you mean 'job'"),
        (["job"], "--store"),
        (["job", "--store", ""], "no name"),
        (["job", "--store", crawled.settings.dir / "state.sqlite"], "is a file"),
        (["job", "--store", "two\nlines"], "control character"),
        (["job", "--store", "file:///two%0Alines"], "control character"),
        (["job", "--store", crawled.settings.dir], "folder of its own"),
        (["job", "--store", crawled.settings.dir / "jobs/job/store"], "folder of its own"),
        (["--store", store], "Name one job"),
        (["--heritrix", crawled.folder, "--store", store], "no checkpoints"),
    ]:
        assert cause in crawled.run("preserve", *words, status=2).stderr
    assert not store.exists()
    assert not statuses(crawled)
