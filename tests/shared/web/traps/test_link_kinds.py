"""What a kind of link that is left out takes with it, and which pages give samples."""

import pytest

from hirsel.shared.web.traps.link_kinds import KIND_PATIENCE, ONE_IN, SAMPLES, LinkKind, LinkKinds

ROOT = "http://site.test"
LOGIN = "site.test/app?back=*&do=login"
FORM = "site.test/konto?von=*"


def kinds_without(*names):
    return LinkKinds({name: LinkKind(wasted=KIND_PATIENCE) for name in names})


def sort(kinds, page, link, *, is_view=False):
    return kinds.sort(ROOT + page, [ROOT + link], (), is_noindex=False, is_view=is_view)


@pytest.mark.parametrize(
    ("page", "link", "kind"),
    [
        ("/app?name=Oban&rev=3", "/app?do=login&back=Oban&with=rev%3D3", LOGIN),
        ("/app?name=Oban&rev=3&undo=2", "/app?do=login&back=Oban&with=rev%3D3%26undo%3D2", LOGIN),
        ("/app?name=Oban&offset=50", "/app?do=login&back=Oban&with=offset%3D50", LOGIN),
        ("/Oban?sort=age", "/konto?von=/Oban&mit=sort%3Dage", FORM),
    ],
)
def test_a_kind_stays_left_when_a_link_adds_its_pages_query(page, link, kind):
    assert sort(kinds_without(LOGIN, FORM), page, link).wasted == {kind: [ROOT + link]}


@pytest.mark.parametrize(
    "link",
    [
        "/app?do=login&back=Oban&id=7",
        "/app?do=login&back=Oban&with=id%3D7",
        "/app?do=login&back=Oban&with=rev%3D4",
        "/app?do=show&back=Oban&with=rev%3D3",
        "/app?title=Mull&with=rev%3D3",
        "/app?name=Oban&rev=3&page=2",
    ],
)
def test_a_link_that_asks_for_anything_else_is_followed(link):
    assert sort(kinds_without(LOGIN, FORM), "/app?name=Oban&rev=3", link).wasted == {}


def samples_from(kinds, pages, *, is_view):
    offers = ((f"/ort{n}", f"/konto?von=/ort{n}") for n in range(pages))
    return sum(len(sort(kinds, *offer, is_view=is_view).samples) for offer in offers)


def test_views_do_not_use_up_a_kinds_samples():
    kinds = LinkKinds()
    assert samples_from(kinds, 20, is_view=True) == 0
    assert samples_from(kinds, 20, is_view=False) == SAMPLES


@pytest.mark.parametrize(("is_view", "spared"), [(False, 2), (True, 0)])
def test_a_kind_that_is_left_is_tried_again_only_from_content(is_view, spared):
    assert samples_from(kinds_without(FORM), 2 * ONE_IN, is_view=is_view) == spared


@pytest.mark.parametrize(
    ("query", "has_kind"),
    [
        ("lang=de", False),
        ("hl=pt-BR", False),
        ("fassung=2.1", False),
        ("druck=ja", True),
        ("lang=de&do=edit", True),
    ],
)
def test_a_translation_or_a_release_is_never_a_kind_to_leave(query, has_kind):
    kinds = LinkKinds()
    sort(kinds, "/Oban", f"/Oban?{query}")
    assert bool(kinds.by_name) is has_kind
