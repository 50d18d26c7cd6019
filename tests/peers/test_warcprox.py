"""What a real warcprox makes of `warcprox_meta`.

It does not fetch from localhost. On loopback we see only the answers that it gives by itself; for a crawl that it
records, the site is given an ordinary address in a network namespace that has no way out.
"""

import http.client
import json
import sys
from contextlib import closing, suppress

import pytest

from tests.peers.crawl_through_warcprox import SITE
from tests.peers.programs import installed, serving
from tests.support.ports import free_port
from tests.support.running import ROOT
from tests.support.waiting import eventually
from tests.support.web import links

pytestmark = pytest.mark.peers
both_schemes = pytest.mark.parametrize("scheme", ["http", "https"])


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    port = free_port()
    command = [
        installed("warcprox/bin/warcprox"),
        "--address",
        "127.0.0.1",
        "--port",
        port,
        "--max-threads",
        8,
    ]
    with serving(command, tmp_path_factory.mktemp("warcprox"), port):
        yield port


def write_record(port, meta):
    """A record that is handed to warcprox counts towards its buckets, as a fetch does."""
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    headers = {"WARC-Type": "resource", "Content-Type": "text/plain", "Warcprox-Meta": json.dumps(meta)}
    # When it refuses, it closes without reading the body, which can reset the connection.
    with closing(connection), suppress(ConnectionError):
        connection.request("WARCPROX_WRITE_RECORD", "http://records.test/note", b"a note", headers)
        return connection.getresponse().status
    return None


def proxied(site, scheme, port, meta):
    url = f"{scheme}://{site.host}:{site.port}/"
    return {"url": url, "proxy": f"127.0.0.1:{port}", "ignore_robots": True, "warcprox_meta": meta}


@both_schemes
def test_420_ends_its_seed_as_limit_while_others_go_on(laptop, web, port, scheme):
    spent, other = web.site(), web.site()
    other.page("/", links(*other.pages("/a", "/b")))
    meta = {"warc-prefix": "flock", "stats": {"buckets": [scheme]}, "limits": {f"{scheme}/total/urls": 1}}
    eventually(lambda: write_record(port, meta) == 420, 60)

    archive = laptop.crawl([proxied(spent, scheme, port, meta), other.url()])

    assert laptop.outcomes() == ["limit", "complete"]
    assert archive.holds(other, "/", "/a", "/b")
    assert not any(record.status == 420 for record in archive.records)
    assert not spent.hits


@both_schemes
def test_blocks_and_soft_limits_refuse_a_url_without_a_capture(laptop, web, port, scheme):
    blocked, slowed = web.site(), web.site()
    bucket = f"soft-{scheme}"
    soft = {"stats": {"buckets": [bucket]}, "soft-limits": {f"{bucket}/total/urls": 1}}
    eventually(lambda: write_record(port, soft) == 430, 60)
    blocks = {"blocks": [{"substring": blocked.host}]}
    seeds = [proxied(blocked, scheme, port, blocks), proxied(slowed, scheme, port, soft)]

    archive = laptop.crawl(seeds)

    logged = {row.url: row.status for row in laptop.query("SELECT url, status FROM captures")}
    assert [logged[seed["url"]] for seed in seeds] == [-5002, -5003]
    assert not any(archive.of(seed["url"]) for seed in seeds)
    assert not blocked.hits + slowed.hits


@pytest.mark.parametrize("name", ["limit", "errors"])
def test_a_crawl_that_it_records(laptop, name):
    # warcprox finds its own address by way of a default route. This one leads nowhere.
    network = f"ip link set lo up && ip address add {SITE}/32 dev lo && ip route add default dev lo"
    inside = f'{network} && cd "$0" && exec "$@"'
    script = (sys.executable, "-m", "tests.peers.crawl_through_warcprox", laptop.folder, name)
    installed("warcprox/bin/warcprox")
    with laptop.program("unshare", "--map-root-user", "--net", "sh", "-c", inside, ROOT, *script) as check:
        assert check.wait(280) == 0, laptop.output_of(check)
