import msgspec
import pytest

from hirsel.shared.base.version import VERSION
from hirsel.shared.rules.job_model import SeedSettings, UrlRule
from hirsel.shared.rules.policy import keeps_type, link_cost, proxy_for, robots_usage, time_limit, user_agents

TEXT_ONLY = [{"pattern": "^text/html$", "match": "MATCHES", "save": True}, {"save": False}]
NO_VIDEO = [{"pattern": "^video/", "match": "DOES_NOT_MATCH", "save": True}, {"save": False}]


def settings(**fields):
    return msgspec.convert(fields, SeedSettings)


@pytest.mark.parametrize(
    ("rules", "content_type", "expected"),
    [
        ([], "video/mp4", True),
        (TEXT_ONLY, " Text/HTML ; charset=utf-8", True),
        (TEXT_ONLY, "image/png", False),
        (TEXT_ONLY, None, False),
        (NO_VIDEO, "", True),
        (NO_VIDEO, "video/mp4", False),
        ([{"pattern": "^video/", "save": False}], "text/css", True),
    ],
)
def test_keeps_type(rules, content_type, expected):
    assert keeps_type(settings(policy={"mime_type_rules": rules}).policy, content_type) is expected


@pytest.mark.parametrize(
    ("own", "url", "expected"),
    [
        (None, "http://b.example/", "socks5://away:1"),
        ("http://own:1", "http://b.example/", "socks5://away:1"),
        (None, "http://a.example:81/", None),
        ("http://own:1", "http://a.example/", "http://own:1"),
    ],
)
def test_proxy_rules_come_before_the_jobs_proxy(own, url, expected):
    away = {"pattern": "://{SEED_DOMAINS}/", "match": "DOES_NOT_MATCH", "proxy_url": "socks5://away:1"}
    chosen = settings(proxy=own, policy={"proxy_rules": [away, {}]})
    assert proxy_for(chosen, url, "http://a.example/") == expected


def test_user_agents():
    pool = {"user_agents": [{"name": "A/{VERSION} {x}"}, {"name": "B"}]}
    assert user_agents(settings(), "default") == ("default",)
    assert user_agents(settings(policy=pool), "default") == (f"A/{VERSION} {{x}}", "B")
    assert user_agents(settings(policy=pool, user_agent="Mine"), "default") == ("Mine",)


def test_robots_usage():
    inverted = {"robots_txt": {"usage": "INVERT"}}
    assert robots_usage(settings()) == "OBEY"
    assert robots_usage(settings(policy=inverted)) == "INVERT"
    assert robots_usage(settings(policy=inverted, ignore_robots=True)) == "IGNORE"


@pytest.mark.parametrize(
    ("own", "policy", "expected"), [(None, None, None), (0, None, None), (0, 9, 9), (5, 9, 5), (12, 9, 9)]
)
def test_time_limit(own, policy, expected):
    assert time_limit(settings(time_limit=own, policy={"limits": {"max_duration": policy}})) == expected


@pytest.mark.parametrize(
    ("action", "amount", "steps", "expected"),
    [
        ("ADD", 0.1, 20, 3),
        ("MULTIPLY", 1.1, 2, 1.21),
        ("MULTIPLY", 0.5, 2000, 1e-30),
        ("MULTIPLY", 9, 999, 1e30),
    ],
)
def test_costs_stay_exact_and_finite(action, amount, steps, expected):
    cost = 1.0
    for _ in range(steps):
        cost = link_cost(UrlRule(action=action, amount=amount), cost)
    assert cost == expected
