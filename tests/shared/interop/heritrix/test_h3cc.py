"""h3cc, answering for Hirsel. A real Heritrix is in tests/peers."""

import json
import re
import sys
from base64 import b64decode

import pytest
from lxml import etree

from hirsel.agents import h3cc
from hirsel.shared.frontier.launch.new_launches import start_or_join
from hirsel.shared.interop.heritrix.remote import script_for
from hirsel.shared.jobs.load import job_from_data
from hirsel.shared.runtime.services import open_services
from tests.support.running import QUICK, ROOT
from tests.support.web import links, response


@pytest.fixture
def ask(monkeypatch, capsys):
    def run(hirsel, *words, status=0):
        for name, value in hirsel.env.items():
            monkeypatch.setenv(name, value)
        code = h3cc.main(list(map(str, words)))
        printed = capsys.readouterr()
        assert code == status, printed.err
        return printed.err if status else printed.out

    return run


def submit(hirsel, name, seeds, **settings):
    with open_services(hirsel.settings) as services, services.db.write() as tx:
        start_or_join(tx, job_from_data({"id": name, "seeds": seeds, **QUICK, **settings}, name).job)


def urls_in(listing):
    return [line.split()[-1] for line in listing.splitlines()[:-2]]


def test_the_frontier_is_shown_and_controlled(hirsel, ask):
    news, story, sport = (f"http://www.fold.test/{path}" for path in ("news", "news/1", "sport"))
    submit(hirsel, "one", [story, news, "http://hill.test/"], metadata={"keeper": "Ann"})
    submit(hirsel, "two", [sport], priority=90, scope={"blocks": [{"substring": "/odds"}]})

    listing = ask(hirsel, "-q", "http://www.fold.test/", "pending-urls-from")
    assert urls_in(listing) == [sport, story, news]
    assert re.match(r"test,fold,www,\d+\.\d+\.\d+  http", listing) and "Total 3 pending" in listing
    assert urls_in(ask(hirsel, "-j", "one", "-q", "www.fold.test", "-l", 1, "pending-urls-from")) == [story]
    assert len(urls_in(ask(hirsel, "pending-urls"))) == 4
    status = json.loads(ask(hirsel, "--query-url", news, "url-status"))
    assert (status["frontier-exact-match"], status["frontier-startswith-topten"]) == ([news], [story, news])
    assert "waiting in the queue" in status["why"]["one"][0]

    assert ask(hirsel, "list") == ask(hirsel, "list-jobs") == "one\ntwo\n"
    assert "http://(test,fold,www,)/sport" in ask(hirsel, "surt-scope").split()
    assert re.search("REJECT .*/odds", ask(hirsel, "show-decide-rules"))
    assert json.loads(ask(hirsel, "show-metadata"))["jobs"]["one"]["metadata"] == {"keeper": "Ann"}
    assert json.loads(ask(hirsel, "job-info"))["uriTotalsReport"]["queuedUriCount"] == "4"
    assert "queuedUriCount: 3" in ask(hirsel, "-j", "one", "job-summary")

    assert ask(hirsel, "job-pause") == "PAUSED\n"
    assert ask(hirsel, "-j", "one", "job-unpause") == "RUNNING\n"
    assert ask(hirsel, "status") == "one: Active: RUNNING\ntwo: Active: PAUSED\n"
    assert "Name the job" in ask(hirsel, "job-terminate", status=2)
    assert ask(hirsel, "-j", "two", "job-terminate") == "FINISHED\n"


def test_the_two_xpath_queries_work(laptop, ask, web):
    def query(path):
        return int(etree.fromstring(ask(laptop, "info-xml").encode()).xpath(f"string({path})"))

    assert query("//warcNovelUrls") == 0 < query("//heapReport/usedBytes")
    site = web.site()
    site.page("/", links(*site.pages("/a")))
    archive = laptop.crawl([site.url()])

    assert query("//warcNovelUrls") == sum(record.type == "response" for record in archive.records)
    (fetch,) = json.loads(ask(laptop, "-q", site.url("/a"), "url-status"))["fetched"]
    assert fetch["warc-offset"] == archive.of(site.url("/a"))[0].offset
    assert site.url() in ask(laptop, "job-cxml")
    assert laptop.run("h3cc", "job-status").stdout == "FINISHED\n"
    with laptop.program(sys.executable, ROOT / "agents/h3cc.py", "list") as script:
        assert script.wait(60) == 0 and laptop.output_of(script)[0] == "job\n"


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("url-status", "Give one with -q"),
        ("-q ftp://fold.test/ url-status", "not an http or https URL"),
        ("-l 0 pending-urls", "from 1 to"),
        ("-j nothing info-xml", "No job called 'nothing'"),
        ("-j .. info-xml", "name of a job"),
        ("job-teardown", "Only a Heritrix"),
        ("job-pause", "no unfinished launch"),
        ("-H 127.0.0.1 info-xml", "there is no default"),
        ("-H 127.0.0.1/path list", "a host alone"),
        ("fc-sync", "W3ACT needs an account"),
    ],
)
def test_a_mistake_exits_2(laptop, ask, words, said):
    assert said in ask(laptop, *words.split(), status=2)


@pytest.mark.parametrize(
    ("answer", "said"),
    [(response("<p>Hello"), "not Heritrix's XML"), (response("", status=500), "answered 500")],
)
def test_a_server_that_is_not_heritrix_is_named(laptop, ask, web, answer, said):
    site = web.site()
    site.routes["/engine"] = answer
    laptop.env["HIRSEL_HERITRIX_URL"] = site.url()
    assert said in ask(laptop, "-u", "ann", "-p", "secret", "list", status=2)
    assert ask(laptop, "--hirsel", "list") == ""


def test_text_reaches_groovy_only_as_base64():
    given = {"url": "'''\"\\u0027 ${quit()}\n" * 5000}
    first, rest = script_for("frontier", given).split("\n", 1)
    assert rest == script_for("frontier", {}).split("\n", 1)[1]
    literals = re.search(r"\[('[A-Za-z0-9+/=]{1,60000}'(, )?)+\]", first)[0]
    assert json.loads(b64decode(literals)) == given
