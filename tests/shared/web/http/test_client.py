import asyncio
import os
import socket
import ssl
import threading

import pytest
import trustme

from hirsel.shared.base.errors import TransientError
from hirsel.shared.web.http import FetchError, Request
from hirsel.shared.web.http.client import HttpClient
from tests.shared.web.http.replies import HI, OK, REPLIES

PAGE = OK + HI
META = [("Warcprox-Meta", "{}")]
STAGED = {"site.test": "127.0.0.1"}


@pytest.fixture
def tls(tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    return context


def local(port, scheme="http"):
    return f"{scheme}://127.0.0.1:{port}/"


def failure(rig, url, **options):
    with pytest.raises(FetchError) as caught:
        rig.fetch(url, **options)
    return caught.value


@pytest.mark.parametrize("name", REPLIES)
def test_reply_is_kept_exactly(rig, name):
    got = rig.fetch(local(rig.site(REPLIES[name][0])))
    assert (b"".join(got.wire()), got.status, b"".join(got.payload()), not got.truncated) == REPLIES[name]
    assert [got.request] == rig.heard


@pytest.mark.parametrize(
    ("replies", "connections"),
    [
        ([PAGE, PAGE], 1),
        ([PAGE], 2),
        ([PAGE, b""], 2),
        ([PAGE + b"junk", PAGE], 2),
        ([PAGE, b"late junk" + PAGE], 2),
    ],
)
def test_connection_is_reused_only_while_it_is_sound(rig, replies, connections):
    url = local(rig.site(*replies))
    assert [b"".join(rig.fetch(url).wire()) for _ in range(2)] == [PAGE, PAGE]
    assert len(rig.writers) == connections


def test_guard_holds_despite_a_kept_connection_or_a_proxy(rig):
    port = rig.site(PAGE, PAGE)
    url = f"http://site.test:{port}/"
    rig.fetch(url, resolve=STAGED)
    assert failure(rig, url, resolve=STAGED, allowed=()).code == -5002
    assert failure(rig, f"http://localhost:{port}/", allowed=(), proxy=local(port)).code == -5002
    assert len(rig.heard) == 1


def test_limits(rig):
    url = local(rig.site(OK + b"\r\n" + b"x" * 500, None))
    assert (cut := rig.fetch(url, max_size=100)).size == 100 and cut.truncated == "length"
    # Long enough for the head to arrive first on a busy machine. Without it, the fetch fails.
    assert (cut := rig.fetch(url, idle_timeout=4)).stalled and cut.truncated == "time"
    assert not (cut := rig.fetch(url, total_timeout=4, idle_timeout=60)).stalled and cut.truncated == "time"
    assert rig.fetch(url, wants=lambda status, headers: False).unwanted


def test_failures(rig):
    assert failure(rig, local(rig.site(b""))).code == -3
    assert failure(rig, local(rig.site(None)), idle_timeout=0.2).code == -4
    assert failure(rig, local(rig.site(PAGE)), headers=[("A", "b\r\nC: d")]).code == -7
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert "refused" in failure(rig, local(deaf.getsockname()[1])).reason


def test_cancelling_closes_the_socket(rig):
    request = Request(local(rig.site(None)), allowed=["127.0.0.0/8"])
    with pytest.raises(TimeoutError):
        rig.runner.run(asyncio.wait_for(rig.client.fetch(request), 0.2))
    rig.runner.run(asyncio.wait_for(rig.writers[0].wait_closed(), 5))


def test_large_body_goes_through_disk(rig, tmp_path):
    body = os.urandom(3_000_000)
    url = local(rig.site(OK + b"\r\n" + body))
    assert b"".join(rig.fetch(url).payload()) == body
    (tmp_path / "file").touch()
    rig.client = HttpClient(tmp_path / "file")
    with pytest.raises(TransientError):
        rig.fetch(url)


def test_password_is_sent_but_not_kept(rig):
    got = rig.fetch(f"http://u:p@127.0.0.1:{rig.site(PAGE)}/")
    assert b"Basic dTpw" in rig.heard[0] and b"dTpw" not in got.request
    assert got.masked == ("Authorization",)


def test_ipv6(rig):
    try:
        port = rig.site(PAGE, host="::1")
    except (OSError, IndexError):
        pytest.skip("no IPv6 loopback")
    assert rig.fetch(f"http://[::1]:{port}/").address == "::1"


def test_slow_names_do_not_hold_up_others(rig, monkeypatch):
    release = threading.Event()

    def answer(host, *_, **__):
        if b"slow" in host:
            release.wait(10)
        return [(socket.AF_INET, 0, 0, "", ("127.0.0.1", 0))]

    async def race():
        slow = asyncio.gather(*(rig.client.addresses(f"{n}.slow.test", {}) for n in range(600)))
        quick = await asyncio.wait_for(rig.client.addresses("quick.test", {}), 5)
        release.set()
        await slow
        return quick

    monkeypatch.setattr(socket, "getaddrinfo", answer)
    assert rig.runner.run(race()) == ["127.0.0.1"]


def test_bad_certificate_is_noted(rig, tls):
    port = rig.site(PAGE, tls=tls)
    assert rig.fetch(local(port, "https")).notes == []
    assert rig.fetch(f"https://site.test:{port}/", resolve=STAGED).notes == ["tls:hostname-mismatch"]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_old_tls_without_close_notify(rig, tls):
    async def abrupt(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(OK + b"\r\nhi")
        writer.transport.abort()

    tls.set_ciphers("ALL:@SECLEVEL=0")
    tls.minimum_version = tls.maximum_version = ssl.TLSVersion.TLSv1
    got = rig.fetch(local(rig.serve(abrupt, tls=tls), "https"))
    assert (b"".join(got.payload()), got.truncated) == (b"hi", None) and "tls:TLSv1" in got.notes


def test_proxy_headers_reach_only_the_proxy(rig):
    port = rig.site(PAGE)
    rig.fetch(local(port), proxy_headers=META)
    got = rig.fetch("http://site.test/", proxy=f"http://u:p@127.0.0.1:{port}", proxy_headers=META)
    assert [b"Warcprox" in head and b"dTpw" in head for head in (*rig.heard, got.request)] == [
        False,
        True,
        False,
    ]
    assert b"Warcprox" not in rig.heard[0] + got.request and got.address is None


@pytest.mark.parametrize("scheme", ["http", "https"])
@pytest.mark.parametrize("role", ["warcprox", "other"])
def test_meta_enters_a_tunnel_only_for_warcprox(rig, tls, role, scheme):
    port = rig.site(PAGE, tls=tls)
    proxy = local(rig.proxy(port, role, tls if scheme == "https" else None), scheme)
    assert rig.fetch(local(port, "https"), proxy=proxy, proxy_headers=META).status == 200
    assert [b"Warcprox" in head for head in rig.heard] == [False, True, role == "warcprox"]


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_proxys_refusal_is_not_the_sites_reply(rig, scheme):
    proxy = local(rig.site(b"HTTP/1.1 420 Limit\r\nWarcprox-Meta: {}\r\n" + HI))
    assert failure(rig, f"{scheme}://site.test/", proxy=proxy).status == 420


@pytest.mark.parametrize("scheme", ["socks4", "socks4a", "socks5", "socks5h"])
def test_socks(rig, tls, scheme):
    port = rig.site(PAGE, tls=tls)
    got = rig.fetch(local(port, "https"), proxy=local(rig.socks(port), scheme), proxy_headers=META)
    assert [got.request] == rig.heard and got.address is None


@pytest.mark.parametrize("scheme", ["socks5", "socks5h"])
def test_socks_credentials(rig, scheme):
    port = rig.site(PAGE)
    address = f"127.0.0.1:{rig.socks(port, login=bytes([1, 3]) + b'u@x' + bytes([4]) + b'p:/w')}"
    got = rig.fetch(local(port), proxy=f"{scheme}://u%40x:p%3A%2Fw@{address}")
    assert [got.request] == rig.heard and b"Authorization" not in got.request
    refused = failure(rig, local(port), proxy=f"{scheme}://u%40x:hunter2@{address}")
    assert refused.code == -2 and "authentication" in refused.reason and "hunter2" not in refused.reason
    assert len(rig.heard) == 1


def test_a_dead_address_gives_way_to_the_next_which_is_then_remembered(rig, monkeypatch):
    port = rig.site(b"HTTP/1.0 200 OK\r\n\r\n")
    answers = [(socket.AF_INET, 0, 0, "", (address, 0)) for address in ("127.0.0.2", "127.0.0.1")]
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: answers)
    with socket.socket() as first:
        first.bind(("127.0.0.2", port))
        assert rig.fetch(f"http://site.test:{port}/").address == "127.0.0.1"
        first.listen()  # were it tried again, it would now accept and never answer
        assert rig.fetch(f"http://site.test:{port}/").address == "127.0.0.1"
