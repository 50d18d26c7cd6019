import gzip
import hashlib
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hirsel.shared.archive.cdx import files
from hirsel.shared.archive.cdx.files import FileResult, add_file, read_file, rebuild
from hirsel.shared.archive.warcs import locate
from hirsel.shared.runtime.services import open_services
from hirsel.shared.web.warc.request_keys import read_request, request_key
from tests.shared.curation.exports.archives import Filling, command
from tests.support.web import response

CHUNKS = b"3\r\newe\r\n0\r\n\r\n"
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n" + CHUNKS


def record(target="/", block=None, **fields):
    block = response(target) if block is None else block
    named = {"Type": "response", "Target_URI": f"http://flock.test{target}", "Date": "2026-01-02T03:04:05Z"}
    lines = [f"WARC-{name.replace('_', '-')}: {value}" for name, value in (named | fields).items() if value]
    head = "\r\n".join(["WARC/1.0", *lines, f"Content-Length: {len(block)}", "", ""])
    return head.encode() + block + b"\r\n\r\n"


def write(path, *targets):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(b"".join(gzip.compress(record(target), mtime=0) for target in targets))
    return path


def read(path, data):
    path.write_bytes(data)
    outcome = FileResult(path)
    return list(read_file(path, outcome)), outcome.faults


def indexed(services):
    with services.db.read() as tx:
        return tx.column("SELECT key FROM cdx ORDER BY key")


def place_of(services, name):
    with services.db.read() as tx:
        return locate(services.settings, tx.one("SELECT * FROM warcs WHERE name = :name", name=name))


@pytest.fixture
def services(embedded_settings):
    with open_services(embedded_settings) as opened:
        yield opened


@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        ({"block": CHUNKED, "Payload_Digest": f"sha256:{hashlib.sha256(b'ewe').hexdigest()}"}, None),
        ({"block": CHUNKED, "Payload_Digest": f"MD5:{hashlib.md5(CHUNKS).hexdigest()}"}, None),
        ({"Payload_Digest": "blake9:unknown"}, None),
        ({"Payload_Digest": "sha1:AAAA", "Truncated": "length"}, None),
        ({"Date": "2026-01-02T04:04:05.123456789+01:00"}, None),
        ({"Payload_Digest": "sha1:AAAA"}, "wrong payload digest"),
        ({"Block_Digest": "sha1:AAAA"}, "wrong block digest"),
        ({"Date": "yesterday"}, "no valid WARC-Date"),
        ({"Target_URI": None}, "no WARC-Target-URI"),
        ({"target": "/" + "a" * 40_000}, "longer than"),
    ],
)
def test_what_is_a_fault(tmp_path, fields, fault):
    lines, faults = read(tmp_path / "a.warc", record(**fields))
    assert [fault in each.cause for each in faults] == ([True] if fault else [])
    readable = fault is None or "digest" in fault
    assert [line.timestamp for line in lines] == ["20260102030405"] * readable


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_records_after_damage_are_still_indexed(tmp_path, pack):
    first, second, third = (pack(record(target)) for target in ("/1", "/2", "/3"))
    lines, faults = read(tmp_path / "a.warc", first + second[:-40] + third + third[:-30])
    resumed = len(first + second) - 40
    assert [line.start for line in lines] == [0, resumed]
    assert [fault.offset for fault in faults] == [len(first), resumed + len(third)]


def test_endless_false_starts_are_given_up(tmp_path):
    _, faults = read(tmp_path / "a.warc", b"WARC/1.0\r\nContent-Length: 99999999\r\n\r\n" * 100_000)
    assert [fault.cause[:23] for fault in faults[1:]] == ["the file is too damaged"]


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.booleans(), st.integers(0, 500), st.integers(0, 30), st.binary(max_size=8))
def test_any_damage_spares_the_records_before_it(tmp_path_factory, compressed, at, removed, added):
    sound, rest = (
        gzip.compress(record(each), mtime=0) if compressed else record(each) for each in ("/1", "/2")
    )
    rest *= 3
    harmed = rest[: at + 5] + added + rest[at + 5 + removed :]
    lines, faults = read(tmp_path_factory.getbasetemp() / "harmed.warc", sound + harmed)
    assert lines[0].key == "test,flock)/1"
    assert all(fault.offset >= len(sound) for fault in faults)


@pytest.mark.parametrize(
    ("method", "content_type", "body", "query"),
    [
        ("HEAD", "", b"", "__wb_method=head"),
        ("POST", "application/x-www-form-urlencoded", b"q=a+ewe", "__wb_method=post&q=a%20ewe"),
        (
            "PUT",
            "application/json",
            b'{"a":[1.0,true],"b":{"a":null}}',
            "__wb_method=put&a=1&a.2_=true&a.3_=null",
        ),
        ("POST", "text/plain", b"ewe", "__wb_method=post&__wb_post_data=zxdl"),
        ("POST", "application/json", b"[" * 100_000, "__wb_method=post"),
        (
            "POST",
            "multipart/form-data; boundary=b",
            b'--b\r\nContent-Disposition: form-data; name="q"\r\n\r\newe\r\n--b--\r\n',
            "__wb_method=post&q=ewe",
        ),
    ],
    ids=["head", "form", "json", "bytes", "deep json", "multipart"],
)
def test_keys_of_other_methods(method, content_type, body, query):
    request = read_request([f"{method} / HTTP/1.1\r\nContent-Type: {content_type}\r\n\r\n".encode(), body])
    assert request_key("http://flock.test/", request.method, request.query) == f"test,flock)/?{query}"


def test_adding_again_replaces_a_files_lines(settings, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_BATCH", 2)
    with open_services(settings) as services:
        for targets in (["/1", "/2", "/3", "/4", "/5"], ["/a-longer-one", "/b", "/c"]):
            path = write(tmp_path / "other" / "a.warc.gz", *targets)
            assert add_file(services, path) == add_file(services, path) == FileResult(path, len(targets))
            assert indexed(services) == [f"test,flock){target}" for target in targets]
        assert place_of(services, "a.warc.gz") == path


def test_one_name_means_one_file(services, tmp_path):
    first = write(tmp_path / "one" / "a.warc.gz", "/1")
    add_file(services, first)
    assert str(first) in add_file(services, write(tmp_path / "other" / "a.warc.gz", "/2")).problem
    copy = write(tmp_path / "copy" / "a.warc.gz", "/1")
    assert (add_file(services, copy).problem, place_of(services, "a.warc.gz")) == (None, first)
    first.unlink()
    assert add_file(services, write(tmp_path / "other" / "a.warc.gz", "/2", "/3")).problem
    assert (add_file(services, copy).problem, place_of(services, "a.warc.gz")) == (None, copy)
    assert indexed(services) == ["test,flock)/1"]


def test_rebuilding_drops_what_the_files_do_not_bear_out(services, tmp_path):
    gone = write(tmp_path / "other" / "gone.warc.gz", "/gone")
    for path in (gone, write(tmp_path / "other" / "kept.warc.gz", "/kept")):
        add_file(services, path)
    gone.unlink()
    with services.db.write() as tx:
        tx.run("UPDATE cdx SET key = 'wrong'")
    with Filling(services) as launch:
        launch.add("/live", response("ewe"))
        with launch.path.with_suffix(".gz.open").open("ab") as being_written:
            being_written.write(gzip.compress(record("/uncommitted")) + b"\x1f\x8b")
        outcomes = list(rebuild(services))
    assert [(each.lines, each.faults, bool(each.problem)) for each in outcomes] == [
        (0, [], True),
        (1, [], False),
        (1, [], False),
    ]
    assert indexed(services) == ["test,flock)/kept", "test,flock)/live"]


def test_the_command_rebuilds_a_lost_database(embedded_settings, tmp_path):
    with open_services(embedded_settings) as services, Filling(services) as launch:
        launch.add("/", response("ewe"))
    salvaged = type(embedded_settings)(tmp_path / "salvaged")
    shutil.copytree(embedded_settings.dir / "jobs", salvaged.dir / "jobs")
    run = command(salvaged, "index", "--rebuild")
    assert (run.returncode, run.stdout) == (0, "Indexed 1 capture in 1 file.\n"), run.stderr
    assert "access rules" in run.stderr
    with open_services(salvaged) as services:
        assert not files.was_forgotten(services)
        assert indexed(services) == ["test,flock)/"]
        assert place_of(services, launch.path.name).is_relative_to(salvaged.dir)


def test_the_command_goes_on_after_a_bad_file(embedded_settings, tmp_path):
    write(tmp_path / "other" / "b.warc.gz", "/b")
    (tmp_path / "other" / "a.warc").write_text("<html>")
    run = command(embedded_settings, "index", tmp_path / "other")
    assert (run.returncode, run.stdout) == (1, "Indexed 1 capture in 2 files.\n")
    assert "a.warc at offset 0: no WARC record starts here" in run.stderr
    assert command(embedded_settings, "index", tmp_path / "nothing.warc").returncode == 2
