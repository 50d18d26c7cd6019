"""What a crawl leaves on disk."""

import gzip
import io
import json
import os
import re

from cdxj_indexer.main import write_cdx_index

from tests.support.web import links, response


def test_warcs_rotate_and_agree_with_the_index_and_the_log(hirsel, web):
    site = web.site()
    for n in range(6):
        site.file(f"/File-{n}?b=2&a=1", os.urandom(30_000), "application/octet-stream")
    site.file("/large", os.urandom(9 * 2**20), "video/mp4")
    site.file("/zipped", gzip.compress(b"<p>Shorn"), "text/html; charset=utf-8", ["Content-Encoding: gzip"])
    site.redirect("/old", "/zipped")
    site.file("/robots.txt", "User-agent: *\nDisallow: /no", "text/plain")
    site.page("/", links(*site.routes, "/no", "/absent"))
    hirsel.env |= {"HIRSEL_WARC_SIZE": "50 kB", "HIRSEL_CONTACT": "https://library.test/crawler"}
    for _ in range(2):
        archive = hirsel.crawl([site.url()])

    files = sorted({record.path for record in archive.records})
    firsts = [record for record in archive.records if record.offset == 0]
    assert len(firsts) == len(files) >= 5
    assert all(b"operator: https://library.test/crawler" in record.block for record in firsts)
    assert re.fullmatch(
        r"Hirsel/[\d.]+ \(\+https://library.test/crawler\)", site.hits[0].headers["user-agent"]
    )
    assert [record.type for record in archive.of(site.url("/large"))] == ["response", "revisit"]

    theirs = io.StringIO()
    write_cdx_index(theirs, list(map(str, files)), {})
    expected = []
    for line in theirs.getvalue().splitlines():
        key, timestamp, fields = line.split(" ", 2)
        found = json.loads(fields)
        place = found["filename"], int(found["offset"]), int(found["length"])
        expected.append((key, timestamp, found["mime"], int(found["status"]), found["digest"], *place))
    ours = hirsel.query("SELECT key, timestamp, mime, status, digest, filename, start, length FROM cdx")
    assert sorted(map(tuple, ours)) == sorted(expected)

    log = min(hirsel.settings.dir.rglob("crawl.log")).read_text().splitlines()
    lines = {columns[3]: columns for columns in (line.split(None, 12) for line in log)}
    record, line = archive.of(site.url("/zipped"))[0], lines[site.url("/zipped")]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", line[0])
    assert line[1:7] == ["200", str(len(record.payload)), record.url, "L", site.url(), "text/html"]
    assert re.fullmatch(r"\d{17}\+\d+", line[8])
    assert line[9:12] == [record.fields["warc-payload-digest"], site.url(), "-"]
    assert json.loads(line[12])["warcFileOffset"] == record.offset
    assert lines[site.url("/no")][1:3] == ["-9998", "-"]


def test_a_revisit_never_points_at_a_warc_that_someone_removed(laptop, web):
    site = web.site()
    site.routes["/"] = response(site.html("/"))
    for record in laptop.crawl([site.url()]).records:
        record.path.unlink(missing_ok=True)
    assert [record.type for record in laptop.crawl([site.url()]).of(site.url())] == ["response"]
