"""A failed attempt stays in the WARC, and every reader gets the good capture."""

from contextlib import contextmanager
from itertools import count

from hirsel.shared.runtime.services import open_services
from tests.hirsel.replay.test_pywb import replaying
from tests.hirsel.server.archive.support import client_of
from tests.hirsel.server.archive.support import serving as serving_once
from tests.shared.curation.exports.archives import Wacz, parse_cdxj
from tests.shared.interop.heritrix.outbackcdx import OutbackCdx
from tests.support.in_process import InProcess
from tests.support.quickly import patiently, querying
from tests.support.web import Close, links, response

CHALLENGE = "<title>Just a moment...</title><p>Verify you are human.<script>window._cf_chl_opt={}</script>"
LONG_AGO = "20000101000000"  # so the first attempt is the nearest


def at_first(failure, good):
    asked = count()
    return lambda hit: good if next(asked) else failure


@contextmanager
def serving(services):
    with serving_once(services) as served:
        yield served
    with services.db.write() as tx:
        tx.run("DELETE FROM read_keys")


def replayed(pywb, hirsel, urls, when):
    with (
        open_services(hirsel.settings) as services,
        serving(services) as served,
        replaying(pywb, hirsel.settings.dir / "replay", served) as replay,
        client_of(replay.url) as client,
    ):
        answers = {url: client.get(f"/{when}id_/{url}") for url in urls}
    return {url: (answer.status_code, answer.text) for url, answer in answers.items()}


def offered(hirsel, urls):
    """The status of each line that a Wayback is given."""
    with open_services(hirsel.settings) as services, serving(services) as served:
        lines = {url: served.wayback.get("/cdx", params={"url": url, "fl": "status"}).text for url in urls}
    return {url: [*map(int, text.split())] for url, text in lines.items()}


def test_the_good_capture_is_chosen_everywhere(pywb, embedded_settings, tmp_path, web):
    hirsel, site, outside = InProcess(embedded_settings, tmp_path), web.site(), OutbackCdx(web)
    hirsel.env["HIRSEL_CDX_URL"] = outside.url
    failures = {
        "/503.png": response("busy", status=503),
        "/429": response("slower", status=429),
        "/cut": Close(response(site.html("/cut"))[:-200]),
        "/403": response("no", status=403),
        "/challenge": response(CHALLENGE),
        "/404": response("not yet", status=404),
    }
    good = {site.url(path): (200, site.html(path)) for path in failures}
    site.routes |= {path: at_first(reply, response(site.html(path))) for path, reply in failures.items()}
    site.page("/", "<img src=/503.png>" + links(*list(failures)[1:]))
    hirsel.crawl([site.url()], retry_delay=0.02)
    for path in failures:
        if site.asked(path) == 1:
            hirsel.run("job", "retry", "job", site.url(path))
    archive = hirsel.crawl([site.url()], retry_delay=0.02)
    assert {len(archive.of(url)) for url in good} == {2}

    assert replayed(pywb, hirsel, good, LONG_AGO) == good
    # By date: the names of two WARCs begun in one second are in no order.
    latest = {url: max(archive.of(url), key=lambda record: record.fields["warc-date"]) for url in good}
    places = {url: [(record.path.name, record.offset)] for url, record in latest.items()}
    assert {url: [(line[10], int(line[9])) for line in outside.of(url)] for url in good} == places
    hirsel.run("export", "job", "-o", "job.cdxj")
    lines = parse_cdxj((tmp_path / "job.cdxj").read_bytes())
    assert {
        url: [(e["filename"], int(e["offset"])) for e in lines if e["url"] == url] for url in good
    } == places
    hirsel.run("export", "job", "-o", "job.wacz")
    package = Wacz(tmp_path / "job.wacz")
    assert sorted(entry["url"] for entry in package.index if entry["url"] in good) == sorted(good)
    assert sorted(page["title"] for page in package.pages) == sorted(["/", *list(failures)[1:]])
    assert b"slower" in package.content
    hirsel.run("preserve", "job", "--store", tmp_path / "store")
    merged = [
        line.split() for line in (hirsel.settings.dir / "access/index.cdx").read_text().splitlines()[1:]
    ]
    assert {url: [(line[10], int(line[9])) for line in merged if line[2] == url] for url in good} == places

    # The second launch's 404 is a revisit of the attempt that the first superseded.
    site.routes |= {"/404": failures["/404"], "/429": response("down", status=500)}
    hirsel.crawl([site.url()], retry_delay=0.02)
    gone, down = site.url("/404"), site.url("/429")
    assert replayed(pywb, hirsel, [gone, down], "2999") == {gone: (404, "not yet"), down: good[down]}
    history = {url: [200, 200] for url in good} | {gone: [200, 404], down: [200, *[500] * 4]}
    assert {url: sorted(statuses) for url, statuses in offered(hirsel, good).items()} == history
    hirsel.run("export", "job", "--launch", "all", "-o", "all.wacz")
    assert [entry["status"] for entry in Wacz(tmp_path / "all.wacz").index if entry["url"] == gone] == [
        "200",
        "404",
    ]

    for lost in ([], hirsel.settings.dir.glob("state.sqlite*")):
        for path in lost:
            path.unlink()
        hirsel.run("index", "--rebuild")
        assert {url: sorted(statuses) for url, statuses in offered(hirsel, good).items()} == history


def test_a_members_page_takes_the_place_of_a_strangers(embedded_settings, tmp_path, web):
    hirsel, site = InProcess(embedded_settings, tmp_path), web.site()
    form = response("<form method=POST action=/login><input name=user><input type=password name=pw></form>")
    site.routes["/login"] = response("", status=302, headers=["Location: /", "Set-Cookie: sid=1; Path=/"])
    site.routes["/"] = lambda hit: response(
        site.html("/", links("/shed") + hit.headers.get("cookie", "Guest")[:3])
    )
    site.routes["/shed"] = lambda hit: response(site.html("/shed")) if "cookie" in hit.headers else form
    archive = hirsel.crawl([{"url": site.url(), "username": "reader", "password": "a-long-password"}])
    assert len(archive.of(site.url())) > 1
    with open_services(hirsel.settings) as services, serving(services) as served:
        digests = served.wayback.get("/cdx", params={"url": site.url(), "fl": "digest"}).text.split()
    assert {f"sha1:{each}" for each in digests} == {archive.of(site.url())[-1].fields["warc-payload-digest"]}


def test_a_package_leaves_out_an_attempt_that_is_still_to_be_retried(settings, tmp_path, web):
    hirsel, site = InProcess(settings, tmp_path), web.site()
    site.page("/", links("/busy"))
    site.routes["/busy"] = response("busy", status=500)
    with hirsel.started("crawl", hirsel.job([site.url()], retry_delay=600)), querying(hirsel) as query:
        patiently(lambda: query("SELECT 1 FROM cdx WHERE status = 500"))
        hirsel.run("preserve", "job", "--store", tmp_path / "store")
    (index,) = (tmp_path / "store").rglob("*.cdx")
    urls = {line.split()[2] for line in index.read_text().splitlines()[1:]}
    assert site.url() in urls and site.url("/busy") not in urls
