import pytest

from hirsel.shared.rules.order import LINKED_TIER, SITEMAP_TIER, place, shorter
from hirsel.shared.rules.politeness import back_off, batch_size, is_hopeless, rest, retry_wait
from hirsel.shared.rules.scope import LinkPath


@pytest.mark.parametrize(
    ("job", "operator", "crawl_delay", "expected"),
    [(0.5, 0, None, 0.5), (0.5, 2, 0.1, 2), (0.5, 2, 301, 301), (0.5, 0, 1e9, 3600)],
)
def test_the_longest_delay_wins(job, operator, crawl_delay, expected):
    assert rest(job, operator, crawl_delay) == expected


@pytest.mark.parametrize(
    ("failures", "retry_after", "expected"),
    [
        pytest.param(1, None, 5, id="the first failure costs one retry_delay"),
        pytest.param(3, None, 20, id="each doubles it"),
        pytest.param(5000, None, 40, id="up to a ceiling"),
        pytest.param(1, 120, 120, id="Retry-After can lengthen it"),
        pytest.param(3, 1, 20, id="but not shorten it"),
        pytest.param(1, 10**9, 3600, id="or stall the crawl"),
    ],
)
def test_back_off(failures, retry_after, expected):
    assert back_off(5, failures, retry_after) == expected


@pytest.mark.parametrize(
    ("delay", "since_last_offer", "expected"),
    [(0, 1, 1000), (0, 6, 200), (0.01, 6, 200), (1, 1, 6), (60, 1, 1)],
)
def test_only_a_quick_host_gets_a_long_lease(delay, since_last_offer, expected):
    assert batch_size(delay, since_last_offer) == expected


def test_retries_wait_longer_each_time():
    assert [retry_wait(5, tries) for tries in (1, 2, 3)] == [5, 20, 80]


@pytest.mark.parametrize(
    ("failures", "seconds", "expected"), [(2, 3600, False), (9, 99, False), (4, 100, True)]
)
def test_a_host_is_given_up_after_both_failures_and_time(failures, seconds, expected):
    assert is_hopeless(5, failures, seconds) is expected


@pytest.mark.parametrize(
    ("way", "priority", "expected"),
    [
        (LinkPath(), 90, (LINKED_TIER, 90, 0)),
        (LinkPath(2, path="LL"), 90, (LINKED_TIER, 70, 1)),
        (LinkPath(2, path="LLER"), 90, (LINKED_TIER, 70, 0)),
        (LinkPath(2, path="LL"), None, (LINKED_TIER, 50, 1)),
        (LinkPath(1, path="MIR"), None, (SITEMAP_TIER, 50, 1)),
    ],
)
def test_place(way, priority, expected):
    assert place(way, priority) == expected


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        (LinkPath(1, 1, 2.0, "L"), LinkPath(1, 1, 2.0, "L")),
        (LinkPath(3, 0, 4.0, "LLL"), LinkPath(2, 0, 3.0, "LL")),
        (LinkPath(3, 1, 1.5, "LLL"), LinkPath(2, 1, 1.5, "LL")),
        (LinkPath(2, 1, 3.0, "LLE"), None),
    ],
)
def test_the_best_of_two_ways(found, expected):
    assert shorter(LinkPath(2, 1, 3.0, "LL"), found) == expected
