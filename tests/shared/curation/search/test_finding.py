import pytest

from hirsel.shared.archive import access_rules
from hirsel.shared.base.errors import InputError, NotFound
from hirsel.shared.curation.collections.publication import publish
from hirsel.shared.curation.search import filters, finder
from hirsel.shared.curation.search.index_updates import catch_up
from hirsel.shared.curation.search.model import SearchQuery
from hirsel.shared.frontier.launch import memberships
from hirsel.shared.frontier.seeds import key_for
from tests.agents.cataloguer.samples import pdf
from tests.hirsel.server.archive.support import withhold
from tests.shared.curation.exports.archives import SITE, Filling
from tests.shared.curation.search.support import add_render, days, hits, launch, page, paths
from tests.support.web import response

# The text, a query that finds it, what is marked, and a query that must not find it.
LANGUAGES = [
    ("Die Straßenbahn nach Mühlheim", "STRASSENBAHN muhlheim", ["Straßenbahn", "Mühlheim"], "strasse"),
    ("Un cafe\u0301 à l’hôtel", "café l'hotel", ["cafe\u0301", "l’hôtel"], "caf"),
    ("İstanbul'da IŞIK", "istanbul ışık", ["İstanbul", "IŞIK"], "stanbul"),
    ("Η ΟΔΟΣ του Οδυσσέα", "οδός οδυσσεα", ["ΟΔΟΣ", "Οδυσσέα"], "οδο"),
    ("Łódź og Tromsø", "lodz tromso", ["Łódź", "Tromsø"], "troms"),
    ("🐑 ＷＡＲＣ１ ﬁles", "warc1 files", ["ＷＡＲＣ１", "ﬁles"], "warc"),
    ("Schaf\u00adherde™", "schafherde", ["Schaf\u00adherde"], "herde"),
    ("我们明天去北京。大学很远", "北京 远", ["北京", "远"], "京大"),
    ("東京タワーのｶﾞｲﾄﾞはiPhoneで", "ガイド iphone", ["ｶﾞｲﾄﾞ", "iPhone"], "カイト"),
    ("서울에서 만나요", "서울", ["서울"], "울서"),
    ("ฉันกินข้าวทุกวัน", "ข้าว", ["ข้าว"], "ข่าว"),
    ("مُحَمَّد في المدرسة", "محمد", ["مُحَمَّد"], "حمد"),
    ("हिन्दी भाषा", "हिन्दी", ["हिन्दी"], "हिन"),
    ("Ёлка в Москве", "елка МОСКВЕ", ["Ёлка", "Москве"], "моск"),
]  # fmt: skip


def test_words_are_found_and_marked_in_any_script(embedded):
    launch(embedded, "2026-01-01", {f"/{n}": text for n, (text, *_) in enumerate(LANGUAGES)})
    catch_up(embedded)
    for _, query, marks, miss in LANGUAGES:
        (hit,) = hits(embedded, query)
        assert [hit.snippet[start:end] for start, end in hit.marks] == marks
        assert not hits(embedded, miss), miss


def test_what_is_a_hit_and_in_which_order(embedded):
    pages = {
        "/menu": page("Nothing of note", around="harvest supper " * 20),
        "/half": page("The harvest was good", around="supper"),
        "/long": "A supper after the harvest. " + "Other news. " * 500,
        "/titled": page("It is in the hall, and not cancelled", "Harvest supper", around="shop"),
        "/minutes": response(pdf("A harvest supper was agreed", Title="Minutes"), "application/pdf"),
        "/missing": response("harvest supper", status=404),
        "/broken": response("harvest supper", status=500),
        "/moved": response("harvest supper", status=301, headers=["Location: /"]),
        "/refresh": response("<meta http-equiv=refresh content='0;url=/'>harvest supper"),
        "/script": response("harvest supper", "text/javascript"),
    }
    launch(embedded, "2026-01-01", pages)
    catch_up(embedded)
    assert paths(embedded, "harvest supper") == ["/titled", "/minutes", "/long", "/half", "/menu"]
    assert [hit.in_surroundings for hit in hits(embedded, "harvest supper")] == [False] * 3 + [True] * 2
    assert paths(embedded, '"harvest supper"') == ["/titled", "/minutes", "/menu"]
    assert paths(embedded, '"harvest supper" -agreed -shop -"of note"') == ["/titled"]
    (minutes,) = hits(embedded, "harvest", type="pdf")
    assert (minutes.title, minutes.snippet, minutes.type) == ("Minutes", "A harvest supper was agreed", "pdf")
    for query in (
        "",
        "-harvest",
        "*",
        "tags:job",
        "id:[0 TO 99]",
        "content:harvest",
        "job flock",
        "\0",
        "x" * 9999,
    ):
        assert not hits(embedded, query), query


@pytest.mark.parametrize("most_repeats", [5000, 0])
def test_a_page_is_one_hit_with_the_dates_of_its_words(embedded, monkeypatch, most_repeats):
    monkeypatch.setattr(filters, "_MOST_REPEATS", most_repeats)
    old = {"/news": "The vicar resigned. Fete in June.", "/shop": "Wool for sale"}
    first = launch(embedded, "2026-01-01", old)
    launch(embedded, "2026-02-01", old | {"/shop": b"HTTP/1.1 304 Not Modified\r\n\r\n"}, originals=first)
    catch_up(embedded)
    launch(
        embedded,
        "2026-03-01",
        {"/news": "The vicar resigned. Fete in July.", "/shop": response("", status=503)},
    )
    launch(embedded, "2026-04-01", {"/news": "Fete in July.", "/shop": response("", status=404)})
    launch(embedded, "2025-06-01", {"/news": "The vicar resigned. Fete in July."})  # as an import would
    catch_up(embedded)

    def dates(query, **between):
        return [days(hit) for hit in hits(embedded, query, **between)]

    assert dates('"vicar resigned"') == [("2026-03-01", "2025-06-01", "2026-03-01", "2026-04-01")]
    assert dates("june") == [("2026-02-01", "2026-01-01", "2026-02-01", "2026-03-01")]
    assert dates("wool") == [("2026-02-01", "2026-01-01", "2026-02-01", "2026-04-01")]
    assert dates("fete") == [("2026-04-01", "2025-06-01", "2026-04-01", None)]
    assert dates("fete -july") == [("2026-02-01", "2026-01-01", "2026-02-01", None)]
    assert hits(embedded, "fete")[0].captures == 5
    assert dates("june", since="2026-02") == dates("june", until="2026-02-01") == dates("june")
    assert dates("july", until="2025") == [("2025-06-01", "2025-06-01", "2026-04-01", None)]
    assert "June" in hits(embedded, "fete", until="2026-01")[0].snippet
    assert not dates("july", since="2026-01", until="2026-02")
    assert not dates("june", since="2026-01-02", until="2026-01-31")


@pytest.mark.parametrize(
    ("before", "after", "is_gone"),
    [
        pytest.param(("ewe", "ewe"), ("ram", None), True, id="it was served, and no longer is"),
        pytest.param(
            ("", "ewe"), ("ram", None), False, id="it needed a browser that the next launch did not use"
        ),
        pytest.param(("ewe", None), ("ram", "ram"), True, id="it is neither served nor rendered"),
        pytest.param(("ewe", None), ("ewe", "ram"), False, id="a script hides it, as it may have before"),
    ],
)
def test_words_are_gone_only_if_like_was_compared_with_like(embedded, before, after, is_gone):
    for day, (served, rendered) in {"2026-01-01": before, "2026-02-01": after}.items():
        launch(embedded, day, {"/": served}, renders={"/": rendered} if rendered else {})
        catch_up(embedded)
    assert days(hits(embedded, "ewe")[0])[2:] == ("2026-01-01", "2026-02-01" if is_gone else None)


def test_a_render_replaces_what_was_indexed_before_it(embedded):
    with Filling(embedded) as filling:
        filling.add("/", page("Loading"))
        catch_up(embedded)
        assert paths(embedded, "loading") == ["/"]
        add_render(filling, "/", "Twelve ewes")
    catch_up(embedded)
    assert not hits(embedded, "loading") and [hit.snippet for hit in hits(embedded, "ewes")] == [
        "Twelve ewes"
    ]


def test_filters_rules_and_collections_count_at_once(services):
    launch(services, "2026-01-01", {"/news/a": "Lambing", "/newsletter": "Lambing"})
    launch(services, "2026-02-01", {"/news/a": "Lambing is over", "/b": "Lambing"}, "other")
    catch_up(services)

    def found(**options):
        return sorted(paths(services, "lambing", **options))

    assert found(job="other") == ["/b", "/news/a"]
    assert (
        found(site="flock.test") == found(site="https://www.FLOCK.test/") == found(site="*.test") == found()
    )
    assert found(site="flock.test/news/") == ["/news/a"]
    assert not found(site="lock.test") and not found(site="sub.flock.test") and not found(type="pdf")
    with services.db.write() as tx:
        memberships.add(tx, memberships.ensure(tx, "Farms"), "flock", [key_for(f"{SITE}/")])
    assert found(collection="Farms") == ["/news/a", "/newsletter"]
    assert {days(hit)[2] for hit in hits(services, "lambing", collection="Farms")} == {"2026-01-01"}

    rule = withhold(services, f"{SITE}/news/a", earliest="2026-02")
    assert not hits(services, "over")
    assert [days(hit) for hit in hits(services, "lambing", site="flock.test/news/")] == [
        ("2026-01-01",) * 3 + (None,)
    ]
    services.db.apply(access_rules.remove_rule, rule)
    assert paths(services, "over") == ["/news/a"]

    for mistake in ({"since": "May"}, {"since": "2027", "until": "2026"}, {"site": "a b"}, {"job": "\0"}):
        with pytest.raises(InputError):
            found(**mistake)


def test_nothing_that_the_public_is_told_comes_from_a_hidden_capture(embedded):
    january = launch(embedded, "2026-01-01", {"/a": "Lambing, in secret", "/b": "Lambing"})
    february = launch(embedded, "2026-02-01", {"/a": "Lambing"})
    march = launch(embedded, "2026-03-01", {"/a": "Clipping"})
    catch_up(embedded)
    hidden = {row["id"] for row in (*january.values(), *march.values())}

    def public(tx, ids):
        return set(ids) - hidden

    with embedded.db.write() as tx:
        memberships.add(tx, memberships.ensure(tx, "Farms"), "flock")
    assert not hits(embedded, "lambing", public)
    with pytest.raises(NotFound):
        hits(embedded, "lambing", public, collection="farms")
    embedded.db.apply(publish, "farms")
    found = finder.search(embedded, SearchQuery("lambing", collection="farms"), public=public)
    (hit,) = found.hits
    assert (found.total, hit.captures, hit.snippet, hit.capture_id) == (1, 1, "Lambing", february["/a"]["id"])
    assert days(hit) == ("2026-02-01",) * 3 + (None,)
    assert not hits(embedded, "secret", public) and not hits(embedded, "lambing", public, until="2026-01")


def test_pages_of_results_and_counts(embedded, monkeypatch):
    monkeypatch.setattr(finder, "COUNTED_PAGES", 5)
    monkeypatch.setattr(finder, "MOST_TRIED", (2, 4, 20))
    for month in "12":
        launch(embedded, f"2026-0{month}-01", {f"/{n}": f"ewe {month} " + "and " * n for n in range(7)})
    catch_up(embedded)
    pages = [finder.search(embedded, SearchQuery("ewe", offset=offset, limit=3)) for offset in (0, 3, 6)]
    assert [hit.url[-1] for each in pages for hit in each.hits] == list("0123456")
    assert [(each.total, each.more, each.next_offset) for each in pages] == [
        (5, True, 3),
        (6, True, 6),
        (7, False, None),
    ]
    assert {hit.captures for each in pages for hit in each.hits} == {2}
    assert len(finder.captures_with(embedded, ["ewe 1", "no such words"])) == 7
    monkeypatch.setattr(finder, "MOST_TRIED", (2,))
    assert finder.search(embedded, SearchQuery("ewe")).cut_short
