from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from hirsel.shared.curation.changes.excerpts import words_of
from hirsel.shared.curation.changes.text import marked
from hirsel.shared.web.differences.edits import LEAST_PAGES, Edition, edits_between
from hirsel.shared.web.text.markup import text_of_markup
from hirsel.shared.web.text.page_text import PageText
from tests.support.web import prose

THEN = datetime(2027, 3, 1, 9, 0, 4, tzinfo=UTC)
NOW = THEN + timedelta(days=1, minutes=17)


def edits_of(before, after):
    return edits_between(Edition(PageText(content=before), THEN), Edition(PageText(content=after), NOW))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Posted 3 minutes ago by Ann", "Posted 1 day ago by Ann"),
        ("59 minutes ago", "an hour ago"),
        ("just now", "5 min. ago"),
        ("6 days ago", "24 February 2027"),
        ("2 hours, 5 minutes ago", "1 day, 2 hours ago"),
        ("vor 3 Minuten", "vor einem Tag"),
        ("Publié il y a 3 heures", "Publié il y a 2 jours"),
        ("hace 5 minutos", "hace 1 día"),
        ("5 минут назад", "2 дня назад"),
        ("3分前に投稿", "1日前に投稿"),
        ("3小时前", "2天前"),
        ("3분 전", "1일 전"),
        ("قبل 5 دقائق", "قبل 3 أيام"),
        ("3 tuntia sitten", "2 päivää sitten"),
        ("Monday, 1 March 2027", "Tuesday, 2 March 2027"),
        ("Montag, 1. März 2027", "Dienstag, 2. März 2027"),
        ("Dziś jest poniedziałek, 1 marca 2027", "Dziś jest wtorek, 2 marca 2027"),
        ("2027年3月1日 18:00", "2027年3月2日 18:17"),
        ("03/01/2027", "03/02/2027"),
        ("Klockan är 10:00", "Klockan är 10:17"),
        ("10:00:05", "23:59:59"),
        ("2020-01-01T10:00:05Z", "2020-01-07T11:30:00Z"),
        ("Page built Wed, 01 Jan 2020 10:00:05 GMT", "Page built Thu, 02 Jan 2020 11:30:00 GMT"),
        ("Today is 3 May 2020", "Today is 9 June 2020"),
        ("Last updated: 3 May 2020", "Last updated: 9 June 2020"),
        (
            "This page was last edited on 3 May 2020, at 10:00.",
            "This page was last edited on 9 June 2021, at 11:15.",
        ),
        ("© 2019–2026 Town council", "© 2019–2027 Town council"),
        ("Page generated in 0.034 seconds.", "Page generated in 0.112 seconds."),
        ("By Ann · 999 views · £4", "By Ann · 1.2k views · £4"),
        ("1 comment", "2 comments"),
        ("Besucher: 4.711", "Besucher: 4.790"),
        ("閲覧数: 120", "閲覧数: 131"),
        ("You are visitor number 1234.", "You are visitor number 1290."),
        ("This page has been accessed 1,234 times.", "This page has been accessed 1,240 times."),
        ("Ref 9f86d081884c7d65", "Ref 2c26b46b68ffc68f"),
        ("Ref 9f86d081", "Ref 20260468"),
        ("123e4567-e89b-12d3-a456-426614174000", "9b2c1f00-0c1d-4e7a-8f3b-5d6e7f8a9b0c"),
        ("Key aZ3kQ9xP_b7Lm2-Rt5Yw8N", "Key Hs4-dE1fG6hJ0kL_q2Ww9z"),
        ("3 mins ago", "7 hrs ago"),
        ("منذ 3 دقائق", "منذ 5 أيام"),
        ("The time is 1:05:01 PM", "The time is 1:05:09 PM"),
        ("token 0.8444218515250481", "token 0.7579544029403025"),
        (f"{THEN.timestamp() + 0.123456}", f"{NOW.timestamp() + 0.654321}"),
        ("Request ID: 483920", "Request ID: 771204"),
        ("Request ID\n483920", "Request ID\n771204"),
        ("Last updated:\n3 May 2020", "Last updated:\n9 June 2020"),
        (f"Built {THEN.timestamp():.0f}", f"Built {NOW.timestamp():.0f}"),
    ],
)
def test_a_clock_or_a_token_is_no_change(before, after):
    assert [edit.is_incidental for edit in edits_of(before, after)] == [True]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("£12", "£14"),
        ("Price: 12.50 EUR", "Price: 14.00 EUR"),
        ("42", "43"),
        ("We counted 42 herons.", "We counted 43 herons."),
        ("The museum had 12,000 visitors.", "The museum had 13,000 visitors."),
        ("Visitors must book 3 days ahead", "Visitors must book 5 days ahead"),
        ("3 May 2027", "10 May 2027"),
        ("Deadline: 3 May 2027", "Deadline: 10 May 2027"),
        ("Updated deadline: 3 May 2027", "Updated deadline: 10 May 2027"),
        ("Die Sitzung ist am 3. Mai 2027.", "Die Sitzung ist am 10. Juni 2027."),
        ("会議は2027年5月3日です。", "会議は2027年5月10日です。"),
        ("Open 9:00-17:00", "Open 10:00-17:00"),
        ("Offer ends today at 17:00", "Offer ends today at 18:00"),
        ("Winning time 2:03:45", "Winning time 2:03:44"),
        ("Updated 1 March 2027: 45 places left", "Updated 2 March 2027: 12 places left"),
        ("Posted 3 minutes ago by Ann", "Posted 1 day ago by Bob"),
        ("The dam burst 300 years ago.", "The dam burst 400 years ago."),
        ("Delivery in 3 days", "Delivery in 5 days"),
        ("Cook for 3 minutes", "Cook for 5 minutes"),
        ("Telephone 01632960123", "Telephone 01632960999"),
        ("ISBN 978-0-306-40615-7", "ISBN 978-3-161-48410-0"),
        ("Model AB1234X", "Model AB1235X"),
        ("See report-2026-final-33", "See report-2026-final-34"),
        ("Date and time: 3 May 2027, 19:00", "Date and time: 4 May 2027, 19:00"),
        ("Deadline 2027-05-03 23:59:59", "Deadline 2027-05-10 23:59:59"),
        ("Lunch is served at 12:00", "Lunch is served at 13:00"),
        ("Version 1.2.3", "Version 1.2.4"),
        ("Market Square 07:14", "Market Square 07:31"),
        ("Deadline\n3 May 2027", "Deadline\n10 May 2027"),
        ("Visitors\n12,000", "Visitors\n13,000"),
        ("Session 2025-26", "Session 2026-27"),
    ],
)
def test_a_price_a_date_or_a_figure_is_a_change(before, after):
    assert [edit.is_incidental for edit in edits_of(before, after)] == [False]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("It costs £12 a day.", "It costs £14 a day.", ["It costs £[-12-]{+14+} a day."]),
        ("A very old bridge", "A bridge", ["A[- very old-] bridge"]),
        ("Very old stone bridge", "old stone bridge", ["[-Very -]old stone bridge"]),
        ("東京で会議を開く", "大阪で会議を開く", ["[-東京-]{+大阪+}で会議を開く"]),
        (
            "One\nThe fair is in May",
            "One\nNew\nThe fair is in June",
            ["{+New+}", "The fair is in [-May-]{+June+}"],
        ),
    ],
)
def test_the_words_that_differ_are_marked(before, after, expected):
    assert [marked(words_of(edit, around=99, longest=99)) for edit in edits_of(before, after)] == expected


def test_a_huge_page_with_a_clock_at_each_end_has_no_change():
    middle = "\n".join(f"row {n}" for n in range(30_000))
    edits = edits_of(f"10:00:05\n{middle}\n3 views", f"10:17:09\n{middle}\n4 views")
    assert [edit.is_incidental for edit in edits] == [True, True]


def changed_pages(before, after):
    """The pages that have an edit of their own, of a site that is given as two maps of markup."""
    edits = {}
    for name in before.keys() & after.keys():
        old, new = (
            text_of_markup("http://a.test/", each[name], with_pictures=True) for each in (before, after)
        )
        edits[name] = [
            each for each in edits_between(Edition(old, THEN), Edition(new, NOW)) if not each.is_incidental
        ]
    pages = Counter(
        name for page in edits.values() for name in {mark.name for each in page for mark in each.marks}
    )

    def is_shared(mark):
        return pages[mark.name] >= max(LEAST_PAGES, mark.share * len(after))

    return {name for name, page in edits.items() if any(not any(map(is_shared, each.marks)) for each in page)}


def titles(numbers, teaser=""):
    return "".join(
        f"<div><a href=/{n}>The post numbered {n}</a></div>{teaser.format(prose(str(n), 12))}"
        for n in numbers
    )


def blog(posts, sidebar):
    pages = {n: f"<h1>Post {n}</h1><p>{prose(str(n))}</p><div><b>Latest</b>{sidebar(n)}</div>" for n in posts}
    return pages | {"index": f"<h1>Blog</h1>{titles(posts)}<div><b>Latest</b>{sidebar(0)}</div>"}


@pytest.mark.parametrize(
    "sidebar",
    [
        pytest.param(lambda posts, own: titles(posts[:3]), id="titles"),
        pytest.param(
            lambda posts, own: titles([n for n in posts if n != own][:3]), id="without the page itself"
        ),
        pytest.param(lambda posts, own: titles(posts[:3], "<p>{}</p>"), id="with teasers"),
    ],
)
def test_latest_posts_in_plain_markup_change_only_the_listing(sidebar):
    old, new = list(range(12, 0, -1)), list(range(13, 0, -1))
    before, after = (blog(posts, lambda own, posts=posts: sidebar(posts, own)) for posts in (old, new))
    after[4] = after[4].replace("</p>", " It costs £5.</p>", 1)
    assert changed_pages(before, after) == {"index", 4}


def test_listings_of_titles_alone_have_changed_however_many_share_the_new_title():
    before, after = (
        {name: f"<h1>{name}</h1>{titles(posts)}" for name in ("home", "tag", "month", "author")}
        for posts in ((3, 2, 1), (4, 3, 2))
    )
    assert changed_pages(before, after) == set(before)


def test_a_counter_in_any_words_is_known_by_rising_on_most_pages_but_a_price_is_not():
    def site(label, step):
        return {n: f"<p>{prose(str(n))}</p><p>{label} {n * 7 + step}</p>" for n in range(6)}

    assert changed_pages(site("Katselukerrat:", 0), site("Katselukerrat:", 3)) == set()
    assert changed_pages(site("Hinta: €", 0), site("Hinta: €", 3)) == set(range(6))


def test_a_sidebar_counts_only_where_one_page_has_it_reworded():
    def site(hours, quote):
        pages = {
            n: f"<p>{prose(str(n))}</p><aside><p>{prose(f'{quote}{n}', 9)}</p></aside>" for n in range(4)
        }
        return pages | {
            "visit": f"<p>{prose('visit')}</p><aside><p>We are open until {hours} on Fridays</p></aside>"
        }

    assert changed_pages(site("five", "a"), site("six", "b")) == {"visit"}


def test_a_notice_beside_one_page_is_a_change_but_one_beside_all_or_about_cookies_is_not():
    def site(everywhere="", pool="", shop=""):
        asides = dict.fromkeys(range(3), "") | {"pool": pool, "shop": shop}
        return {
            name: f"<h1>{name}</h1><p>{prose(str(name))}</p><aside><p>{own}<p>{everywhere}</aside>"
            for name, own in asides.items()
        }

    later = site(
        "Our offices close at noon on Friday.",
        pool="The pool is closed until further notice.",
        shop="This site uses cookies to count its readers.",
    )
    assert changed_pages(site(), later) == changed_pages(later, site()) == {"pool"}


def test_a_counter_in_a_cell_of_its_own_is_no_change_on_most_pages():
    def site(step):
        return {n: f"<p>{prose(str(n))}<table><tr><th>Views<td>{n * 7 + step}</table>" for n in range(4)}

    assert changed_pages(site(0), site(3)) == set()
