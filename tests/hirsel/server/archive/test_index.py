"""/cdx, on both databases."""

import json
from contextlib import ExitStack
from urllib.parse import quote, quote_plus
from xml.etree import ElementTree

import pytest

from hirsel.shared.archive.cdx import query, store
from hirsel.shared.archive.cdx.query_terms import last_second
from hirsel.shared.runtime.services import open_services
from hirsel.shared.runtime.settings import Settings
from hirsel.shared.web.urls import cdx_key
from tests.hirsel.server.archive.support import serving, withhold

LONG = "http://long.test/" + "x" * store.MAX_KEY
ODD = 'http://odd.test/a b\n<&">\x01é'
CAPTURES = {
    "home": ("https://www.example.org/", "20200101000000", {}),
    "a19": ("http://example.org/a", "20190601000000", {"digest": "sha1:OLD"}),
    "a20": ("https://example.org/a", "20201231235959", {}),
    "a20twin": ("https://example.org/a/", "20201231235959", {"status": 301, "redirect": "https://x.test/"}),
    "a22": ("https://example.org/a", "20220101000000", {"mime": "warc/revisit"}),
    "child": ("https://example.org/a/b.png", "20210101000000", {"mime": "image/png"}),
    "asked": ("https://example.org/a?z=1&q=c+d", "20210101000000", {}),
    "about": ("https://example.org/about", "20210101000000", {"status": 404}),
    "sub": ("https://news.example.org/", "20210101000000", {}),
    "port": ("https://example.org:8443/", "20210101000000", {}),
    "other": ("https://examples.org/", "20210101000000", {}),
    "post": ("http://api.test/q", "20210101000000", {"key": "test,api)/q?__wb_method=post&w=cat"}),
    "long1": (LONG + "1", "20210101000000", {}),
    "long2": (LONG + "2", "20210101000000", {}),
    "odd": (ODD, "20210101000000", {"mime": None, "status": None, "digest": None, "length": None}),
    "private": ("http://held.test/private/a", "20210101000000", {}),
    "public": ("http://held.test/privateer", "20210101000000", {}),
    "shot": ("urn:view:http://held.test/private/a", "20210101000000", {}),
    "old": ("http://held.test/t", "20100101000000", {"digest": "sha1:OLD"}),
    "old_again": ("http://held.test/t", "20210101000000", {"digest": "sha1:OLD", "mime": "warc/revisit"}),
    "new": ("http://held.test/t", "20220101000000", {}),
}
NAMES = list(CAPTURES)
A = "a19 a20 a20twin a22"
MANY = 6000


def line(url, timestamp, start, **changes):
    fields = {"key": cdx_key(url), "mime": "text/html", "status": 200, "digest": "sha1:SAME", "length": 10}
    fields |= {"redirect": None, "filename": "f.warc.gz", **changes}
    return store.Line(url=url, timestamp=timestamp, start=start, **fields)


@pytest.fixture(scope="module", params=["embedded", "cluster"])
def served(request, tmp_path_factory):
    with ExitStack() as stack:
        database = None
        if request.param == "cluster":
            database = stack.enter_context(request.getfixturevalue("postgresql").fresh())
        settings = Settings(dir=tmp_path_factory.mktemp("index"), database_url=database)
        services = stack.enter_context(open_services(settings))
        lines = [line(url, time, n, **rest) for n, (url, time, rest) in enumerate(CAPTURES.values())]
        lines += [
            line(f"http://many.test/{n // 3000}", f"{2000 + n % 3000 // 300}0101000000", n, filename="many")
            for n in range(MANY)
        ]
        with services.db.write() as tx:
            store.add(tx, lines)
        withhold(services, "held.test/private/*")
        withhold(services, "held.test/t", latest="2015")
        yield stack.enter_context(serving(services))


def offsets(served, parameters):
    answer = served.owner.get(f"/cdx?{parameters}&fl=offset")
    assert answer.status_code == 200, answer.text
    return [int(word) for word in answer.text.split()]


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ("url=example.org/a", A),
        ("url=HTTP://WWW.Example.org:80/A%23top", A),
        ("urlkey=org,example)/a", A),
        ("url=example.org/a?q=c%2Bd%26z=1", "asked"),
        ("url=example.org:8443", "port"),
        ("url=example.org/nothing", ""),
        ("url=example.org/a*", f"{A} child asked about"),
        ("url=example.org/a&matchType=prefix", f"{A} child asked about"),
        ("url=example.org/a/*", f"{A} child asked"),
        ("url=example.org/a?*", f"{A} asked"),
        ("url=example.org/a*&matchType=exact", ""),
        ("url=example.org/x&matchType=host", f"home {A} child asked about port"),
        ("url=example.org:8443&matchType=host", "port"),
        ("url=*.example.org", f"home {A} child asked about sub port"),
        ("url=news.example.org&matchType=domain", "sub"),
        ("url=example.org/about&matchType=range&limit=4", "about sub port other"),
        ("url=example.org/a&from=2020&to=2020", "a20 a20twin"),
        ("url=example.org/a&from=2020-12-31T23:59:59Z", "a20 a20twin a22"),
        ("url=example.org/a&from=00000000000000&to=20201231235958", "a19"),
        ("url=*.example.org&from=2022", "a22"),
        ("url=example.org/a&sort=reverse&limit=2", "a22 a20twin"),
        ("url=example.org/a&sort=closest&closest=20211201", "a22 a20twin a20 a19"),
        ("url=example.org/a&closest=20190601000000&limit=2", "a19 a20"),
        ("url=example.org/a&closest=99999999999999&to=2019", "a19"),
        pytest.param(
            "url=example.org/a/b&closest=&sort=closest&matchType=prefix", "child", id="pywb's retry"
        ),
        ("url=example.org/a&limit=0", ""),
        ("url=example.org/*&filter=status:[34]..", "a20twin about"),
        ("url=example.org/*&filter=mime:image", ""),
        ("url=example.org/*&filter=~mimetype:image", "child"),
        ("url=example.org/a&filter=!status:301&filter=~!mime:revisit&limit=2", "a19 a20"),
        ("url=example.org/a&collapse=digest", "a19 a20"),
        ("url=example.org/a&collapse=timestamp:4", "a19 a20 a22"),
        ("url=api.test/q", ""),
        ("url=api.test/q&method=POST&requestBody=w%3Dcat", "post"),
        pytest.param(f"url={LONG}2", "long2", id="keys that were cut short"),
        pytest.param(f"url={LONG}1*", "long1", id="a prefix longer than a stored key"),
        ("url=example.org/%25*", ""),
        ("url=example.org/_*", ""),
        ("urlkey=a%00'b", ""),
        ("url=http://[bad/%00%ff", ""),
        ("url=held.test/*", "public new"),
        ("url=held.test/t&closest=2010&limit=1", "new"),
        ("url=urn:view:http://held.test/private/a", ""),
    ],
)
def test_queries(served, parameters, expected):
    assert [NAMES[n] for n in offsets(served, parameters)] == expected.split()


@pytest.mark.parametrize(
    ("parameters", "named"),
    [
        ("", "url"),
        ("url=a.test&urlkey=b", "urlkey"),
        ("url=a.test&matchType=fuzzy", "matchType"),
        ("url=a.test&limit=-1", "limit"),
        ("url=a.test&limit=%D9%A3", "limit"),
        ("url=a.test&from=May", "date"),
        ("url=a.test&to=2021-02-30", "date"),
        ("url=a.test/*&sort=reverse", "exact"),
        ("url=a.test&output=csv", "output"),
        ("url=a.test&fl=url,size", "size"),
        ("url=a.test&filter=status", "FIELD"),
        ("url=a.test&filter=url:(", "RE2"),
        ("url=a.test&collapse=url:x", "collapse"),
        ("url=a.test" + "&filter=url:a" * 21, "at most"),
        ("q=type:urlquery", "URL"),
        ("q=type:other+url:a.test", "type"),
    ],
)
def test_a_mistake_is_named(served, parameters, named):
    answer = served.owner.get(f"/cdx?{parameters}")
    assert answer.status_code == 400
    assert named in answer.json()["detail"]


def test_long_answers_lose_and_repeat_nothing_between_pages(served):
    assert offsets(served, "url=many.test/*") == list(range(MANY))
    assert offsets(served, "url=many.test/0") == list(range(3000))
    assert offsets(served, "url=many.test/0&sort=reverse") == list(range(3000))[::-1]
    assert sorted(offsets(served, "url=many.test/0&closest=2005")) == list(range(3000))
    assert len(served.owner.get("/cdx?url=many.test/*&output=json").json()) == MANY + 1


def test_a_search_that_finds_nothing_is_given_up(served, monkeypatch):
    monkeypatch.setattr(query, "MAX_SECONDS_WITHOUT_A_MATCH", 0)
    answer = served.owner.get("/cdx?url=*&filter=status:999")
    assert (answer.status_code, "narrower" in answer.text) == (400, True)


def test_formats(served):
    def ask(output):
        return served.owner.get(f"/cdx?url=example.org&output={output}")

    url = "https://www.example.org/"
    assert ask("").text == f"org,example)/ 20200101000000 {url} text/html 200 SAME - - 10 0 f.warc.gz\n"
    names, values = ask("json").json()
    assert (
        " ".join(names)
        == "urlkey timestamp url mime status digest redirecturl robotflags length offset filename"
    )
    assert values[1:6] == [20200101000000, url, "text/html", 200, "SAME"]
    assert ask("jsondict").json() == [dict(zip(names, values, strict=True))]
    key, timestamp, rest = ask("cdxj").text.split(" ", 2)
    assert (key, timestamp, json.loads(rest)["offset"]) == ("org,example)/", "20200101000000", "0")
    assert served.owner.get("/cdx?url=none.test&output=jsondict").json() == []
    assert served.owner.get("/api/collections").json() == ["cdx"]


def test_fields_keep_the_names_that_they_were_asked_by(served):
    target, url = "/cdx?url=example.org&fl=original,statuscode&output=", "https://www.example.org/"
    assert served.owner.get(target + "json").json() == [["original", "statuscode"], [url, 200]]
    assert served.owner.get(target + "jsondict").json() == [{"original": url, "statuscode": 200}]


def xml(client, target):
    return ElementTree.fromstring(client.get(target).content)


def test_a_url_cannot_break_an_answer(served):
    (text,) = served.owner.get("/cdx?url=odd.test/*").text.splitlines()
    assert len(text.split()) == 11
    assert served.owner.get("/cdx?url=odd.test/*&output=jsondict").json()[0]["url"] == ODD
    found = xml(served.owner, f"/xmlquery.jsp?url={quote(ODD)}")
    assert found.findtext("results/result/url") == 'http://odd.test/a b%0A<&">%01é'


def test_openwayback_xml(served):
    url = "https://example.org/a?z=1&q=c+d"
    for target in (
        "/cdx?q=" + quote_plus(f"type:urlquery url:{quote_plus(url)}"),
        f"/cdx?q=type:urlquery+url:{quote_plus(url)}",
        f"/xmlquery.jsp?type=urlquery&url={quote_plus(url)}",
    ):
        (result,) = xml(served.wayback, target).find("results")
        names = "url", "capturedate", "file", "compressedoffset", "compressedendoffset"
        assert [result.findtext(name) for name in names] == [url, "20210101000000", "f.warc.gz", "6", "10"]

    page = xml(served.owner, "/cdx?q=type:urlquery+url:example.org/a&count=3&start_page=2")
    assert [date.text for date in page.iter("capturedate")] == ["20220101000000"]
    assert page.findtext("request/numresults") == "4"

    for target in (
        "/xmlquery.jsp?url=example.org/a&startdate=2020&enddate=2021",
        "/cdx?q=type:urlquery+url:example.org/a+startdate:2020+enddate:2021",
    ):
        assert [date.text for date in xml(served.owner, target).iter("capturedate")] == ["20201231235959"] * 2

    first = xml(served.owner, "/cdx?q=type:prefixquery+url:example.org/a").find("results/result")
    names = "numcaptures", "numversions", "firstcapturets"
    assert [first.findtext(name) for name in names] == ["4", "2", "20190601000000"]

    withheld = xml(served.owner, "/cdx?q=type:urlquery+url:held.test/private/a")
    assert withheld.findtext("error/title") == "Resource Not In Archive"


@pytest.mark.parametrize(("month", "day"), [("2024-02", "29"), ("2023-02", "28"), ("2024-06", "30")])
def test_a_month_ends_on_its_own_last_day(month, day):
    assert last_second(month) == f"{month.replace('-', '')}{day}235959"
