import time

from tests.shared.curation.changes.support import changes, fates
from tests.support.waiting import eventually
from tests.support.web import links, response


def test_frames_tables_and_pictures(laptop, web):
    site, advertiser = web.site(), web.site()
    for day, fee in (("Saturday", 12), ("Sunday", 14)):
        site.page("/", links("/frames", "/fees", "/photo"))
        frames = f"<frame src=/fete><frame src={advertiser.url('/advert')}>"
        site.routes["/frames"] = response(f"<title>Frames</title><frameset>{frames}</frameset>")
        site.page("/fete", f"<p>The fete is on {day}.")
        advertiser.page("/advert", f"<p>Sale on {day}.")
        site.page("/fees", f"<table><tr><td>Adult<td>{fee}</table><img src=/lost.jpg>")
        site.routes["/lost.jpg"] = response(f"<title>Sorry</title><p>Try on {day}.")
        site.page("/photo", "<img src=/encounter.png>")
        site.file("/encounter.png", b"\x89PNG\r\n\x1a\n" + bytes([fee]), "image/png")
        laptop.crawl([site.url()])
    assert fates(site, changes(laptop)) == dict.fromkeys(("/fete", "/fees", "/photo"), ("changed", None))
    assert "Adult | [-12-]{+14+}" in laptop.run("changes", "job").stdout


def test_a_revisit_of_a_withheld_capture_shows_no_text(laptop, web):
    site = web.site()
    for name in ("Oddie", "Oddie", "Ann"):
        site.page("/", f"<p>The treasurer is {name}.")
        second = int(time.time())
        eventually(
            lambda second=second: int(time.time()) > second
        )  # rules tell captures apart by their second
        laptop.crawl([site.url()])
    first = changes(laptop, site.url(), "--against", "1")["before"]["at"]
    assert "Oddie" in laptop.run("changes", "job").stdout
    laptop.run("access", "withhold", site.url(), "--to", first)
    assert "Oddie" not in laptop.run("changes", "job").stdout
    assert laptop.run("search", "Oddie").stdout == "0 pages found.\n"
