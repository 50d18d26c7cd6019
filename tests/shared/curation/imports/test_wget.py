"""What the real wget wrote becomes a launch like any other."""

import hashlib
import json
import zipfile

from tests.hirsel.replay.test_superseded import replayed
from tests.shared.curation.exports.archives import Wacz
from tests.shared.curation.imports.files import blog, imported, state_of, wget
from tests.support.running import Hirsel

WHOLE_SITE = ("--recursive", "--page-requisites")


def test_it_is_reported_searched_exported_preserved_pruned_and_deleted(hirsel, web, tmp_path):
    site = blog(web)
    warc = wget(tmp_path, "first", *WHOLE_SITE, site.url())
    given, asked = warc.read_bytes(), len(site.hits)

    said = hirsel.run("import", warc, "--job", "job").stdout
    assert "Launch 1 of job: imported, with captures from" in said
    report = hirsel.report()
    assert [(seed["url"], seed["outcome"], seed["captured"]) for seed in report["seeds"]] == [
        (site.url(), "complete", 5)
    ]
    [file] = report["imported"]["files"]
    assert (file["sha256"], file["software"][0][:5]) == (hashlib.sha256(given).hexdigest(), "Wget/")
    [kept] = hirsel.settings.dir.rglob("*.warc.gz")
    assert kept.read_bytes() == given and file["warcs"][0]["is_exact_copy"]
    assert f"It was found on {site.url()}" in hirsel.run("why", "job", site.url("/ewe.png")).stdout

    [hit] = json.loads(Hirsel.run(hirsel, "search", "gimmers", "--json").stdout)["hits"]
    assert (hit["url"], hit["title"]) == (site.url("/lambing"), "/lambing")

    hirsel.run("export", "job", "-o", tmp_path / "job.wacz")
    export = Wacz(tmp_path / "job.wacz")
    assert [page["url"] for page in export.pages] == [
        site.url(path) for path in ("/", "/lambing", "/shearing")
    ]
    assert b"GET /lambing HTTP/1.1" in export.content

    before = state_of(hirsel)
    assert imported(hirsel, warc, tmp_path / "job.wacz")["launch"] is None
    assert state_of(hirsel) == before

    store = tmp_path / "store"
    Hirsel.run(hirsel, "preserve", "job", "--store", store)
    hirsel.run("audit", "--store", store)
    assert [path.read_bytes() for path in store.rglob("*.warc.gz")] == [given]
    with zipfile.ZipFile(next(store.rglob("*.zip"))) as logs:
        assert json.loads(logs.read("launch.json"))["imported_from"][0]["sha256"] == file["sha256"]

    hirsel.run("job", "prune", "job")
    assert hirsel.outcomes() == ["complete"]
    hirsel.run("job", "delete", "job", "--warcs")
    assert state_of(hirsel) == ((0,) * 9, [])
    assert warc.read_bytes() == given and len(site.hits) == asked


def test_revisits_wait_for_their_originals_and_then_replay(hirsel, pywb, web, tmp_path):
    site = blog(web)
    first = wget(tmp_path, "first", *WHOLE_SITE, site.url())
    site.page("/shearing", "<p>Put off for rain.")
    second = wget(tmp_path, "second", *WHOLE_SITE, "--warc-dedup=first.cdx", site.url())

    waiting = imported(hirsel, second)["revisits_waiting"]
    [seed] = hirsel.report()["seeds"]
    assert waiting >= 4 and seed["outcome"] == "failed"
    assert f"it has {waiting} revisits with no original" in seed["reason"]
    assert imported(hirsel, second)["launch"] is None

    assert imported(hirsel, first, job="earlier")["revisits_resolved"] == waiting
    assert hirsel.outcomes() == ["complete"]
    hirsel.run("export", "job", "-o", tmp_path / "job.wacz")
    revisits = [
        each.rec_headers for each in Wacz(tmp_path / "job.wacz").records if each.rec_type == "revisit"
    ]
    assert len(revisits) == waiting and all(each["WARC-Refers-To-Target-URI"] for each in revisits)

    hirsel.run("job", "delete", "earlier", "--warcs")  # so that only the revisit can answer
    pages = replayed(pywb, hirsel, [site.url("/lambing"), site.url("/shearing")], "2099")
    assert pages[site.url("/lambing")] == (
        200,
        site.html("/lambing", "<p>The gimmers were counted at the stell."),
    )
    assert "Put off for rain" in pages[site.url("/shearing")][1]


def test_a_page_without_its_parts_is_partial_and_a_post_keeps_its_key(laptop, web, tmp_path):
    site = blog(web)
    imported(
        laptop,
        wget(tmp_path, "bare", site.url()),
        wget(tmp_path, "post", "--post-data=q=ewe", site.url("/lambing")),
    )
    [seed] = laptop.report()["seeds"]
    assert (seed["outcome"], seed["causes"]) == ("partial", ["embeds_lost"])
    assert "1 of 1 style sheet" in seed["reason"] and "hirsel job retry" not in seed["reason"]
    assert "was imported, so nothing can be fetched" in laptop.run("job", "retry", "job", status=2).stderr
    laptop.run("export", "job", "-o", tmp_path / "job.wacz")
    assert [each["requestBody"] for each in Wacz(tmp_path / "job.wacz").index if "method" in each] == [
        "q=ewe"
    ]
