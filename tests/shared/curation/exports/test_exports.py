import gzip
import json
import random
import tracemalloc
from dataclasses import replace

import pytest

from hirsel.shared.archive import access_rules
from hirsel.shared.archive.cdx import cdxj
from hirsel.shared.base.errors import HirselError, InputError
from hirsel.shared.curation.exports import wacz
from hirsel.shared.curation.exports.export_files import FORMATS, export
from hirsel.shared.curation.exports.selection import select
from hirsel.shared.runtime.services import open_services
from tests.hirsel.server.archive.support import serving
from tests.shared.curation.exports.archives import SITE, Filling, Wacz, command, parse_cdxj, record_at
from tests.support.web import response

HOME = response("<title>The fold</title><img src=ewe.png>")
EWE = response(b"\x89PNG a ewe", "image/png")
FEBRUARY = "2026-02-10T12:00:00Z"


def exported(services, path, job="flock", **choice):
    with services.db.read() as tx:
        selection = select(tx, job, **choice)
    return export(services, selection, path)


def withhold(services, pattern, **dates):
    with services.db.write() as tx:
        access_rules.add_rule(tx, access_rules.read_rule(pattern, **dates))


def two_launches(services):
    """The second is mostly revisits."""
    with Filling(services, metadata={"curator": "Mòrag"}) as first:
        home, ewe = first.add("/", HOME, ""), first.add("/ewe.png", EWE, "E")
        first.add("/old", response("<title>Old</title>only in January"))
    with Filling(services, date=FEBRUARY, metadata={"curator": "Mòrag"}) as second:
        second.add("/", b"HTTP/1.1 304 Not Modified\r\n\r\n", "", revisit_of=home)
        second.add("/ewe.png", EWE, "E", revisit_of=ewe)
        second.add("/new", response("<title>New</title>"))
    return first, second


def test_each_format_stands_alone(settings, out):
    with open_services(settings) as services:
        launches = two_launches(services)
        counts = [exported(services, out / f"flock{suffix}") for suffix in FORMATS]
    assert [(each.captures, each.originals) for each in counts] == [(3, 2), (3, 2), (3, 0)]

    package = Wacz(out / "flock.wacz")
    assert len(package.index) == 5
    assert package.content.count(b"WARC-Type: request") == 5
    assert b"only in January" not in package.content
    assert [(page["url"], page["title"], page["ts"], page["seed"]) for page in package.pages] == [
        (f"{SITE}/", "The fold", FEBRUARY, True),
        (f"{SITE}/new", "New", FEBRUARY, False),
    ]
    assert package.pages[0]["metadata"] == {"curator": "Mòrag"}
    assert (package.package["title"], package.package["mainPageUrl"]) == ("Flock", f"{SITE}/")

    files = {each.path.name: each.path.read_bytes() for each in launches}
    index = parse_cdxj((out / "flock.cdxj").read_bytes())
    assert [record_at(files[entry["filename"]], entry)[0].rec_type for entry in index] == [
        *("response", "revisit") * 2,
        "response",
    ]

    home = json.loads((out / "flock.jsonl").read_text().splitlines()[0])
    assert (home["status_code"], home["body"]) == (200, "<title>The fold</title><img src=ewe.png>")


def test_pages_are_what_a_reader_would_open(services, out):
    with Filling(services) as launch:
        launch.add("/robots.txt", HOME, "P")
        launch.add("/untitled", response("<p>"))
        launch.add("/", response("", status=302, headers=["Location: /report.pdf"]), "")
        launch.add("/report.pdf", response("%PDF", "application/pdf"), "R")
        launch.add("/frame", HOME, "LE")
        launch.add("/gone", response("<title>Gone</title>", status=404))
        launch.add("/ewe.png", EWE)
    exported(services, out / "a.wacz")
    titles = [page["title"] for page in Wacz(out / "a.wacz").pages]
    assert titles == [f"{SITE}/report.pdf", f"{SITE}/untitled"]


@pytest.mark.parametrize(
    ("job", "choice", "expected"),
    [
        ("flock", {}, ["flock-03"]),
        ("flock", {"launch": "1"}, ["flock-01"]),
        ("flock", {"launch": "all"}, ["flock-01", "flock-02", "flock-03"]),
        ("flock", {"earliest": "2026-02"}, ["flock-02", "flock-03"]),
        ("flock", {"latest": "2026-02-10"}, ["flock-01", "flock-02"]),
        ("flock", {"latest": "20260210115959"}, ["flock-01"]),
        (None, {"earliest": "2026-02", "latest": "2026-02"}, ["flock-02", "herd-02"]),
        (None, {"tags": ["hill"], "launch": "latest"}, ["flock-03", "herd-02"]),
        (None, {"tags": ["hill", "cattle"]}, ["herd-02"]),
        (None, {"earliest": "2027"}, []),
    ],
)
def test_selection(services, out, job, choice, expected):
    for name, month in [("flock", "01"), ("flock", "02"), ("herd", "02"), ("flock", "03")]:
        tags = ("hill", "cattle") if name == "herd" else ("hill",)
        with Filling(services, name, f"2026-{month}-10T12:00:00Z", tags) as launch:
            launch.add(f"/{name}-{month}", HOME)
    exported(services, out / "a.cdxj", job, **choice)
    assert [entry["url"] for entry in parse_cdxj((out / "a.cdxj").read_bytes())] == [
        f"{SITE}/{each}" for each in expected
    ]


def test_mistakes_are_named_and_leave_nothing(services, out):
    two_launches(services)
    for name, job, choice, message in [
        ("a.wacz", "flok", {}, "Did you mean 'flock'"),
        ("a.wacz", None, {}, "Say what to export"),
        ("a.wacz", None, {"tags": ["hill"]}, "No job has the tag 'hill'"),
        ("a.wacz", "flock", {"launch": "3"}, "a number up to 2"),
        ("a.wacz", None, {"launch": "1", "earliest": "2026"}, "Name the job"),
        ("a.wacz", "flock", {"earliest": "2026-02-30"}, "not a date"),
        ("a.wacz", "flock", {"earliest": "2027", "latest": "2026"}, "backwards"),
        ("a.wacz", "flock", {"earliest": "2027"}, "No capture matches"),
        ("a.zip", "flock", {}, ".wacz, .cdxj, .jsonl"),
        ("nowhere/a.wacz", "flock", {}, "Cannot write"),
    ]:
        with pytest.raises(InputError, match=message):
            exported(services, out / name, job, **choice)
    assert not list(out.iterdir())


@pytest.mark.parametrize(
    "dates", [{}, {"earliest": "2026-02"}, {"latest": "2026-01"}], ids=["both", "revisit", "original"]
)
def test_withheld_captures_do_not_leave(services, out, dates):
    launches = two_launches(services)
    before = [each.path.read_bytes() for each in launches]
    withhold(services, f"{SITE}/ewe.png", **dates)
    for suffix in FORMATS:
        assert exported(services, out / f"a{suffix}").withheld == 1
    assert f"{SITE}/ewe.png".encode() not in Wacz(out / "a.wacz").content
    assert "ewe.png" not in (out / "a.cdxj").read_text()
    assert "image/png" not in (out / "a.jsonl").read_text()
    assert [each.path.read_bytes() for each in launches] == before


def overwrite(path, offset, data):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("harm", ["missing", "elsewhere", "cut", "damaged"])
def test_an_unreadable_warc_fails_the_export_and_keeps_the_last_one(services, out, suffix, harm):
    first, _ = two_launches(services)
    if harm == "cut":
        first.path.write_bytes(first.path.read_bytes()[:400])
    elif harm == "damaged":
        overwrite(first.path, 300, bytes(1000))
    else:
        first.path.unlink()
    if harm == "elsewhere":
        services = replace(services, settings=replace(services.settings, node="another"))
    target = out / f"a{suffix}"
    target.write_text("yesterday's")
    with pytest.raises(HirselError, match=first.path.name) as failure:
        exported(services, target)
    assert not isinstance(failure.value, InputError)
    assert [(path, path.read_text()) for path in out.iterdir()] == [(target, "yesterday's")]


def test_records_are_read_from_the_node_that_has_them(services, out):
    far = replace(
        services, settings=replace(services.settings, node="far", dir=services.settings.dir / "far")
    )
    far.settings.dir.mkdir()
    two_launches(far)
    with services.db.write() as tx:
        tx.run("UPDATE warcs SET root = :root", root=str(out / "not-mounted-here"))
    with serving(far):
        assert [exported(services, out / f"a{suffix}").captures for suffix in FORMATS] == [3, 3, 3]
    assert len(Wacz(out / "a.wacz").index) == 5


def test_a_post_is_filed_under_its_body(services, out):
    post = b'POST /api HTTP/1.1\r\nContent-Type: application/json\r\nContent-Length: 11\r\n\r\n{"q":"ewe"}'
    with Filling(services) as launch:
        launch.add("/api", HOME, request=post)
    exported(services, out / "a.wacz")
    package = Wacz(out / "a.wacz")
    assert [(each["key"], each["method"], each["requestBody"]) for each in package.index] == [
        ("test,flock)/api?__wb_method=post&q=ewe", "POST", "q=ewe")
    ]
    assert not package.pages


def test_a_long_index_is_written_in_blocks(services, out, monkeypatch):
    monkeypatch.setattr(wacz, "MOST_LINES_PLAIN", 4)
    monkeypatch.setattr(wacz, "LINES_IN_A_BLOCK", 2)
    two_launches(services)
    exported(services, out / "a.wacz")
    package = Wacz(out / "a.wacz")
    _, summary = package.files["indexes/index.idx"].split(b"\n", 1)
    lines = []
    for block in parse_cdxj(summary):
        data = package.files["indexes/index.cdx.gz"][block["offset"] :][: block["length"]]
        inside = parse_cdxj(gzip.decompress(data))
        assert (inside[0]["key"], inside[0]["timestamp"]) == (block["key"], block["timestamp"])
        lines += inside
    assert lines == package.index


def test_sorting_on_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(cdxj, "RUN_BYTES", 50)
    monkeypatch.setattr(cdxj, "MAX_RUNS", 3)
    given = [b"%d\n" % number for number in random.Random(1).choices(range(5000), k=2000)]
    with cdxj.SortedLines(tmp_path) as lines:
        for line in given:
            lines.add(line)
        assert list(lines) == sorted(given)


def test_a_large_record_is_streamed(services, out):
    with Filling(services) as launch:
        launch.add("/film", response(random.Random(1).randbytes(24 * 2**20), "video/mp4"))
    tracemalloc.start()
    try:
        size = exported(services, out / "a.wacz").size
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert size > 24 * 2**20 > 8 * peak


def test_the_command_exports_a_launch_that_is_still_being_written(services, out):
    with Filling(services) as launch:
        launch.add("/", HOME, "")
        run = command(services.settings, "export", "flock", "-o", out / "a.WACZ")
    assert (run.returncode, run.stdout[:16]) == (0, "Wrote 1 capture "), run.stderr
    assert "has not ended" in run.stderr
    assert len(Wacz(out / "a.WACZ").pages) == 1
    assert command(services.settings, "export", "herd", "-o", out / "b.wacz").returncode == 2
