"""Addresses that are not links are captured, and guesses that fail leave no mark."""

import io
import json

from pypdf import PdfWriter
from pypdf.annotations import Link

from hirsel.agents.extractor.pdf_links import PdfLinkReader
from tests.support.cases import Cases
from tests.support.web import links, response

case = Cases()


def test_guesses(hirsel, web, subtests):
    case.crawl(hirsel, web, subtests)


def naming(*addresses):
    return f"<script>const all = {json.dumps(addresses)};</script>"


def opening(address, label="Open"):
    return f"""<button onclick="location.href='{address}'">{label}</button>"""


def pdf_linking(*addresses):
    writer, file = PdfWriter(), io.BytesIO()
    writer.add_blank_page(200, 200)
    for address in addresses:
        writer.add_annotation(0, Link(rect=(0, 0, 9, 9), url=address))
    writer.write(file)
    return file.getvalue()


@case
def scripts_data_and_pdfs_lead_on(web):
    site = web.site()
    files = site.images("/favicon.ico", "/img/1.png", "/img/2.png")
    pages = site.pages("/story", "/docs/annex", "/beyond")
    site.file("/js/app.js", 'load("/list.json"); icon = "img/1.png"', "text/javascript")
    site.file("/list.json", '[{"photo": "/img/2.png", "url": "/story"}]', "application/json")
    site.file("/docs/agenda.pdf", pdf_linking("annex"), "application/pdf")
    site.page("/next", links("/beyond"))
    site.page("/", '<script src="/js/app.js"></script>' + links("/docs/agenda.pdf") + opening("/next"))
    crawl = yield site.url()
    assert crawl.holds(site, *files, *pages)
    assert not site.strays()


@case
def a_linked_picture_is_part_of_its_page(web):
    site, other = web.site(), web.site()
    other.images("/big.jpg")
    other.page("/page.png", links(site.url("/never")))
    site.page("/", links(*map(other.url, ("/big.jpg", "/page.png", "/wiki/File:Map.png"))))
    crawl = yield site.url()
    assert crawl.holds(other, "/big.jpg")
    assert not (crawl.of(other.url("/page.png")) or other.asked("/wiki/File:Map.png"))
    assert crawl.seeds[0]["outcome"] == "complete"


@case
def failed_guesses_stop_and_count_for_nothing(web):
    site, plain = web.site(), web.site()
    site.fallback = lambda hit: response("no", status=403 if hit.target.endswith("html") else 500)
    site.routes["/robots.txt"] = response("Disallow: /", "text/plain", 404)
    wrong = [f"/gone/{n}.{ending}" for n in range(30) for ending in ("png", "html")]
    for each, guesses in ((site, wrong), (plain, [])):
        each.page("/", naming(*guesses, *each.images("/real/1.png")) + links(*each.pages("/1")))
    crawl = yield [{"url": each.url(), "policy": {"limits": {"max_items": 4}}} for each in (site, plain)]
    assert crawl.holds(site, "/real/1.png", "/1")
    assert len(site.strays()) == 16
    assert not any(crawl.of(site.url(path)) for path in wrong)
    assert crawl.seeds[0]["outcome"] == "complete"
    assert crawl.seeds[0]["urls"] == crawl.seeds[1]["urls"] == {"fetched": 3}


@case
def a_soft_404_is_not_followed(web):
    site = web.site()
    site.fallback = lambda hit: response(f"<p>Ei löydy: {hit.target}</p>" + links("/trap"))
    site.page("/", opening("/missing") + opening(*site.pages("/real")) + naming("/missing.png"))
    crawl = yield site.url()
    assert crawl.holds(site, "/real")
    assert sorted(site.strays()) == ["/missing", "/missing.png"]
    assert not any(crawl.of(site.url(path)) for path in (*site.strays(), "/favicon.ico"))


@case
def a_shell_that_answers_every_route_is_not_followed(web):
    site = web.site()
    shell = response("<div id=app></div><img src=logo.png>" + opening("/a/b"))
    site.images("/logo.png")
    site.routes |= {"/": shell, "/a/b": shell}
    yield site.url()
    assert site.asked("/a/b") == 1
    assert not site.strays()


@case
def a_guess_that_is_later_linked_counts_as_real(web):
    site = web.site()
    site.page("/", naming("/lost.png", "/held.png") + opening("/late"))
    site.images("/held.png")
    site.page("/late", '<img src="/lost.png"><img src="/held.png">')  # guessed pages come last
    crawl = yield site.url()
    assert [record.status for record in crawl.of(site.url("/lost.png"))] == [404]
    assert (site.asked("/lost.png"), site.asked("/held.png")) == (2, 1)


@case
def a_busy_server_is_asked_once_more(web):
    site = web.site()
    picture = site.routes[site.images("/1.png")[0]]
    site.routes["/1.png"] = lambda hit: picture if site.asked("/1.png") > 1 else response("", status=502)
    site.routes["/2.png"] = response("", status=502)
    site.page("/", naming("/1.png", "/2.png"))
    crawl = yield site.url()
    assert [record.status for record in crawl.of(site.url("/1.png"))] == [200]
    assert site.asked("/2.png") == 2
    assert crawl.seeds[0]["outcome"] == "complete"


@case
def guesses_neither_leave_the_scope_nor_change_the_site(web):
    site, other = web.site(), web.site()
    site.redirect("/away", other.url("/landing"))
    site.redirect("/exit", "/logout")
    site.redirect("/folder", "/folder/")
    site.page("/folder/")
    addresses = (other.url("/page"), "/away", "/exit", "/folder", "/posts/7/delete", "/?add-to-cart=7")
    site.page("/", "".join(map(opening, addresses)) + opening("/p/7", "Löschen"))
    crawl = yield {"url": site.url(), "scope": {"max_hops_off": 1}}
    assert crawl.holds(site, "/folder/")
    assert not (other.hits or site.strays())


@case
def a_job_can_turn_guessing_off(web):
    site = web.site()
    site.page("/", naming("/1.png") + opening("/next"))
    yield {"url": site.url(), "guess": False, "sitemaps": False}
    assert [hit.target for hit in site.hits] == ["/robots.txt", "/"]


def test_why_says_that_a_failed_guess_is_no_failure(laptop, web):
    site = web.site()
    site.page("/", naming("/gone.png"))
    laptop.crawl([site.url()])
    said = laptop.run("why", "job", site.url("/gone.png")).stdout
    assert "which is no failure: the server answered 404" in " ".join(said.split())


def test_a_pdf_that_takes_too_long_or_is_damaged_costs_only_its_links():
    pdf, hasty, patient = pdf_linking("/a"), PdfLinkReader(seconds=0.001), PdfLinkReader()
    try:
        assert hasty.references("slow", pdf) == ([], False)
        assert patient.references("damaged", b"%PDF-1.4 /URI") == ([], False)
        assert patient.references("whole", pdf) == (["/a"], False)
    finally:
        hasty.close()
        patient.close()


@case
def hosts_that_only_guesses_name_are_not_waited_for(web):
    site, broken, silent, needed, recovers = (web.site() for _ in range(5))
    for each in (broken, needed):
        each.routes["/robots.txt"] = response("", status=500)
    recovers.routes["/robots.txt"] = lambda hit: response("", status=500 if len(recovers.hits) < 2 else 404)
    recovers.images("/1.png")
    silent.routes |= {f"/{n}.png": b"" for n in range(6)}  # the connection stays open
    guessed = [broken.url("/1.png"), recovers.url("/1.png"), *(silent.url(f"/{n}.png") for n in range(6))]
    site.page("/", naming(*guessed) + f'<img src="{needed.url("/1.png")}">')
    crawl = yield {"url": site.url(), "idle_timeout": 2}
    assert (len(broken.hits), len(needed.hits)) == (2, 4)
    assert len([hit for hit in silent.hits if hit.target.endswith("png")]) == 2
    assert crawl.holds(recovers, "/1.png")
