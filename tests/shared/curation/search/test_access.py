import json

from hirsel.shared.archive import access_rules
from hirsel.shared.archive.access_rules import RuleCache, Rules, add_rule, read_rule
from hirsel.shared.curation.public.captures import public_among
from hirsel.shared.curation.search.finder import search
from hirsel.shared.curation.search.index_updates import catch_up
from hirsel.shared.curation.search.model import SearchQuery
from hirsel.shared.runtime.services import open_services
from tests.shared.curation.exports.archives import SITE
from tests.shared.curation.search.support import launch


def test_rules_are_loaded_again_only_when_they_change(embedded, monkeypatch):
    launch(embedded, "2026-01-01", {"/a": "Ewes", "/b": "Ewes"})
    catch_up(embedded)
    loads, load, rules = [], access_rules.load_rules, RuleCache()
    monkeypatch.setattr(access_rules, "load_rules", lambda tx: loads.append(1) or load(tx))
    assert [search(embedded, SearchQuery("ewes"), rules=rules).total for _ in range(2)] == [2, 2]
    embedded.db.apply(add_rule, read_rule(f"{SITE}/a"))
    assert (search(embedded, SearchQuery("ewes"), rules=rules).total, len(loads)) == (1, 2)


def test_a_search_with_no_word_says_so(laptop, embedded):
    launch(embedded, "2026-01-01", {"/a": "Ewes"})
    assert "no word to look for" in laptop.run("search", "-horse").stderr


def test_what_has_not_been_checked_against_takedowns_is_neither_found_nor_public(hirsel, web):
    site = web.site()
    site.page("/", "<p>Quinces <a href=/post>Post</a>")
    site.page("/post")
    hirsel.run("crawl", hirsel.job([site.url()], "job"), "--collection", "Fruit")
    hirsel.run("collection", "publish", "Fruit")
    hirsel.run("access", "takedown", site.url("/post"))
    (hit,) = json.loads(hirsel.run("search", "quinces", "--json").stdout)["hits"]

    with open_services(hirsel.settings) as services:

        def shown_after(change):
            with services.db.write() as tx:
                tx.run(change)
            public = services.db.query(public_among, Rules(()), [hit["capture_id"]])
            return search(services, SearchQuery("quinces")).total, len(public)

        assert shown_after("UPDATE captures SET to_index = TRUE") == (0, 0)
        assert shown_after("UPDATE captures SET to_index = FALSE") == (1, 1)
        assert shown_after("UPDATE launches SET state = 'importing'") == (0, 0)
