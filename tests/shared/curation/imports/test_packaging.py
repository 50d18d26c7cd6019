"""The same records give the same captures however they are packed, and damage costs only what it touches."""

import gzip
import json
import zipfile

import pytest

from hirsel.shared.archive.cdx.files import FileResult, read_file
from hirsel.shared.archive.records import open_capture, records_of
from hirsel.shared.runtime.services import open_services
from tests.shared.curation.imports.files import (
    SITE,
    arc_records,
    by_record,
    held,
    imported,
    page,
    record,
    request,
    sha1,
    state_of,
    wacz,
)
from tests.support.web import prose, response

PATHS = ["/", "/a", "/b"]
RECORDS = [page(path, prose(path, 300)) for path in PATHS]
PLAIN, ZIPPED = b"".join(RECORDS), by_record(RECORDS)
ARC = list(arc_records(*PATHS))
PACKINGS = {
    "plain": PLAIN,
    "gzipped by record": ZIPPED,
    "gzipped whole": gzip.compress(PLAIN),
    "gzipped twice": gzip.compress(ZIPPED),
    "gzipped in blocks": by_record(PLAIN[at : at + 700] for at in range(0, len(PLAIN), 700)),
    "version 0.17, with short endings": by_record(
        each.replace(b"WARC/1.0", b"WARC/0.17")[:-2] for each in RECORDS
    ),
    "in a WACZ": wacz({"archive/data.warc.gz": ZIPPED}),
    "deflated, at a path outside": wacz({"../../outside.warc": PLAIN}, zipfile.ZIP_DEFLATED),
    "in a WACZ of WACZs": wacz({"one.wacz": wacz({"archive/data.warc.gz": ZIPPED})}),
}


def flipped(data, at):
    return data[:at] + bytes(byte ^ 0xFF for byte in data[at : at + 8]) + data[at + 8 :]


def assert_sound(hirsel):
    """Every capture can be read back, and preservation would find no fault in the WARCs."""
    with open_services(hirsel.settings) as services:
        with services.db.read() as tx:
            digests = dict(tx.all("SELECT id, digest FROM captures"))
            records = records_of(tx, digests)
        for capture_id, stored in records.items():
            with open_capture(services, stored) as reply:
                assert sha1(b"".join(reply.payload)) == digests[capture_id]
    for path in hirsel.settings.dir.rglob("*.warc.gz"):
        list(read_file(path, outcome := FileResult(path)))
        assert outcome.faults == []


@pytest.mark.parametrize("packing", PACKINGS)
def test_each_packing_gives_the_same_captures_and_no_other_adds_any(laptop, packing):
    assert imported(laptop, PACKINGS[packing])["launch"] == 1
    assert held(laptop) == PATHS
    assert_sound(laptop)
    before = state_of(laptop)
    again = imported(laptop, *PACKINGS.values())
    assert (again["launch"], {file["duplicates"] for file in again["files"]}) == (None, {3})
    assert state_of(laptop) == before and not list(laptop.folder.parent.glob("**/outside*.warc"))


def test_an_arc_is_the_same_gzipped_or_converted_by_warcio(laptop, tmp_path):
    from warcio.recompressor import Recompressor

    imported(laptop, b"".join(ARC))
    assert held(laptop) == PATHS and laptop.report()["started"] == "2004-03-01T10:00:01Z"
    assert_sound(laptop)
    (tmp_path / "old.arc.gz").write_bytes(by_record(ARC))
    Recompressor(str(tmp_path / "old.arc.gz"), str(tmp_path / "new.warc.gz")).recompress()
    assert imported(laptop, tmp_path / "old.arc.gz", tmp_path / "new.warc.gz")["launch"] is None


MIDDLE = len(by_record(RECORDS[:1])) + 400
POST = [request("/a", method="POST", body="q=1", Block_Digest=sha1(b"")), page("/a")]


@pytest.mark.parametrize(
    ("content", "kept", "fault"),
    [
        pytest.param(ZIPPED[:-300], "/ /a", "cut off", id="cut"),
        pytest.param(PLAIN[:-300], "/ /a", "cut off", id="plain and cut"),
        pytest.param(gzip.compress(PLAIN)[:-300], "/ /a", "cut off", id="gzipped whole and cut"),
        pytest.param(flipped(gzip.compress(PLAIN), -300), "/ /a", "corrupt", id="gzipped whole and corrupt"),
        pytest.param(flipped(ZIPPED, MIDDLE), "/ /b", "", id="a corrupt member"),
        pytest.param(flipped(ZIPPED, 0), "/a /b", "not valid gzip", id="a corrupt start"),
        pytest.param(PLAIN.replace(b"text of /a", b"text"), "/ /b", "wrong length", id="too long a length"),
        pytest.param(
            PLAIN.replace(b"text of /a", b"TEXT of /a"), "/ /b", f"digest ({SITE}/a)", id="a changed byte"
        ),
        pytest.param(
            by_record([RECORDS[0], page("/a", date="soon")]), "/", "no valid WARC-Date", id="no date"
        ),
        pytest.param(by_record([RECORDS[0], *POST]), "/", "wrong block digest", id="the request of a POST"),
        pytest.param(b"".join(ARC)[:-20], "/ /a", "cut off", id="a cut ARC"),
        pytest.param(
            flipped(by_record(ARC), len(by_record(ARC[:3])) + 40), "/ /b", "corrupt", id="a corrupt ARC"
        ),
        pytest.param(PACKINGS["in a WACZ"][: len(ZIPPED) - 300], "/ /a", "cut off", id="a cut WACZ"),
        pytest.param(
            flipped(PACKINGS["in a WACZ"], MIDDLE), "/ /b", "damaged in the ZIP", id="a corrupt WACZ"
        ),
        pytest.param(
            wacz({"archive/a.warc.gz": ZIPPED}, also_listed=["archive/b.warc.gz"]),
            "/ /a /b",
            "archive/b.warc.gz: the package lists it, but does not hold it",
            id="a WACZ that lacks a WARC",
        ),
    ],
)
def test_a_damaged_file_gives_its_good_records_and_names_the_rest(laptop, tmp_path, content, kept, fault):
    (tmp_path / "damaged").write_bytes(content)
    complaints = laptop.run("import", "damaged", "--job", "job", status=1).stderr
    assert complaints.startswith("damaged: ") and fault in complaints
    assert held(laptop) == kept.split()
    [seed] = laptop.report()["seeds"]
    assert (seed["outcome"], seed["causes"]) == ("partial", ["data_lost"])
    assert_sound(laptop)
    before = state_of(laptop)
    assert imported(laptop, tmp_path / "damaged", status=1)["launch"] is None and state_of(laptop) == before


def test_a_sound_copy_mends_the_launch_of_a_damaged_one(hirsel):
    imported(hirsel, ZIPPED[:-300], status=1)
    assert imported(hirsel, ZIPPED)["launch"] == 1
    assert (held(hirsel), hirsel.outcomes()) == (PATHS, ["complete"])


def test_a_record_whose_tool_miscounted_its_payload_digest_is_kept_and_named(laptop):
    [file] = imported(laptop, by_record([page("/", Payload_Digest=sha1(b"x"), Record_ID=None)]), status=1)[
        "files"
    ]
    assert "was kept" in file["faults"][0]["cause"]
    assert (held(laptop), laptop.outcomes()) == (["/"], ["complete"])
    assert_sound(laptop)


def test_what_is_no_archive_is_refused_and_spoils_no_verdict(laptop):
    strays = [b"<html>Not found", b"", gzip.compress(b"notes"), wacz({"notes.txt": b"notes"})]
    result = imported(laptop, *strays, status=2)
    assert [file["fault_count"] for file in result["files"]] == [1] * 4 and state_of(laptop) == ((0,) * 9, [])
    assert "does not exist" in laptop.run("import", "absent.warc", "--job", "job", status=2).stderr
    imported(laptop, ZIPPED, strays[0], status=1)
    assert laptop.outcomes() == ["complete"]


def test_bombs_are_bounded(laptop, monkeypatch):
    monkeypatch.setattr("hirsel.shared.curation.imports.limits.ALWAYS_ALLOWED", 2**16)
    zeros = record("response", f"{SITE}/zeros", response(bytes(2**23), "video/mp4"))
    nested = ZIPPED
    for _ in range(6):
        nested = wacz({"inner.wacz": nested})
    bombs = [
        wacz({"archive/a.warc": zeros}, zipfile.ZIP_DEFLATED),
        wacz({"archive/a.warc.gz": by_record([zeros]) * 3}, zipfile.ZIP_DEFLATED),
        wacz({"archive/a.warc": zeros}, zipfile.ZIP_BZIP2),
        nested,
    ]
    files = imported(laptop, *bombs, status=1)["files"]
    for file, cause in zip(
        files, ("over 200 times", "over 1,100 times", "does not allow", "layers"), strict=True
    ):
        assert cause in json.dumps(file["faults"])


def test_the_samples_of_other_projects(laptop, data):
    samples = data / "warcs"
    sound = [*samples.glob("pywb/warcs/*"), *samples.glob("iipc/*.gz"), *samples.glob("jwarc/*")]
    sound += [*samples.glob("wacz/valid*"), *samples.glob("warcio/*chunked.warc*")]
    result = imported(laptop, *sound)
    iana = next(file for file in result["files"] if file["name"].endswith("iana.warc.gz"))
    assert (iana["captures"], iana["warcs"][0]["is_exact_copy"]) == (171, True)
    assert laptop.report()["imported"]["examples_waiting"] == ["http://www.bl.uk/"]
    assert_sound(laptop)
    laptop.run("export", "job", "-o", laptop.folder / "all.wacz")
    assert imported(laptop, laptop.folder / "all.wacz")["launch"] is None
