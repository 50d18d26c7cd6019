"""The habits of Heritrix, Browsertrix and Hirsel. The first two are imitated record by record."""

import json

import pytest

from tests.hirsel.replay.test_superseded import replayed
from tests.shared.curation.imports.files import (
    SITE,
    blog,
    by_record,
    imported,
    new_id,
    page,
    record,
    request,
    sha1,
    state_of,
    wacz,
)
from tests.support.running import Hirsel
from tests.support.web import links, response

LATER = "2015-03-01T10:00:00Z"
PROFILE = "http://netpreserve.org/warc/1.0/revisit/"


def test_heritrixs_revisits_find_their_originals_across_files_and_urls(hirsel, pywb):
    body, front = b"<title>Ewes</title>", new_id()
    whole = response(body, headers=['ETag: "one"'])
    originals = [
        record("response", "dns:fold.test", b"fold.test. IN A 192.0.2.1", "text/dns"),
        record("response", f"{SITE}/robots.txt", response("", "text/plain")),
        record("response", f"{SITE}/", whole, Record_ID=front, Payload_Digest=sha1(body)),
        record("metadata", f"{SITE}/", b"seed: \r\n", "application/warc-fields", Concurrent_To=front),
        record("response", f"{SITE}/same", whole, Payload_Digest=sha1(body)),
    ]
    same = {"date": LATER, "Profile": PROFILE + "identical-payload-digest", "Payload_Digest": sha1(body)}
    unchanged = {"date": LATER, "Profile": PROFILE + "server-not-modified", "Payload_Digest": sha1(b"")}
    revisits = [
        record("revisit", f"{SITE}/", b"", None, Etag='"one"', **unchanged),
        record("revisit", f"{SITE}/same", b"", None, **same),
        record("revisit", f"{SITE}/twin", whole.removesuffix(body), Refers_To_Target_URI=f"{SITE}/", **same),
        record(
            "revisit", f"{SITE}/same", b"", None, Etag='"two"', **unchanged | {"date": "2016-01-01T00:00:00Z"}
        ),
    ]
    assert imported(hirsel, by_record(revisits), by_record(originals))["revisits_waiting"] == 1
    [seed] = hirsel.report()["seeds"]
    assert (seed["url"], seed["outcome"], seed["captured"]) == (f"{SITE}/", "partial", 3)
    hirsel.run("export", "job", "-o", hirsel.folder / "job.wacz")
    assert imported(hirsel, hirsel.folder / "job.wacz")["launch"] is None
    if not hirsel.settings.database_url:
        pages = replayed(pywb, hirsel, [SITE + path for path in ("/", "/same", "/twin")], "20150301100000")
        assert list(pages.values()) == [(200, body.decode())] * 3


def test_browsertrixs_seeds_posts_and_rendered_text(laptop):
    answer = new_id()
    crawl = [
        page("/news", links("/about") + "<script src=https://cdn.test/app.js></script>"),
        record("response", "https://cdn.test/app.js", response("", "text/javascript")),
        record("response", "https://ads.test/frame", response("<p>Buy"), Record_ID=(frame := new_id())),
        request("/", f"Referer: {SITE}/news", Concurrent_To=frame).replace(
            SITE.encode() + b"/\r", b"https://ads.test/frame\r"
        ),
        record("response", f"{SITE}/api", response("[]", "application/json"), Record_ID=answer),
        request(
            "/api", "Content-Type: application/json", method="POST", body='{"page":2}', Concurrent_To=answer
        ),
        page("/about"),
        page("/shop"),
    ]
    made = [
        record("resource", f"urn:text:{SITE}/news", b"The hoggs were gathered by a script.", "text/plain"),
        record("resource", f"urn:thumbnail:{SITE}/news", b"\xff\xd8", "image/jpeg"),
    ]
    seeds = [
        {"format": "json-pages-1.0"},
        *({"url": SITE + each, "seed": True} for each in ("/news", "/shop")),
    ]
    members = {
        "archive/text.warc.gz": by_record(made),
        "archive/rec.warc.gz": by_record(crawl),
        "pages/pages.jsonl": "\n".join(map(json.dumps, seeds)).encode() + b"\n{broken",
        "pages/extraPages.jsonl": json.dumps({"url": f"{SITE}/about"}).encode(),
    }
    imported(laptop, wacz(members))
    report = laptop.report()
    assert [(seed["url"], seed["outcome"], seed["captured"]) for seed in report["seeds"]] == [
        (f"{SITE}/news", "complete", 4),
        (f"{SITE}/shop", "complete", 1),
    ]
    assert report["rendering"]["pages"] == {"rendered": 1}
    assert "1 rendered as the imported files show" in laptop.run("report", "job").stdout
    assert ("test,fold)/api?__wb_method=post&page=2",) in laptop.query("SELECT key FROM cdx")
    assert [
        hit["url"] for hit in json.loads(Hirsel.run(laptop, "search", "hoggs", "--json").stdout)["hits"]
    ] == [f"{SITE}/news"]


def test_hirsels_own_export_is_nothing_new_to_its_job_and_whole_in_another(laptop, web, tmp_path):
    site = blog(web)
    site.redirect("/start", "/")
    unchanged = b"HTTP/1.1 304 Not Modified\r\n\r\n"
    style = response("p {}", "text/css", headers=['ETag: "one"'])
    site.routes["/fold.css"] = lambda hit: unchanged if "if-none-match" in hit.headers else style
    laptop.crawl([site.url("/start")], "other")  # so that the export holds another job's originals
    laptop.crawl([site.url("/start")])
    laptop.run("export", "job", "-o", tmp_path / "job.wacz")
    before, [crawled] = state_of(laptop), laptop.report()["seeds"]
    assert (
        imported(laptop, tmp_path / "job.wacz", *laptop.settings.dir.glob("jobs/job/*/*.gz"))["launch"]
        is None
    )
    assert state_of(laptop) == before

    assert imported(laptop, tmp_path / "job.wacz", job="copy")["revisits_waiting"] == 0
    [seed] = laptop.report("copy")["seeds"]
    assert [seed[key] for key in ("url", "outcome", "captured", "moved_to")] == [
        crawled[key] for key in ("url", "outcome", "captured", "moved_to")
    ]


FORM = "Content-Type: application/x-www-form-urlencoded"
GIVEN = record("response", f"{SITE}/in", response("", headers=["Set-Cookie: PHPSESSID=1"]))


@pytest.mark.parametrize(
    ("records", "options", "sites"),
    [
        pytest.param(
            [request("/", "Authorization: Basic eDp5")], [], ["fold.test"], id="a password in a header"
        ),
        pytest.param(
            [request("/", FORM, method="POST", body="u=x&password=y")], [], ["fold.test"], id="in a form"
        ),
        pytest.param(
            [request("/", "X-Api-Key: 1")], [], ["fold.test"], id="a key that the crawler was given"
        ),
        pytest.param([request("/", "X-Auth-User: jo")], [], ["fold.test"], id="a user that it named"),
        pytest.param([request("/", "X-Api-Key: 1", f"Referer: {SITE}/a")], [], [], id="a script's key"),
        pytest.param(
            [request("/", "Upgrade-Insecure-Requests: 1", "Sec-Fetch-User: ?1", "Proxy-Authorization: x")],
            [],
            [],
            id="a browser behind a proxy",
        ),
        pytest.param([request("/", "Cookie: PHPSESSID=1")], [], ["fold.test"], id="a session from elsewhere"),
        pytest.param([GIVEN, request("/", "Cookie: PHPSESSID=1")], [], [], id="a session for any visitor"),
        pytest.param([request("/", "Cookie: _ga=GA1.2.1234567890.1234567890")], [], [], id="statistics"),
        pytest.param(
            [request("/").replace(b"WARC-Date", b"Hirsel-Masked: Cookie\r\nWARC-Date")],
            [],
            ["fold.test"],
            id="masked",
        ),
        pytest.param([], ["--with-login"], ["*"], id="the user says so"),
    ],
)
def test_a_login_is_noticed_and_survives_an_export(laptop, tmp_path, records, options, sites):
    imported(laptop, by_record([*records, page("/")]), options=options)
    laptop.run("export", "job", "-o", tmp_path / "job.wacz")
    imported(laptop, tmp_path / "job.wacz", job="copy")
    assert [laptop.report(job)["imported"]["login_sites"] for job in ("job", "copy")] == [sites, sites]
