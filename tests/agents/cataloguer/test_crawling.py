"""Watched seeds, through the command line."""

import csv
import gzip
import json

import pytest

from hirsel.agents.cataloguer import agent
from hirsel.shared.frontier import documents as catalogue
from hirsel.shared.jobs.w3act.client import W3act
from hirsel.shared.jobs.w3act.feed import jobs_from_feed
from hirsel.shared.runtime.messages import DOCUMENTS_TO_CATALOGUE
from hirsel.shared.runtime.services import open_services
from tests.agents.cataloguer.samples import DOCX, pdf, xml, zipped
from tests.hirsel.server.archive.support import withhold
from tests.support.agent import at_work, send
from tests.support.running import Hirsel
from tests.support.w3act import PASSWORD, USER, StandIn
from tests.support.waiting import eventually
from tests.support.web import links

PDF = "application/pdf"


@pytest.fixture
def site(web):
    site = web.site()
    site.page("/", links("/sheep", "/notes.docx", "/gone.pdf", "/error.pdf"))
    site.page("/sheep", '<meta name="citation_title" content="=Brébis">' + links("/get"))
    site.redirect("/get", "/files/sheep.pdf")
    sheep = gzip.compress(pdf("ISBN 978-0-306-40615-7", Author="A Roe"))
    site.file("/files/sheep.pdf", sheep, PDF, ["Content-Encoding: gzip"])
    site.file("/notes.docx", zipped({"docProps/core.xml": xml("<dc:title>Notes</dc:title>")}), DOCX)
    site.page("/error.pdf")
    return site


def listed(hirsel, *words):
    documents = json.loads(hirsel.run("catalogue", "list", "--json", *words).stdout)["documents"]
    return {document["filename"]: document for document in documents}


def use(hirsel, act):
    hirsel.env |= {f"HIRSEL_{name.upper()}": value for name, value in act.account.items()}


def test_a_crawl_leaves_a_catalogue_and_flags_the_seed_that_never_arrived(settings, tmp_path, web, site):
    hirsel, other, closed = Hirsel(settings, tmp_path), web.site(), web.site()
    other.file("/unwatched.pdf", pdf(), PDF)
    closed.file("/robots.txt", "User-agent: *\nDisallow: /", "text/plain")
    hirsel.crawl([{"url": site.url(), "watched": True}, other.url("/unwatched.pdf"), closed.url()])

    documents = listed(hirsel)
    assert {name: each["title"] for name, each in documents.items()} == {
        "sheep.pdf": "=Brébis",
        "notes.docx": "Notes",
    }
    expected = {"landing_url": site.url("/sheep"), "isbn": "9780306406157", "state": "catalogued"}
    assert documents["sheep.pdf"].items() >= expected.items()
    assert [seed["never_arrived"] for seed in hirsel.report()["seeds"]] == [False, False, True]

    hirsel.run("catalogue", "export", "job", "-o", "all.csv")
    rows = csv.DictReader((tmp_path / "all.csv").read_text("utf-8-sig").splitlines())
    assert {(row["title"], row["authors"]) for row in rows} == {("'=Brébis", "A Roe"), ("Notes", "")}


def test_a_target_of_the_feed_gets_each_document_once_even_from_revisits(laptop, web, site):
    act = StandIn(web)
    act.add(site.url("/sheep"), prefix="")
    target = act.add(site.url(), prefix=site.url("/files/").removeprefix("http://"))
    with W3act(act.url, USER, PASSWORD) as w3act:
        job = jobs_from_feed(w3act.feed()).jobs[1]
    use(laptop, act)
    laptop.crawl([site.url()], name="unwatched")
    for _ in range(2):
        laptop.crawl(
            [site.url()], watched=True, document_prefix=job.defaults.document_prefix, metadata=job.metadata
        )
    (posted,) = act.posted
    assert (posted["target_id"], posted["title"], posted["authors"]) == (target, "=Brébis", ["A Roe"])
    assert laptop.query("SELECT 1 FROM cdx WHERE timestamp = :when", when=posted["wayback_timestamp"])


def test_a_watched_seed_gets_a_document_that_another_seed_captured_first(laptop, web, site):
    slow = web.site()
    slow.latency = 0.7
    slow.page("/", links(site.url("/notes.docx")))
    laptop.crawl([site.url("/notes.docx"), {"url": slow.url(), "watched": True, "scope": "plus1"}])
    assert listed(laptop)["notes.docx"]["landing_url"] == slow.url()


def test_a_withheld_landing_page_lends_nothing(laptop, site):
    with open_services(laptop.settings) as services:
        withhold(services, site.url("/sheep"))
    laptop.crawl([site.url()], watched=True)
    sheep = listed(laptop)["sheep.pdf"]
    assert (sheep["title"], sheep["authors"]) == ("sheep.pdf", ["A Roe"])


def test_a_crawl_does_not_wait_for_w3act(laptop, web, site):
    act = StandIn(web)
    act.add(site.url(), prefix="")
    act.down = True
    use(laptop, act)
    assert "hirsel catalogue retry" in laptop.run("crawl", laptop.job([site.url()], watched=True)).stderr
    assert len(listed(laptop, "--state", "unposted")) == 2
    act.down = False
    assert laptop.run("catalogue", "retry").stdout == "2 posted\n"
    assert "Did you mean 'job'" in laptop.run("catalogue", "list", "jbo", status=2).stderr
    assert "A Roe" in laptop.run("catalogue", "list", "job").stdout


def test_heritrixs_documents_are_read_through_the_built_in_index(laptop, site):
    for _ in range(2):
        laptop.crawl([site.url()])
    url = site.url("/files/sheep.pdf")
    ((when,),) = laptop.query("SELECT max(timestamp) FROM cdx WHERE url = :url", url=url)
    message = {
        "url": url,
        "via": site.url("/sheep"),
        "status_code": 200,
        "start_time_plus_duration": f"{when}000+1",
    }
    with open_services(laptop.settings) as services, at_work(agent, services):
        send(services, DOCUMENTS_TO_CATALOGUE, message)
        (entry,) = eventually(lambda: list(catalogue.entries(services.db, state="catalogued")))
    assert (entry.facts.title, entry.facts.authors) == ("=Brébis", ("A Roe",))
