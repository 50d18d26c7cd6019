"""h3cc, inject.py and the indexer, with a real Heritrix."""

import hashlib
import json
import ssl
from contextlib import contextmanager

import pytest
from lxml import etree
from warcio.archiveiterator import ArchiveIterator

from hirsel.agents import h3cc
from hirsel.shared.frontier.admit.w3act_targets import SeedRule
from hirsel.shared.interop.heritrix.remote import Remote
from hirsel.shared.runtime.queues import open_broker
from tests.peers.heritrix import PASSWORD, USER, running
from tests.shared.preservation.support import check_store, sha512, statuses, zipped
from tests.support.running import Hirsel
from tests.support.w3act import StandIn
from tests.support.waiting import eventually
from tests.support.web import links

pytestmark = [pytest.mark.peers, pytest.mark.filterwarnings("ignore:Unverified HTTPS")]


@pytest.fixture(scope="module")
def heritrix(tmp_path_factory):
    with running(tmp_path_factory.mktemp("heritrix")) as engine:
        yield engine


@pytest.fixture
def ask(heritrix, capsys):
    def run(job, *words, status=0):
        code = h3cc.main([*heritrix.flags, "-j", job, *map(str, words)])
        printed = capsys.readouterr()
        assert code == status, printed.err
        return printed.err if status else printed.out

    return run


def reach(ask, job, state):
    eventually(lambda: ask(job, "job-status").strip() == state, 60)


@contextmanager
def launched(ask, job):
    """Paused, as Heritrix leaves a job that it has launched."""
    ask(job, "job-build")
    ask(job, "job-launch")
    reach(ask, job, "PAUSED")
    yield
    ask(job, "job-terminate")
    reach(ask, job, "FINISHED")
    ask(job, "job-teardown")


def test_every_command(heritrix, ask, web):
    site, other = web.site(), web.site()
    site.page("/", links(*site.pages("/a", "/b")))
    other.page("/")
    heritrix.add_job("frequent", [site.url(), site.url("/a"), other.url()])
    assert "frequent" in ask("frequent", "list-jobs").split()
    assert "frequent: Unbuilt" in ask("frequent", "status")
    assert site.url("/a") in ask("frequent", "job-cxml")
    assert "Launch it first" in ask("frequent", "pending-urls", status=2)
    assert "It can take" in ask("frequent", "job-pause", status=2)

    with launched(ask, "frequent"):
        listed = ask("frequent", "-q", site.url(), "pending-urls-from")
        assert [line.split()[-1] for line in listed.splitlines()[:-2]] == [site.url(), site.url("/a")]
        assert "Total 3 " in ask("frequent", "pending-urls")
        assert "Total 1 " in ask("frequent", "-l", 1, "pending-urls")
        status = json.loads(ask("frequent", "-q", site.url(), "url-status"))
        assert status["frontier-exact-match"] == [site.url()]
        assert status["frontier-startswith-topten"] == [site.url(), site.url("/a")]
        quoting = site.url("/'+System.exit(1)+'?${System.exit(1)}\\")
        assert "System.exit" in json.loads(ask("frequent", "-q", quoting, "url-status"))["url"]
        assert f"http://({site.host}:{site.port})/" in ask("frequent", "surt-scope").split()
        assert "SurtPrefixedDecideRule ACCEPT" in ask("frequent", "show-decide-rules")
        assert json.loads(ask("frequent", "show-metadata"))["jobName"] == "basic"

        ask("frequent", "job-unpause")
        reach(ask, "frequent", "EMPTY")
        page = etree.fromstring(ask("frequent", "info-xml").encode())
        assert int(page.xpath("string(//heapReport/usedBytes)")) > 0
        assert int(page.xpath("string(//warcNovelUrls)")) >= 4
        assert json.loads(ask("frequent", "-q", site.url("/b"), "url-status"))["fetched"][0]["status"] == 200
        assert "queuedUriCount: 0" in ask("frequent", "job-summary")
        assert json.loads(ask("frequent", "job-info"))["shortName"] == "frequent"
        ask("frequent", "job-pause")
        reach(ask, "frequent", "PAUSED")
        ask("frequent", "job-checkpoint")
        assert list(heritrix.folder.glob("jobs/frequent/checkpoints/cp00001-*"))


def test_its_checkpoints_are_preserved(heritrix, ask, web, laptop, tmp_path):
    site, job, store = web.site(), heritrix.folder / "jobs/kept", tmp_path / "store"
    site.page("/", links(*site.pages("/a", "/b")))
    heritrix.add_job("kept", [site.url()])
    with launched(ask, "kept"):
        ask("kept", "job-checkpoint")  # before it has written anything
        ask("kept", "job-unpause")
        reach(ask, "kept", "EMPTY")
        assert "came after these" in laptop.run("preserve", "--heritrix", job, "--store", store).stderr
        ask("kept", "job-checkpoint")
    used = (job / "crawler-beans.cxml").read_bytes()
    (job / "crawler-beans.cxml").write_text("<beans>edited for the next launch</beans>")
    written = {path.name: sha512(path) for path in job.glob("2*/warcs/*")}
    laptop.run("preserve", "--heritrix", job, "--store", store, "--delete-local")
    assert [(each["stage"], each["warcs"]) for each in statuses(laptop)] == [
        ("done", 0),
        ("done", len(written)),
    ]
    assert {path.name: sha512(path) for path in store.glob("warcs/kept/*")} == written
    assert not list(job.glob("2*/warcs/*"))
    check_store(store, laptop.settings.dir / "repository")
    laptop.run("audit", "--store", store)
    members = zipped(max(store.glob("logs/kept/*")))
    assert members["crawler-beans.cxml"] == used
    assert site.url("/b").encode() in members[f"crawl.log.{max(job.glob('checkpoints/*')).name}"]
    assert site.url("/b") in (laptop.settings.dir / "access/index.cdx").read_text()


def test_its_warcs_are_imported(heritrix, ask, web, laptop):
    site = web.site()
    site.page("/", links(*site.pages("/a", "/b")))
    heritrix.add_job("old", [site.url()])
    with launched(ask, "old"):
        ask("old", "job-unpause")
        reach(ask, "old", "EMPTY")
    laptop.run("import", *heritrix.folder.glob("jobs/old/2*/warcs"), "--job", "job")
    report = laptop.report()
    assert [(seed["url"], seed["outcome"], seed["captured"]) for seed in report["seeds"]] == [
        (site.url(), "complete", 3)
    ]
    assert all(warc["is_exact_copy"] for file in report["imported"]["files"] for warc in file["warcs"])


def test_mistakes_are_named(heritrix, ask):
    assert "no job called 'nothing'" in ask("nothing", "info-xml", status=2)
    assert "refused the user name or password" in ask("any", "-p", "wrong", "list", status=2)
    certificate = ssl.PEM_cert_to_DER_cert(ssl.get_server_certificate(("127.0.0.1", heritrix.port)))
    ask("any", "--fingerprint", hashlib.sha256(certificate).hexdigest(), "list")
    assert "did not match" in ask("any", "--fingerprint", "00" * 32, "list", status=2)
    heritrix.add_job("broken", ["<unclosed"])
    assert "could not build" in ask("broken", "job-build", status=2)


def test_fc_sync_changes_what_is_crawled(heritrix, ask, web):
    w3act = StandIn(web)
    sites = {scope: web.site() for scope in ("resource", "plus1", "root", "subdomains")}
    for scope, site in sites.items():
        site.file("/robots.txt", "User-agent: *\nDisallow: /news/private", "text/plain")
        site.page(
            "/news/", links("/news/1", "/news/private") + f'<img src="{site.images("/news/i.png")[0]}">'
        )
        site.page("/news/1", links(*site.pages("/news/2", "/sport")))
        site.page("/news/private")
        w3act.add(site.url("/news/"), field_scope=scope, field_ignore_robots_txt=scope == "subdomains")
    heritrix.add_job("synced", [site.url("/news/") for site in sites.values()])
    account = ["--w3act-url", w3act.url, "--w3act-user", w3act.account["w3act_user"]]
    account += ["--w3act-pw", w3act.account["w3act_password"]]

    with launched(ask, "synced"):
        w3act.targets[3]["field_ignore_robots_txt"] = True
        ask("synced", *account, "fc-sync")
        w3act.targets[3]["field_ignore_robots_txt"] = False
        assert ask("synced", *account, "fc-sync") == "Applied the settings of 4 seeds to synced.\n"
        assert ask("synced", "show-decide-rules").count("W3ACT") == 1
        ask("synced", "job-unpause")
        reach(ask, "synced", "EMPTY")

    fetched = {
        scope: {hit.target for hit in site.hits} - {"/robots.txt", "/favicon.ico"}
        for scope, site in sites.items()
    }
    page = {"/news/", "/news/i.png"}
    assert fetched == {
        "resource": page,
        "plus1": page | {"/news/1"},
        "root": page | {"/news/1", "/news/2"},
        "subdomains": page | {"/news/1", "/news/2", "/sport", "/news/private"},
    }


def test_a_quota_binds_and_a_long_feed_fits_in_a_script(heritrix, ask, web):
    site = web.site()
    site.page("/", links("/more") + "<p>" + "wool " * 1000)
    site.page("/more")
    heritrix.add_job("capped", [site.url()])
    rules = [SeedRule(n, site.url(f"/unlinked/{n}/"), "prefix", None, False) for n in range(2000)]
    remote = Remote(f"https://127.0.0.1:{heritrix.port}", USER, PASSWORD, "capped")

    with launched(ask, "capped"):
        remote.sync([*rules, SeedRule(0, site.url(), "prefix", 2048, False)])
        remote.close()
        ask("capped", "job-unpause")
        log = heritrix.folder / "jobs/capped/latest/logs/crawl.log"
        eventually(lambda: site.asked("/"), 60)
        eventually(
            lambda: json.loads(ask("capped", "job-info"))["frontierReport"]["retiredQueues"] == "1", 60
        )
        assert site.url() in log.read_text()

    assert not site.asked("/more")


def test_hirsel_feeds_heritrix_and_indexes_what_it_captures(heritrix, ask, web, cluster_settings, tmp_path):
    site, hirsel = web.site(), Hirsel(cluster_settings, tmp_path)
    site.page("/", links(*site.pages("/a")))
    hirsel.env["HIRSEL_QUEUE_NAMES"] = "uris-to-crawl=FC-3-uris-to-crawl"
    hirsel.env["HIRSEL_SHEPHERD_QUEUES"] = "uris-to-crawl"
    heritrix.add_job("fed", [], {"url": cluster_settings.amqp_url, "to_crawl": "FC-3-uris-to-crawl"})
    hirsel.run("inject", "--seed", site.url())  # first, so that Heritrix finds a queue that Hirsel declared

    with hirsel.started("agent", "indexer"), open_broker(cluster_settings) as broker, launched(ask, "fed"):
        eventually(lambda: broker.exists("uris-to-index.retry"), 60)
        ask("fed", "job-unpause")
        (line,) = eventually(
            lambda: hirsel.query("SELECT * FROM cdx WHERE url = :url", url=site.url("/a")), 90
        )
        assert not broker.parked("uris-to-index", 1)

    with next(heritrix.folder.rglob(line.filename)).open("rb") as warc:
        warc.seek(line.start)
        record = next(ArchiveIterator(warc)).rec_headers
    assert (record["WARC-Target-URI"], record["WARC-Payload-Digest"]) == (site.url("/a"), line.digest)
