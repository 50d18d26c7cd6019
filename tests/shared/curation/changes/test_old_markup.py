from tests.shared.curation.changes.support import changes, fates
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
