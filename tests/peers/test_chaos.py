"""The short form of `bench chaos`: one fault of each sort. Then each check is shown to notice damage."""

import gzip
from contextlib import ExitStack, closing
from copy import deepcopy
from http.client import HTTPConnection
from types import SimpleNamespace

import pytest

from bench.chaos.checks import judge
from bench.chaos.cluster import cluster_in
from bench.chaos.plans import REQUIRED
from bench.chaos.rows import broken_rules
from bench.chaos.running import broken_run
from bench.chaos.sites import Sites
from tests.conftest import started
from tests.shared.capture.browser.conftest import chromium  # noqa: F401
from tests.support import services
from tests.support.web import Web

pytestmark = [pytest.mark.peers, pytest.mark.timeout(1200)]

SEED, URLS_A_SITE = 1, 100


@pytest.fixture(scope="module")
def run(chromium, tmp_path_factory):  # noqa: F811
    folder = tmp_path_factory.mktemp("chaos")
    with ExitStack() as stack:
        stack.callback(services.stop_all, ours := services.new_folder())  # the shared ones must stay up
        servers = [started(kind, ours) for kind in (services.RabbitMQ, services.PostgreSQL)]
        sites = Sites(stack.enter_context(closing(Web())), URLS_A_SITE)
        with cluster_in(folder, *servers, delete=False) as cluster:
            evidence = broken_run(sites, cluster, SEED, len(REQUIRED), print)
            yield SimpleNamespace(sites=sites, cluster=cluster, evidence=evidence)


def failed_checks(complaints):
    return {check: found for check, found in complaints.items() if found}


def test_nothing_is_lost_or_doubled_and_no_host_is_hurried(run):
    assert failed_checks(judge(run.evidence) | {"faults": []}) == {}


def test_each_sort_of_fault_lands(run):
    if not run.cluster.store.is_mount():
        assert {kind for kind, _ in set(REQUIRED) - set(run.evidence.landed)} == {"fill"}
        pytest.skip("A disk can be filled only with the right to mount one.")
    assert judge(run.evidence)["faults"] == []


def copies_of_a_warc(evidence):
    """One that holds a capture which no other has."""
    lines = [line for line in evidence.indexes["the table cdx"] if line.url.endswith(".txt")]
    urls = [line.url for line in lines if line.url not in evidence.optional]
    name = next(line.warc for line in lines if urls.count(line.url) == 1)
    return [path for path in evidence.files if path.name == name]


def lose_a_warc(evidence, sites):
    for path in copies_of_a_warc(evidence):
        del evidence.files[path]


def tear_a_warc(evidence, sites):
    for path in copies_of_a_warc(evidence):
        evidence.files[path] = evidence.files[path][:-3]


def change_a_block(evidence, sites):
    for path in copies_of_a_warc(evidence):
        records = gzip.decompress(evidence.files[path]).replace(b"Hirsel", b"Hirsle").split(b"WARC/1.1\r\n")
        evidence.files[path] = b"".join(gzip.compress(b"WARC/1.1\r\n" + each) for each in records[1:])


def leave_a_warc_open(evidence, sites):
    path = copies_of_a_warc(evidence)[0]
    evidence.files[path.with_suffix(".gz.open")] = evidence.files[path]


def drop_a_line(evidence, sites):
    evidence.indexes["south"].pop()


def shift_a_line(evidence, sites):
    lines = evidence.indexes["the table cdx"]
    lines[0] = lines[0]._replace(offset=lines[0].offset + 1)


def package_twice(evidence, sites):
    evidence.sips |= {f"again-{name}": sip for name, sip in evidence.sips.items()}


def package_nothing(evidence, sites):
    evidence.sips.clear()


def hurry_a_host(evidence, sites):
    with closing(HTTPConnection(sites.inbox.host, sites.inbox.port, timeout=60)) as connection:
        for _ in range(10):
            connection.request("GET", "/robots.txt")
            connection.getresponse().read()
    evidence.rests = sites.rests()


def park_real_work(evidence, sites):
    evidence.parked.append(("uris-to-index.parked", b'{"version":1,"captures":[5]}'))


def register_a_record_twice(evidence, sites):
    lines = evidence.indexes["the table captures"]
    lines.append(lines[0])


def skip_a_capture(check, whose):
    return lambda evidence, sites: evidence.copies[check][whose].got.pop()


def repeat_a_capture(check, whose):
    def damage(evidence, sites):
        got = evidence.copies[check][whose].got
        got.append(got[0])

    return damage


def never_restart_the_broker(evidence, sites):
    evidence.landed = [("kill", "indexer") if sort[1] == "rabbitmq" else sort for sort in evidence.landed]


def ask_for_one_more_fault(evidence, sites):
    evidence.faults_asked = len(evidence.landed) + 1


@pytest.mark.parametrize(
    ("damage", "check"),
    [
        (lose_a_warc, "urls"),
        (tear_a_warc, "warcs"),
        (change_a_block, "warcs"),
        (leave_a_warc_open, "warcs"),
        (drop_a_line, "index"),
        (shift_a_line, "index"),
        (register_a_record_twice, "index"),
        (skip_a_capture("subscribers", "east's subscriber to chaos"), "subscribers"),
        (repeat_a_capture("subscribers", "west's subscriber to inbox"), "subscribers"),
        (skip_a_capture("logs", "the packages' logs"), "logs"),
        (repeat_a_capture("logs", "the packages' logs"), "logs"),
        (skip_a_capture("search", "the search index"), "search"),
        (never_restart_the_broker, "faults"),
        (ask_for_one_more_fault, "faults"),
        (package_twice, "packages"),
        (package_nothing, "packages"),
        (hurry_a_host, "delay"),
        (park_real_work, "unattended"),
    ],
)
def test_each_check_can_fail(run, damage, check):
    evidence = deepcopy(run.evidence)
    damage(evidence, run.sites)
    assert set(judge(evidence)[check]) > set(judge(run.evidence)[check])


def one_row(table, where="TRUE"):
    return f"ctid = (SELECT ctid FROM {table} WHERE {where} LIMIT 1)"


A_PAGE = one_row("urls", "state = 'fetched' AND path = 'L' AND expiries = 0 AND tries = 1")
# Each is a change to the database, and the rule that must notice it.
BROKEN_ROWS = {
    "a URL has two rows": f"""UPDATE urls SET url = (SELECT url FROM seeds WHERE id = seed_id) WHERE {A_PAGE}""",
    "a seed has two rows": "UPDATE seeds SET url = 'the same'",
    "a URL was left waiting": f"UPDATE urls SET state = 'leased' WHERE {A_PAGE}",
    "a capture was left waiting": f"UPDATE captures SET to_extract = TRUE WHERE {one_row('captures')}",
    "a token is still lent": f"UPDATE tokens SET lent = 1 WHERE {one_row('tokens')}",
    "a URL was captured again for no reason": f"""
        INSERT INTO captures (launch_id, url_key, url, path, logged_at, status, notes)
        SELECT launch_id, 0, url, path, 0, 200, '' FROM urls WHERE {A_PAGE}""",
    "URLs": f"UPDATE url_tallies SET urls = urls + 1 WHERE {one_row('url_tallies')}",
    "answers": f"UPDATE answer_tallies SET bytes = bytes + 1 WHERE {one_row('answer_tallies')}",
    "the installation's totals": "UPDATE fetch_totals SET items = items - 1",
    "a seed's items": f"UPDATE seeds SET items = items + 1 WHERE {one_row('seeds')}",
    "a launch's items and bytes": "UPDATE launches SET bytes = bytes + 1",
    "a fetched URL has no record": f"UPDATE urls SET capture_id = capture_id + 1 WHERE {A_PAGE}",
    "max_items is not exact": "UPDATE seeds SET items = items + 1 WHERE stopped_by IS NOT NULL",
}


@pytest.mark.parametrize("rule", BROKEN_ROWS)
def test_each_rule_of_the_database_can_fail(run, rule):
    with run.cluster.connect() as connection, connection.transaction(force_rollback=True):
        connection.execute(BROKEN_ROWS[rule])
        complaints = broken_rules(connection, run.sites.max_items)
    assert any(each.startswith(f"{rule}:") for found in complaints.values() for each in found)
