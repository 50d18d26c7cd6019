"""The short form of `bench chaos`: one fault of each sort. Then each check is shown to notice damage."""

import gzip
from contextlib import ExitStack, closing
from copy import deepcopy
from http.client import HTTPConnection
from types import SimpleNamespace

import pytest

from bench.chaos.checks import judge
from bench.chaos.cluster import cluster_in
from bench.chaos.faults import plan
from bench.chaos.running import broken_run, unbroken_run
from bench.chaos.sites import Sites
from tests.conftest import started
from tests.shared.capture.browser.conftest import chromium  # noqa: F401
from tests.support import services
from tests.support.web import Web

pytestmark = [pytest.mark.peers, pytest.mark.timeout(1200)]

SEED, FAULTS, URLS_A_SITE = 1, 10, 60


@pytest.fixture(scope="module")
def run(chromium, tmp_path_factory):  # noqa: F811
    folder = tmp_path_factory.mktemp("chaos")
    with ExitStack() as stack:
        stack.callback(services.stop_all, ours := services.new_folder())  # the shared ones must stay up
        servers = [started(kind, ours) for kind in (services.RabbitMQ, services.PostgreSQL)]
        sites = Sites(stack.enter_context(closing(Web())), URLS_A_SITE)
        unbroken = unbroken_run(sites, folder / "unbroken")
        with cluster_in(folder, *servers, delete=False) as cluster:
            evidence, landed = broken_run(sites, cluster, plan(SEED, FAULTS), print)
        yield SimpleNamespace(sites=sites, unbroken=unbroken, evidence=evidence, landed=landed)


def failed_checks(run, evidence):
    return {check: found for check, found in judge(evidence, run.unbroken).items() if found}


def test_nothing_is_lost_and_no_host_is_hurried(run):
    assert failed_checks(run, run.evidence) == {}
    assert {fault.kind for fault in run.landed} >= {"kill", "freeze", "restart", "cut", "malformed"}


def copies_of_a_warc(evidence):
    """One that holds a capture which no other has."""
    urls = [line.url for line in evidence.indexes["the database"]]
    name = next(line.warc for line in evidence.indexes["the database"] if urls.count(line.url) == 1)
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
    lines = evidence.indexes["the database"]
    lines[0] = lines[0]._replace(offset=lines[0].offset + 1)


def package_twice(evidence, sites):
    evidence.sips |= {f"again-{name}": sip for name, sip in evidence.sips.items()}


def package_nothing(evidence, sites):
    evidence.sips.clear()


def hurry_a_host(evidence, sites):
    with closing(HTTPConnection(sites.app.host, sites.app.port, timeout=60)) as connection:
        for _ in range(10):
            connection.request("GET", "/robots.txt")
            connection.getresponse().read()
    evidence.rests = sites.rests()


def park_real_work(evidence, sites):
    evidence.parked.append(("uris-to-index.parked", b'{"version":1,"captures":[5]}'))


@pytest.mark.parametrize(
    ("damage", "check"),
    [
        (lose_a_warc, "urls"),
        (tear_a_warc, "warcs"),
        (change_a_block, "warcs"),
        (leave_a_warc_open, "warcs"),
        (drop_a_line, "index"),
        (shift_a_line, "index"),
        (package_twice, "packages"),
        (package_nothing, "packages"),
        (hurry_a_host, "delay"),
        (park_real_work, "unattended"),
    ],
)
def test_each_check_can_fail(run, damage, check):
    evidence = deepcopy(run.evidence)
    damage(evidence, run.sites)
    assert check in failed_checks(run, evidence)
