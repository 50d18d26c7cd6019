"""Collections, from a seed list to publishing, exports and packages."""

import json
import tarfile
from types import SimpleNamespace

import pytest
from lxml import etree

from hirsel import Client, ServerError
from hirsel.shared.curation.collections.membership import capture_is_published
from hirsel.shared.preservation.mets import describe
from hirsel.shared.rules.dublin_core import ELEMENTS, DescribedContent, DescribedPart
from hirsel.shared.runtime.settings import PreservationSettings
from tests.hirsel.server.api.conftest import api_on, everything, names, ok  # noqa: F401
from tests.shared.curation.exports.archives import Wacz
from tests.shared.preservation.support import NS, mets_of, mets_schema
from tests.support.in_process import hirsel, laptop  # noqa: F401
from tests.support.running import QUICK

DC = NS | {"dc": "http://purl.org/dc/elements/1.1/"}


def test_from_a_seed_list_to_a_package(hirsel, web, tmp_path):  # noqa: F811
    site = web.site()
    for path in ("/river/", "/staff/", "/canal/"):
        site.page(path, "<link rel=stylesheet href=/site.css>")
    site.file("/site.css", "p {color: red}", "text/css")
    rows = [
        "URL,Title,Subject,Subject,Collection,Notes,Public,max_items",
        f"{site.url('/staff/')},Staff,,,Inside,,yes",
        f"{site.url('/river/')},Rivers <&> Éire,Water,Fish; Boats,Waterways,Ring Jo,yes,50",
    ]
    (tmp_path / "list.csv").write_text("\n".join(rows))
    job = hirsel.job([], seeds_file="list.csv", metadata={"creator": "County library"})

    def published():
        sql = f"SELECT url FROM captures c WHERE status = 200 AND {capture_is_published()} ORDER BY url"
        return [row.url.removeprefix(site.url("")) for row in hirsel.query(sql)]

    def shown(name="waterways"):
        return json.loads(hirsel.run("collection", "show", name, "--json").stdout)

    assert "2 private collections" in hirsel.run("crawl", job).stderr
    assert published() == []
    assert "Did you mean 'waterways'" in hirsel.run("collection", "publish", "waterway", status=2).stderr
    hirsel.run(
        "collection", "describe", "Waterways", "description=Rivers\nand canals", "subject=A", "subject=B"
    )
    hirsel.run("collection", "describe-seed", site.url("/river/"), "language=ga", "subject=Water")
    hirsel.run("collection", "publish", "Waterways")
    assert published() == ["/river/", "/site.css"]

    # A later crawl of a published seed is published. A seed that the list adds is not.
    (tmp_path / "list.csv").write_text("\n".join([*rows, f"{site.url('/canal/')},Canals,,,waterways,,yes"]))
    assert "Waterways is published, but" in hirsel.run("crawl", job).stderr
    assert published() == ["/river/", "/river/", "/site.css", "/site.css"]
    canal, river = shown()["sites"]
    assert (canal["is_waiting"], river["is_waiting"], shown()["waiting"]) == (True, False, 1)
    described = {
        "title": ["Rivers <&> Éire"],
        "creator": ["County library"],
        "subject": ["Water"],
        "language": ["ga"],
    }
    assert river["description"] == described

    hirsel.run("export", "--collection", "waterways", "-o", tmp_path / "out.wacz")
    wacz = Wacz(tmp_path / "out.wacz")
    assert {page["url"] for page in wacz.pages} == {site.url("/river/"), site.url("/canal/")}
    about = [wacz.package[key] for key in ("title", "description", "keywords")]
    assert about == ["Waterways", "Rivers\nand canals", ["A", "B"]]
    assert wacz.package["dublinCore"]["sites"][1:] == [{"url": site.url("/river/"), **described}]

    hirsel.run("preserve", "job", "--store", tmp_path / "store")
    sip = max((tmp_path / "store").glob("sips/job/*"), key=lambda each: len(mets_of(each)))
    mets = mets_of(sip)
    titles = ["job", "Inside", "Waterways", "Canals", "Rivers <&> Éire", "Staff"]
    assert mets.xpath("m:dmdSec//dc:title/text()", namespaces=DC) == titles
    with tarfile.open(sip) as bag:
        info = (
            bag.extractfile(f"{sip.name.removesuffix('.tar.gz')}/bag-info.txt").read().decode().splitlines()
        )
    assert {"DC-Creator: County library", "Collection-2-Description: Rivers and canals"} < set(info)
    assert {"Collection-2-Subject: A", "Collection-2-Subject: B"} < set(info)

    # A lost SIP is made again as it was, whatever has been described since.
    hirsel.run("collection", "describe", "waterways", "title=Canals and rivers")
    whole = sip.read_bytes()
    sip.unlink()
    hirsel.run("preserve", "job")
    assert sip.read_bytes() == whole

    hirsel.run("collection", "publish", "Canals and rivers")
    assert "/canal/" in published()
    hirsel.run("collection", "remove", "waterways", site.url("/river/"))
    assert published() == ["/canal/", "/site.css"]
    hirsel.run("collection", "add", "waterways", "job")
    assert published() == ["/canal/", "/site.css"]
    hirsel.run("collection", "unpublish", "waterways")
    assert published() == []
    hirsel.run("job", "delete", "job")
    tables = ("collection_members", "seed_descriptions", "shared_urls")
    assert [hirsel.query(f"SELECT 1 FROM {table}") for table in tables] == [[], [], []]


def test_a_described_mets_is_valid(data):
    everything_said = {element: ["One <&>", "Two"] for element in ELEMENTS}
    parts = [DescribedPart(name, everything_said) for name in ("http://a.test/", "http://b.test/")]
    package = SimpleNamespace(name="job-cp1", created_at=0, started_at=0, is_heritrix=False)
    content = DescribedContent(everything_said, parts, parts, is_cut=True)
    mets = etree.fromstring(describe(package, [], str, PreservationSettings(), content))
    mets_schema(data).assertValid(mets)
    named = " ".join(mets.xpath("//m:div/@DMDID", namespaces=NS)).split()
    assert named == mets.xpath("m:dmdSec/@ID", namespaces=NS)
    assert len(named) == 5


def test_through_the_api_and_the_client(embedded_settings):
    with api_on(embedded_settings) as api:
        client = Client(str(api.base_url), api.headers["Authorization"].split()[1])
        collections, place = client.collections, "/api/curated-collections/news"
        assert collections.create("News", subject=["Towns", "Councils"])["id"] == "news"
        client.start(["http://a.test/", "http://b.test/"], id="a/b", collections=["NEWS"], **QUICK)
        client.start("http://jo:pw@c.test/", id="other", **QUICK)
        assert [(each["jobs"], each["sites"], each["published"]) for each in collections] == [
            (["a/b"], 2, False)
        ]

        # What an operator has looked at is what gets published.
        seen = {"If-Match": api.get(place).headers["ETag"]}
        upload = {"name": "list.csv", "text": "url,Title\nhttp://c.test/,Sea\nhttp://never.test/,No"}
        said = ok(api.post(f"{place}/members", json={"job": "other", "upload": upload}))["detail"]
        assert "Left out 1" in said
        assert api.post(f"{place}/publish", headers=seen).status_code == 412
        collections.publish("News")
        collections.describe_seed("a/b", "http://a.test/", title="Town")
        assert [site["description"] for site in collections.sites("news")] == [
            {"title": ["Town"]},
            {},
            {"title": ["Sea"]},
        ]

        # A new seed of a published job waits. So do a published seed's wider crawl, and an import of it.
        ok(api.post("/api/jobs/a%2Fb/seeds", json={"seeds": ["http://d.test/"]}))
        client.cancel("other")
        client.start("http://jo:pw@c.test/", id="other", max_size="1 MB", **QUICK)
        assert [site["url"] for site in collections.sites("news", waiting=True)] == ["http://d.test/"]
        client.cancel("other")
        client.start("http://jo:pw@c.test/", id="other", scope="subdomains", **QUICK)
        assert collections.get("news")["waiting"] == 2
        collections.publish("news")
        assert collections.get("news")["waiting"] == 0
        ok(api.post("/api/jobs/a%2Fb/seeds", json={"seeds": ["http://e.test/"]}))
        client.cancel("other")
        client.start("http://jo:pw@c.test/", id="other", **QUICK)
        with api.services.db.write() as tx:
            tx.run("UPDATE launches SET imported_at = 1 WHERE job_id = 'other' AND number = 4")
        assert len(everything(api, f"{place}/sites", waiting=True, limit=1)) == 2

        for status, call in [
            (409, lambda: collections.create("news!")),
            (409, lambda: collections.delete("news")),
            (409, lambda: collections.remove("news", seed="http://a.test/")),
            (404, lambda: collections.add("nwes", "other")),
            (422, lambda: collections.describe("news", title=None)),
            (422, lambda: collections.describe("news", published="yes")),
        ]:
            with pytest.raises(ServerError) as refusal:
                call()
            assert refusal.value.status == status
        paths = ok(api.get("/openapi.json"))["paths"]
        assert paths["/api/curated-collections/{name}/publish"]["post"]["x-role"] == "operator"
        said = "News is published, with 3 sites. Readers will not see what was captured with a login: 1 site."
        assert said in [each["detail"] for each in everything(api, "/api/changes")]
        collections.unpublish("news")
        collections.delete("news")
        assert list(collections) == []
        client.close()
