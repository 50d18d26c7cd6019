"""A job's long lists are stored, loaded and compiled once, however many seeds add to them."""

import msgspec
import pytest

from hirsel.shared.frontier import profiles, seeds
from hirsel.shared.frontier.launch import backlog, new_launches
from hirsel.shared.frontier.launch.relaunch import job_as_launched
from hirsel.shared.frontier.reach_hashes import reach_of
from hirsel.shared.frontier.urls import hash64
from hirsel.shared.jobs.describe import seed_as_json
from hirsel.shared.jobs.load import job_from_data
from hirsel.shared.rules.conditions import RuleChain, matches
from hirsel.shared.rules.job_model import AddedBlock, ScopeRule
from hirsel.shared.runtime.db import batches

MANY = range(60)
LISTS = {
    "scope": {
        "blocks": [{"substring": f"/job-block-{n}/"} for n in MANY],
        "accepts": [{"domain": f"job-accept-{n}.test"} for n in MANY],
    },
    "policy": {
        "url_rules": [
            *({"pattern": f"job-rule-{n}$", "match": "MATCHES", "action": "ADD", "amount": 2} for n in MANY),
            {"action": "ADD", "amount": 1},
        ]
    },
    "resolve": {f"job-host-{n}.test": "192.0.2.1" for n in MANY},
    "proxy": "http://ewe:hush@proxy.test:8080",
}


def own(n):
    scope = {"blocks": [{"substring": f"/own-{n}/"}], "accepts": [{"domain": f"own-{n}.test"}]}
    return {"url": f"http://site{n}.test/", "scope": scope, "policy": {"limits": {"max_items": n + 1}}}


@pytest.fixture
def job():
    return job_from_data(
        {"id": "job", **LISTS, "seeds": [*map(own, range(9)), "http://plain.test/"]}, "job"
    ).job


def test_each_list_is_stored_once_and_every_seed_has_all_of_it(frontier, job, monkeypatch):
    monkeypatch.setattr(batches, "AT_ONCE", 4)
    launch, _ = frontier.do(new_launches.start_or_join, job)
    backlog.work_off(frontier.db, launch.id)
    stored = "".join(text for (text,) in frontier.rows("SELECT settings FROM profiles"))
    assert [stored.count(f"job-{name}-59") for name in ("block", "accept", "rule", "host")] == [1] * 4
    assert "hush" not in stored

    profiles._cache_for.cache_clear()  # as in another process
    assert frontier.do(job_as_launched, launch).seeds == job.seeds
    one, other = frontier.do(seeds.load, [1, 2]).values()
    assert RuleChain(one.settings.scope.blocks).lists[0] is RuleChain(other.settings.scope.blocks).lists[0]
    paths = {"job-block-59": "blocks[59]", "own-0": "blocks[60]", "own-1": "added_blocks[0]"}
    scope = one.scope((AddedBlock(substring="/own-"),))
    assert {path: scope.blocked(f"{one.url}{path}/").rule for path in paths} == paths


def test_check_shows_the_merged_lists(job):
    shown = seed_as_json(job.seeds[3])
    assert shown["scope"]["blocks"] == [*LISTS["scope"]["blocks"], {"substring": "/own-3/"}]
    assert len(shown["policy"]["url_rules"]) == 61 and "hush" not in shown["proxy"]


def test_a_reach_is_the_hash_that_was_stored_before(job):
    for settings in (job.seeds[0].settings, job.defaults, type(job.defaults)()):
        scope, network = settings.scope, (sorted(settings.resolve.items()), [])
        whole = (scope.covers, list(scope.accepts), scope.max_hops_off, (), network)
        assert reach_of(settings) == hash64(msgspec.json.encode(whole).decode())


def test_a_long_list_matches_as_its_rules_do_one_by_one():
    rules = [ScopeRule(substring=f"/page-{n}/") for n in MANY]
    rules += [
        ScopeRule(domain="Bücher.test"),
        ScopeRule(surt="http://(test,surt,)/a b"),
        ScopeRule(ssurt="test,ssurt,//"),
        ScopeRule(regex=r".*\.zip"),
        ScopeRule(substring="?q"),
        AddedBlock(domain="www.twin.test"),
        ScopeRule(domain="both.test", substring="/x"),
    ]
    hosts = ("a.bücher.test", "surt.test", "ssurt.test", "twin.test", "both.test", "other.test")
    urls = [
        f"http://{host}{path}" for host in hosts for path in ("/a%20b", "/x", "/f.zip", "/?q", "/page-7/")
    ]
    expected = [next(((n, rule) for n, rule in enumerate(rules) if matches(rule, url)), None) for url in urls]
    assert [RuleChain(tuple(rules)).first_match(url, ()) for url in urls] == expected
    assert {each and each[0] for each in expected} == {None, 7, *range(60, 67)}
