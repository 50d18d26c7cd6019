"""Views are left and content is kept, in real crawls."""

import json

from tests.shared.web.traps import view_sites
from tests.shared.web.traps.test_crawling import branches, serve
from tests.shared.web.traps.view_sites import GOODS, NAMES, query_of
from tests.support.web import links, prose, response


def targets(site):
    return [hit.target for hit in site.hits]


def test_views_are_left_and_content_that_looks_like_views_is_kept(hirsel, web):
    names = {"shop": "/laden", "journal": "/", "grid": "/daten", "long_list": "/liste", "shells": "/"}
    sites = {name: serve(web, getattr(view_sites, name)) for name in names}
    hirsel.crawl([sites[name].url(start) for name, start in names.items()], scope="host")
    shop, journal, grid, long_list, shells = map(targets, sites.values())

    goods = [at for at, target in enumerate(shop) if target.startswith("/ware/")]
    assert len(goods) == len(GOODS)
    assert not any(set(query_of(target)) - {"seite"} for target in shop[: goods[-1]]), "content comes first"
    assert {"/laden?folge=preis", "/laden?stoff=glas", "/laden?ansicht=kacheln"} <= set(shop)
    assert len(shop) < 250

    assert {f"/{name}{view}" for name in NAMES for view in ("", "?verlauf=ja")} <= set(journal)
    assert sum("druck" in target.partition("ziel=")[0] for target in journal) < len(NAMES) / 2
    assert sum(target.startswith("/tor") for target in journal) < len(NAMES) / 2

    assert sum(len(query_of(target)) == 2 for target in grid) == 36
    assert "/liste?art=alle&page=30" in long_list
    assert sum("?id=" in target for target in shells) == 30

    assert {each["seed"] for each in branches(hirsel)} == {
        sites["shop"].url("/laden"),
        sites["journal"].url(),
    }
    seeds = hirsel.report()["seeds"]
    assert [seed["outcome"] for seed in seeds] == ["complete"] * len(names)
    assert "other views of what is held" in seeds[0]["reason"]


def test_a_kind_of_link_that_proves_useful_late_is_taken_after_all(laptop, web):
    site = serve(web, lambda t: view_sites.journal(t, lambda name: prose(t) * (name in NAMES[24:])))
    laptop.crawl([site.url()])
    assert {f"/{name}?druck=ja" for name in NAMES} <= set(targets(site))


def test_a_wikis_main_page_gives_the_wiki_without_its_noise_which_can_be_reopened(laptop, web):
    site = serve(web, view_sites.wiki)
    job = laptop.job([site.url("/wiki/Hauptseite")])
    laptop.run("crawl", job)
    articles = ["Hauptseite", "Moor", "Waise", "Spezial:Meine_Sprache/Heide"]
    assert set(targets(site)) - {"/robots.txt", "/sitemap.xml", "/favicon.ico"} == {
        *(f"/wiki/{name}" for name in [*articles, "Heide"]),
        *(f"/w/index.php?title={name.rpartition('/')[2]}&action=history" for name in articles),
        "/w/index.php?title=Special:AllPages",
    }
    assert [each["family"].removeprefix("MediaWiki: ") for each in branches(laptop)] == [
        "diffs and old revisions",
        "edit forms",
        "special pages",
        "the API",
    ]

    form = site.url("/w/index.php?title=Waise&action=edit")
    said = " ".join(laptop.run("why", "job", form).stdout.split())
    assert f"{site.url('/wiki/Waise')} was not followed" in said
    assert "MediaWiki: edit forms" in said
    laptop.run("job", "reopen", "job", form)
    laptop.run("crawl", job)
    assert site.asked("/w/index.php?title=Waise&action=edit")
    assert not any("diff=" in target for target in targets(site))


def test_a_list_sent_as_data_is_followed_to_its_next_page_but_not_through_its_filters(laptop, web):
    def answer(hit):
        if not hit.target.startswith("/rows.json"):
            return response("", "text/plain", 404)
        more = [site.url(f"{hit.target}&{name}=1") for name in "abc" if f"{name}=" not in hit.target]
        data = {"filters": more, "next": site.url("/rows.json?view=all&page=2")}
        return response(json.dumps(data), "application/json")

    site = web.site()
    site.page("/", links("/rows.json?view=all"))
    site.fallback = answer
    laptop.crawl([site.url()])
    assert [each for each in targets(site) if "rows" in each] == [
        "/rows.json?view=all",
        "/rows.json?view=all&page=2",
    ]
