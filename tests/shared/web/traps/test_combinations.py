"""Which links with a date in them only combine a list's filters."""

import pytest

from hirsel.shared.web.traps.addresses import is_combination

LIST = "http://site.test/list?bots=0"
SINCE = "&from=20270102095433&said=09:54,+2+January+2027"


@pytest.mark.parametrize(
    ("page", "link", "expected"),
    [
        ("", SINCE, True),
        (SINCE, "&from=&days=3", True),
        ("&month=2027-01", "&month=2027-01&sort=name", True),
        ("", "&month=2027-01", False),
        ("&month=2027-01", "&month=2027-02", False),
        ("&at=2027-01-31T09:00", "&at=2027-02-01T09:00", False),
    ],
)
def test_the_time_of_day_is_a_filter_but_another_month_is_not(page, link, expected):
    assert is_combination(LIST + page, LIST + link) is expected
