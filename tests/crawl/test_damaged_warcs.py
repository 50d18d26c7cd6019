"""Something else cuts, deletes or replaces a WARC while its launch runs."""

import os
import signal

from tests.support.archive import Archive
from tests.support.waiting import eventually
from tests.support.web import links

PAGES = 30


def cut(path):
    os.truncate(path, path.stat().st_size // 2)


def replace(path):
    path.with_name("other").write_bytes(os.urandom(path.stat().st_size))
    path.with_name("other").rename(path)


def overwrite(path):
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 3)
        file.write(bytes(path.stat().st_size // 3))


def chain(web):
    site = web.site()
    for n in range(PAGES):
        site.page(f"/?id={n}" if n else "/", links(f"/?id={n + 1}") if n + 1 < PAGES else "")
    return site


def strike_at(site, page, harm):
    """Once, as that page is asked for. The one before it has been committed, since its link has been read."""
    path, harms = f"/?id={page}", [harm]
    reply = site.routes[path]

    def answer(hit):
        if harms:
            harms.pop()()
        return reply

    site.routes[path] = answer


def assert_whole(hirsel, sites):
    archive = Archive(hirsel.settings.dir)
    assert all(archive.holds(site, "/robots.txt", *site.routes) for site in sites)
    records = [each for each in archive.records if each.type in ("response", "revisit")]
    indexed = hirsel.query("SELECT filename, start, url FROM cdx")
    assert sorted(map(tuple, indexed)) == sorted((each.path.name, each.offset, each.url) for each in records)
    assert hirsel.outcomes() == ["complete"] * len(sites)


def test_what_an_open_warc_loses_is_fetched_again(hirsel, web):
    harms = {"cut": cut, "deleted": os.unlink, "replaced": replace, "overwritten": overwrite}
    harms |= {"touched": lambda path: os.utime(path, (1, 1))}
    sites, seeds = {name: chain(web) for name in harms}, []
    for name, site in sites.items():
        site.file("/robots.txt", "", "text/plain")
        pattern = f"{name}-*.open"
        strike_at(site, 20, lambda h=harms[name], p=pattern: h(next(hirsel.settings.dir.rglob(p))))
        limits = {"limits": {"max_items": PAGES}}
        seeds.append({"url": site.url(), "warcprox_meta": {"warc-prefix": name}, "policy": limits})

    hirsel.run("crawl", hirsel.job(seeds))

    assert_whole(hirsel, sites.values())
    assert [sites[name].asked("/?id=1") for name in harms] == [1, 2, 2, 2, 1]
    assert sum(bool(warc["lost_captures"]) for warc in hirsel.report()["warcs"]) == 4
    hirsel.run("export", "job", "-o", "out.wacz")


def test_sealed_warcs_a_stop_and_the_report(laptop, web):
    site, folder = chain(web), laptop.settings.dir
    site.file("/robots.txt", "", "text/plain")
    laptop.env["HIRSEL_WARC_SIZE"] = "6000"
    job = laptop.job([site.url()])

    def harm_and_stop():
        first, second, *_ = sorted(folder.rglob("*.warc.gz"))
        first.unlink()
        cut(second)
        for path in folder.rglob("*.open"):
            path.unlink()
        crawl.send_signal(signal.SIGTERM)

    strike_at(site, 20, harm_and_stop)
    with laptop.started("crawl", job) as crawl:
        assert eventually(crawl.poll, 60) == 1
    assert "A WARC was damaged" in laptop.output_of(crawl)[0]

    laptop.run("crawl", job)

    assert_whole(laptop, [site])
    first, second, *_ = sorted(folder.rglob("*.warc.gz"))
    first.unlink()
    cut(second)
    marked = {warc["path"]: warc["damage"] for warc in laptop.report()["warcs"] if warc["damage"]}
    assert marked == {str(first): "missing", str(second): "short"}
    assert "MISSING" in laptop.run("report", "job").stdout
