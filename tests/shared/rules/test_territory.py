"""What a seed covers, going by its address and by where it lands."""

import pytest

from hirsel.shared.rules.job_model import SeedSettings
from hirsel.shared.rules.scope import LinkPath, SeedScope
from hirsel.shared.web.links import Hop

ROOT = "http://library.test/"


def covered(seed, landings, urls):
    scope = SeedScope(seed, SeedSettings(), landings)
    return [url for url in urls if isinstance(scope.follow(url, Hop.LINK, LinkPath()), LinkPath)]


@pytest.mark.parametrize(
    ("seed", "inside", "outside"),
    [
        (ROOT, "https://library.test/a", "https://library.test:8443/a"),
        ("https://www.library.test/", "http://library.test/a", "http://shop.library.test/"),
        ("http://library.test:81/", "https://www.library.test:444/a", "http://library.test:82/a"),
        (ROOT + "news/", "https://www.library.test/news/a", "https://library.test/shop"),
        (ROOT + "index.html", ROOT + "about", "http://other.test/"),
        (ROOT + "docs/Default.aspx?x=1", ROOT + "docs/a", ROOT + "shop"),
        (ROOT + "docs/home.php;jsessionid=1", ROOT + "docs/a", ROOT + "docs2/"),
        (ROOT + "docs/index_en.shtml", ROOT + "docs/a", ROOT),
        (ROOT + "law/Pages/Home.aspx", ROOT + "law/Documents/a.pdf", ROOT + "tax/"),
        (ROOT + "en/home", ROOT + "en/news", ROOT + "fr/"),
        (ROOT + "users/home", ROOT + "users/home/a", ROOT + "users/other"),
        (ROOT + "indexes.html", ROOT + "indexes.html?p=2", ROOT + "about"),
    ],
)
def test_a_seed_covers_its_twins_and_the_folder_of_an_index_page(seed, inside, outside):
    assert covered(seed, [], [inside, outside]) == [inside]


@pytest.mark.parametrize(
    "landing",
    [
        "https://www.library.test/en/home",
        "https://www.library.test/any/thing",
        "https://portal.library.test/any/thing",
        "https://library.example/any/thing",
        "https://new.test/en/home",
        "https://new.test/en-GB/",
        "https://new.test/index.html",
        "https://new.test/index.php?id=1",
        "https://new.test/Pages/default.aspx",
        "https://new.test/web/guest/home",
        "https://new.test/wiki/Main_Page",
    ],
)
def test_a_root_that_moves_to_a_home_page_covers_that_host(landing):
    elsewhere = "/".join([*landing.split("/")[:3], "cy", "news"])
    assert covered(ROOT, [landing], [elsewhere, "https://other.test/"]) == [elsewhere]


@pytest.mark.parametrize("seed", [ROOT, "http://someone.platform.test/"])
@pytest.mark.parametrize(
    ("landing", "inside", "outside"),
    [
        ("/someone", "/someone/post", "/someone-else"),
        ("/@someone", "/@someone?page=2", "/@other"),
        ("/~someone/index.html", "/~someone/a.html", "/~other/"),
        ("/users/someone", "/users/someone/1", "/users/other"),
        ("/users/de", "/users/de/1", "/users/other"),
        ("/site/home", "/site/home/1", "/site/other"),
        ("/view/site", "/view/site/about", "/view/other"),
        ("/view/site/home", "/view/site/home/a", "/view/other"),
        ("/view/ours/home", "/view/ours/about", "/view/other"),
        ("/en/someone", "/en/someone/1", "/en/other"),
        ("/someone/en/home/", "/someone/cy/news", "/other/"),
        ("/pages/someone", "/pages/someone/1", "/pages/other"),
        ("/profile.php?id=7", "/profile.php?tab=photos&id=7", "/profile.php?id=70"),
        ("/index.php?user=someone", "/post.php?n=1&user=someone", "/index.php?user=other"),
    ],
)
def test_an_account_does_not_open_its_platform(seed, landing, inside, outside):
    landing, inside, outside, root = (
        f"https://platform.test{path}" for path in (landing, inside, outside, "/")
    )
    assert covered(seed, [landing], [inside, outside, root]) == [inside]


def test_a_section_that_moves_covers_its_new_folder_alone():
    urls = ["https://new.test/law/a", "https://new.test/tax/"]
    assert covered(ROOT + "law/", ["https://new.test/law/index.html"], urls) == urls[:1]
