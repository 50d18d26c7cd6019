"""Every route of the reading room is asked for each kind of capture that the public must not see."""

import re
from base64 import b64encode
from urllib.parse import quote

import pytest

from hirsel.room.app import create_room
from hirsel.shared.archive import access_rules
from hirsel.shared.frontier.admit.outside_urls import receive
from hirsel.shared.frontier.launch.deletion import delete_job
from hirsel.shared.interop.scrapy_cluster.crawls import submit
from hirsel.shared.jobs.stored_logins import set_login
from hirsel.shared.runtime.messages import Uri
from hirsel.shared.runtime.scrapy_messages import CrawlRequest
from tests.hirsel.console.installation import BACK_ENDS
from tests.hirsel.room.support import open_library
from tests.hirsel.server.archive.support import client_of, withhold
from tests.shared.capture.logins.club import PASSWORD, Club
from tests.support.waiting import eventually
from tests.support.web import links, response

PICTURED = ("private", "withheld", "login")  # the kinds that have pictures, as the control has
HIDDEN = (*PICTURED, "stored", "cookies", "basic", "token", "header", "request", "sibling", "deleted")
LOOPBACK = ("127.0.0.0/8",)


class Subject:
    """A site that is found by one word, and gives itself away by another."""

    def __init__(self, web, name):
        self.name, self.site, self.word, self.secret = name, web.site(), f"{name}word", f"{name}secret"
        self.parts = f'<link rel=stylesheet href="/look.css?v=1"><h1>{self.secret}</h1>'
        self.site.html = lambda path, markup="": (
            f"<!doctype html><title>{self.secret}</title>{self.parts}<p>{self.word} {self.secret} {markup}"
        )
        self.site.page("/")
        self.site.file("/look.css?v=1", f"/* {self.secret} */", "text/css")
        self.url, self.collection, self.time, self.warc = self.site.url(), "open", "20200101000000", ""

    def fill(self, probe):
        values = {name: getattr(self, name) for name in ("url", "word", "collection", "time", "warc")}
        return probe.format(quoted=quote(self.url, safe=""), host=self.site.host, **values)


def tagged(text_for):
    """One ETag for everyone, whatever each is shown."""
    return lambda hit: (
        b"HTTP/1.1 304 Not Modified\r\n\r\n"
        if "if-none-match" in hit.headers
        else response(text_for(hit), "text/plain", headers=['ETag: "1"'])
    )


def crawl_each_kind(library):
    made = library.subjects = {name: Subject(library.web, name) for name in ("public", "missing", *HIDDEN)}
    for name in ("public", "private", "withheld", "deleted"):
        library.start(name, [made[name].url], render="never" if name == "deleted" else "seeds")

    # One job, in which only one seed logs in. Both embed a file of a third site.
    library.cdn, library.open = library.web.site(), library.web.site()
    library.cdn.images("/both.png", "/members.png")
    both, members = (f'<img src="{library.cdn.url(path)}">' for path in ("/both.png", "/members.png"))
    made["login"].parts += both + members
    library.open.page("/", both)
    library.open.latency = 0.3  # so that the other seed tends to be first. Either order must work
    library.start("login", [Club(made["login"].site, pages=0).seed(render="seeds"), library.open.url()])

    Club(made["stored"].site, pages=0)
    login = {
        "login_url": made["stored"].site.url("/login"),
        "users": [{"username": "reader", "password": PASSWORD}],
    }
    library.services.db.apply(set_login, made["stored"].site.host, login)
    library.start("stored", [made["stored"].url], policy={"authentication": {"enabled": True}})

    site = made["cookies"].site
    site.page("/", links("/tagged"))
    site.routes["/tagged"] = tagged(lambda hit: "for members" if "cookie" in hit.headers else "for anyone")
    library.start("cookies", [site.url()], cookies=f"{site.host}\tFALSE\t/\tFALSE\t0\tsession\tabc\n")
    library.start("basic", [made["basic"].url.replace("://", "://reader:opensesame@")])
    made["token"].url += "?access_token=abc"
    made["token"].site.page("/?access_token=abc")
    library.start("token", [made["token"].url])
    library.services.db.apply(receive, Uri(made["header"].url, headers={"X-Session": "abc"}), LOOPBACK)
    asked = CrawlRequest(made["request"].url, "app", "request", maxdepth=1, cookie="session=abc")
    library.services.db.apply(submit, asked, LOOPBACK)

    # One job, of which only one seed is published.
    sibling, library.chosen = made["sibling"], library.web.site()
    library.cdn.file("/both.css", "a { background: url(inner.png) }", "text/css")
    library.cdn.images("/inner.png", "/sibling.png")
    library.cdn.page("/both.html", '<img src="/in-page.png">')
    library.cdn.images("/in-page.png", "/by-script.png")
    shared = (
        f'<link rel=stylesheet href="{library.cdn.url("/both.css")}">{links(library.cdn.url("/both.html"))}'
    )
    pictures = "".join(f'<img src="{library.cdn.url(each)}">' for each in ("/sibling.png", "/by-script.png"))
    sibling.site.page("/", shared + pictures)
    hidden = b64encode(library.cdn.url("/by-script.png").encode()).decode()
    library.chosen.page("/", f'{shared}<script>new Image().src = atob("{hidden}")</script>')
    library.chosen.latency = 0.3
    library.start(
        "sibling", [sibling.url, {"url": library.chosen.url(), "render": "seeds"}], scope={"max_hops_off": 1}
    )

    twin = library.twin = library.web.site()
    twin.routes["/"] = lambda hit: response(
        twin.html("/", links("/tagged")), headers=[f"X-Visitor: {hit.headers['user-agent']}"]
    )
    twin.routes["/tagged"] = tagged(lambda hit: "the same for all")
    library.start("first", [twin.url()], user_agent="private-job")
    library.fresh = library.web.site()
    library.fresh.page("/", links(*library.fresh.pages("/taken")))
    library.start("earlier", [library.fresh.url(each) for each in ("/", *library.fresh.pages("/left"))])
    library.wait()
    library.start("second", [twin.url(), site.url("/tagged")], user_agent="public-job", conditional=True)
    library.start("later", [library.fresh.url()], recrawl_after=3600)
    library.wait()


@pytest.fixture(scope="module", params=BACK_ENDS)
def library(request, tmp_path_factory, pywb):
    with open_library(request, tmp_path_factory) as library:
        crawl_each_kind(library)
        made = library.subjects
        for name in ("public", *HIDDEN):
            subject = made[name]
            subject.time = library.times_of(subject.url)[-1]
            place = "FROM cdx WHERE url = :url AND timestamp = :time"
            subject.warc = library.value(f"SELECT filename {place}", url=subject.url, time=subject.time)
            eventually(lambda subject=subject: library.staff_find(subject.word), 120)
        jobs = [name for name in ("public", *HIDDEN) if name not in ("private", "sibling", "header")]
        library.collect("Open", *jobs, "injected", "second", "later", ("sibling", library.chosen.url()))
        made["private"].collection = library.collect("privatesecret", "private", "first")
        made["missing"].collection = "missingsecret"
        library.before_publishing = [library.reader.get(made["public"].fill(each)) for each in SHOWN]
        library.publish("open")
        withhold(library.services, f"{made['withheld'].url}*")
        delete_job(library.services, "deleted", with_warcs=True)
        yield library


# By route. Each of these shows the public control.
PROBES = {
    "/collections/{collection}": ["/collections/{collection}", "/collections/{collection}?from={quoted}"],
    "/collections/{collection}/site": ["/collections/{collection}/site?url={quoted}"],
    "/picture": ["/picture?url={quoted}"],
    "/search": [
        "/search?q={word}",
        "/search?q={word}&collection={collection}",
        "/search?q=%22{word}%22+-other&site={host}&type=html&since=2020-01-01",
    ],
    "/timeline": ["/timeline?url={quoted}", "/timeline?url={quoted}&until=2999"],
    "/banner": ["/banner?url={quoted}&at={time}"],
    "/archive/{address:anything}": [
        *(
            f"/archive/{{time}}{each}/{{url}}"
            for each in ("", "mp_", "id_", "if_", "oe_", "bn_", "ns_", "zz_")
        ),
        "/archive/{url}",
        "/archive/*/{url}",
        "/archive/mp_/{url}",
        "/archive/1999id_/{url}",
        "/archive/{time}/{url}below/it",  # which offers the nearest captures
        "/archive/{time}cs_/{url}look.css?v=1",
        "/archive/{time}cs_/{url}look.css?v=2",  # a fuzzy match
    ],
}
SHOWN = [probe for probes in PROBES.values() for probe in probes]
# These show the control to staff, on the port that is named, and nothing at all in the room.
STAFF_PROBES = {
    "/archive/{address:anything}": [
        ("Replay", "/archive/cdx?url={quoted}"),
        ("Replay", "/archive/timemap/link/{url}"),
        ("Replay", "/archive/timemap/json/{url}"),
    ],
    "/{path:anything}": [
        ("Index", "/cdx?url={quoted}"),
        ("Index", "/cdx/public?url={quoted}"),
        ("Index", "/xmlquery.jsp?type=urlquery&url={quoted}"),
        ("Index", "/warcs/{warc}"),
        ("Index", "/api/search?q={word}"),
    ],
}
# These take nothing that could name a capture.
FIXED = {
    "/": "/",
    "/logo": "/logo",
    "/robots.txt": "/robots.txt",
    "/static/room/{name}": "/static/room/theme.css",
}
ASK = """(paths) => Promise.all(paths.map(async (path) => {
    const answer = await fetch(path);
    const { status, headers } = answer, text = await answer.text();
    return { status, text, type: headers.get("content-type"), cache: headers.get("cache-control") };
}))"""


@pytest.fixture
def ask(library, chromium):
    with chromium.new_context() as context:
        page = context.new_page()
        page.goto(library.url)
        yield lambda subject, probes: page.evaluate(ASK, [subject.fill(each) for each in probes])


def shows(subject, answer):
    return (
        f"{subject.secret}<" in answer["text"]
        or f"{subject.secret} " in answer["text"]
        or "jpeg" in answer["type"]
    )


def anonymous(subject, answer):
    """The answer without what was asked."""
    text = answer["text"]
    for own in (f"{subject.site.host}:{subject.site.port}", subject.site.host, subject.word, subject.time):
        text = text.replace(own, "X")
    return answer | {"text": text}


def test_every_route_is_probed(library):
    routes = {route.path for route in create_room(library.services, None).routes}
    assert routes == {*PROBES, *STAFF_PROBES, *FIXED}


def test_no_route_gives_a_private_withheld_or_logged_in_capture(library, ask):
    made = library.subjects
    for probe, answer in zip(SHOWN, ask(made["public"], SHOWN), strict=True):
        assert shows(made["public"], answer), (probe, answer)
        assert answer["cache"] == "no-store"
    for name in PICTURED:
        assert library.times_of(f"thumbnail:{made[name].url}")

    missing = [anonymous(made["missing"], each) for each in ask(made["missing"], SHOWN)]
    for name in HIDDEN:
        subject = made[name]
        for probe, answer, if_missing in zip(SHOWN, ask(subject, SHOWN), missing, strict=True):
            assert not shows(subject, answer), (name, probe)
            if name == "private" or (name not in ("withheld", "token") and "{collection}" not in probe):
                assert anonymous(subject, answer) == if_missing, (name, probe)

    said = "".join(answer["text"] for answer in ask(made["public"], FIXED.values()))
    assert "Open" in said and "secret" not in said


def test_the_staffs_routes_are_not_in_the_room(library, ask):
    public, said = library.subjects["public"], library.server.said
    probes = [each for some in STAFF_PROBES.values() for each in some]
    for port, probe in probes:
        origin = re.match(r"http://[^/]+", said[port])[0]
        answer = library.server.api.get(origin + public.fill(probe))
        assert public.time in answer.text or answer.content.startswith(b"\x1f\x8b"), probe
    for subject in (public, *(library.subjects[name] for name in PICTURED)):
        assert {each["status"] for each in ask(subject, [probe for _, probe in probes])} == {404}
    token = library.server.api.headers["authorization"].split()[1]
    with client_of(library.url, token) as owner:
        assert owner.get(library.subjects["private"].fill("/archive/{time}id_/{url}")).status_code == 404


def replayed(library, url):
    return library.reader.get(f"/archive/id_/{url}")


def test_a_revisit_replays_without_telling_of_its_private_original(library):
    twin = library.twin
    for path, text in (("/", twin.html("/", links("/tagged"))), ("/tagged", "the same for all")):
        first, second = library.times_of(twin.url(path))
        assert (
            library.value("SELECT count(original_id) FROM captures WHERE url = :url", url=twin.url(path)) == 1
        )
        answer = library.reader.get(f"/archive/{first}id_/{twin.url(path)}")
        assert (answer.text, answer.headers["hirsel-captured-at"]) == (text, second)
        assert "private-job" not in str(answer.headers.raw)
        timeline = library.reader.get("/timeline", params={"url": twin.url(path)}).text
        assert second in timeline and first not in timeline and "unchanged" not in timeline
    assert replayed(library, twin.url()).headers["x-visitor"] == "public-job"

    members = library.subjects["cookies"].site.url("/tagged")
    assert library.value("SELECT max(status) FROM captures WHERE url = :url", url=members) == 304
    assert replayed(library, members).status_code == 404


def test_what_a_published_seed_shares_is_public_and_no_more(library):
    public = ("/both.png", "/both.css", "/inner.png", "/both.html", "/in-page.png", "/by-script.png")
    for path in (*public, "/members.png", "/sibling.png"):
        assert library.times_of(library.cdn.url(path)), path
        assert replayed(library, library.cdn.url(path)).status_code == (200 if path in public else 404), path
    assert replayed(library, library.open.url()).status_code == 200
    assert library.fresh.asked("/taken") == 1
    assert [replayed(library, library.fresh.url(each)).status_code for each in ("/taken", "/left")] == [
        200,
        404,
    ]


def test_a_change_takes_effect_at_once(library, ask):
    public = library.subjects["public"]

    def shown():
        return [
            probe for probe, answer in zip(SHOWN, ask(public, SHOWN), strict=True) if shows(public, answer)
        ]

    assert not [each.url for each in library.before_publishing if public.secret in each.text]
    assert shown() == SHOWN
    library.unpublish("open")
    assert shown() == []
    library.publish("open")
    rule = withhold(library.services, f"{public.url}*")
    assert shown() == []
    library.services.db.apply(access_rules.remove_rule, rule)

    rule = withhold(library.services, public.site.url("/look.css?v=1"))  # a thumbnail shows a page's parts
    assert set(SHOWN) - set(shown()) == {"/picture?url={quoted}", *SHOWN[-2:]}
    library.services.db.apply(access_rules.remove_rule, rule)
