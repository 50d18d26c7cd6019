"""Other tools' WARCs, against the indexes that came with them."""

import json
import re

from hirsel.shared.archive.cdx.cdxj import cdxj
from hirsel.shared.archive.cdx.files import FileResult, read_file
from tests.shared.curation.exports.archives import command, parse_cdxj

CDX_COLUMNS = ("key", "timestamp", "url", "mime", "status", "digest", "", "", "length", "offset", "filename")
FAULTY = {
    "example-digest.warc": (0, "wrong payload digest"),
    "example-trunc.warc": (1197, "wrong length"),
    "example-bad-non-chunked.warc.gz": (0, "more than one record"),
    "example-bad.warc.gz.bad": (0, "more than one record"),
    "example-wrong-chunks.warc.gz": (516, "starts in the middle of a record"),
}


def expected_entries(index):
    for line in index.read_text().splitlines():
        key, timestamp, rest = line.split(" ", 2)
        if rest.startswith("{"):
            yield json.loads(rest) | {"key": key, "timestamp": timestamp}
        elif key:
            yield {name: value for name, value in zip(CDX_COLUMNS, line.split(), strict=True) if value != "-"}


def our_entries(warc):
    lines = sorted(cdxj(line) for line in read_file(warc, FileResult(warc)))
    return {entry["offset"]: entry for entry in parse_cdxj(b"".join(lines))}


def test_lines_agree_with_the_published_indexes(data):
    indexes = [*data.glob("warcs/pywb/cdx*/*"), data / "warcs/iipc/hello-world.warc.cdx"]
    assert len(indexes) > 10
    for index in indexes:
        folder = index.parent if index.parent.name == "iipc" else data / "warcs/pywb/warcs"
        expected = list(expected_entries(index))
        ours = {name: our_entries(folder / name) for name in {entry["filename"] for entry in expected}}
        assert sum(map(len, ours.values())) == len(expected), index
        for entry in expected:
            line = ours[entry["filename"]][entry["offset"]]
            if entry["url"].startswith("metadata:"):  # keyed as pywb keys it; that index is another tool's
                del entry["key"]
            assert {name: line.get(name) for name in entry} == entry, index


def test_only_the_faulty_files_are_named_and_the_rest_is_indexed(data, embedded_settings):
    samples = data / "warcs"
    run = command(embedded_settings, "index", "--print", samples, samples / "warcio/example-bad.warc.gz.bad")
    assert run.returncode == 1
    named = re.findall(r"([^/\s]+) at offset (\d+): (.*)", run.stderr)
    assert {name for name, _, _ in named} == set(FAULTY)
    for name, (offset, cause) in FAULTY.items():
        assert any(each[:2] == (name, str(offset)) and cause in each[2] for each in named), name
    assert sum(entry["filename"] == "iana.warc.gz" for entry in parse_cdxj(run.stdout.encode())) == 171
