"""What the room refuses: too much from one reader, and settings that would be unsafe."""

import asyncio
import socket
from contextlib import AsyncExitStack, ExitStack

import pytest
from starlette.exceptions import HTTPException

from hirsel.room import connections, gateway, turns
from hirsel.room.server import running_room
from hirsel.room.turns import Lane
from hirsel.server.sockets import listen
from hirsel.shared.runtime.services import open_services
from tests.hirsel.server.archive.support import client_of
from tests.support.in_process import laptop  # noqa: F401


@pytest.fixture
def room(embedded_settings):
    with (
        open_services(embedded_settings) as services,
        listen("127.0.0.1", 0, "") as listener,
        running_room(services, listener, None) as server,
    ):
        yield server.url, listener.getsockname()


def test_one_reader_waits_and_is_refused_while_another_is_served(monkeypatch):
    monkeypatch.setattr(turns, "MOST_WAITING", 2)

    async def crowd():
        lane = Lane(at_once=2, for_one_reader=1)
        async with AsyncExitStack() as later:
            async with lane.share("greedy"):
                waiting = asyncio.create_task(later.enter_async_context(lane.share("greedy")))
                await asyncio.sleep(0)
                with pytest.raises(HTTPException, match="429"):
                    await later.enter_async_context(lane.share("greedy"))
                await later.enter_async_context(lane.share("another"))
                assert not waiting.done()
            await waiting
            monkeypatch.setattr(turns, "LONGEST_WAIT", 0)
            with pytest.raises(HTTPException, match="503"):
                await later.enter_async_context(lane.share("greedy"))

    asyncio.run(crowd())


def test_a_request_that_never_ends_is_dropped(room, monkeypatch):
    monkeypatch.setattr(connections, "SECONDS_FOR_A_REQUEST", 0.1)
    with socket.create_connection(room[1], 60) as slow:
        slow.sendall(b"GET / HTTP/1.1\r\nHost: a")
        assert slow.recv(1) == b""


def test_one_address_cannot_take_every_connection(room, monkeypatch):
    monkeypatch.setattr(connections, "MOST_FROM_ONE_ADDRESS", 1)

    def connect(source):
        return held.enter_context(socket.create_connection(room[1], 60, (source, 0)))

    def is_answered(connection):
        connection.sendall(b"GET /robots.txt HTTP/1.1\r\nHost: a\r\n\r\n")
        return connection.recv(12) == b"HTTP/1.1 200"

    with ExitStack() as held:
        assert is_answered(connect("127.0.0.9"))
        assert connect("127.0.0.9").recv(1) == b""
        assert all(is_answered(connect(each)) for each in ("127.0.0.8", "127.0.0.1", "127.0.0.1"))


def test_an_empty_room_shows_nothing_and_takes_no_large_body(room, monkeypatch):
    monkeypatch.setattr(gateway, "MOST_POSTED", 10)
    with client_of(room[0]) as reader:
        assert "No collections have been published" in reader.get("/").text
        assert "No pages found" in reader.get("/search?q=a").text
        assert reader.post("/archive/mp_/http://a.test/", content=b"x" * 11).status_code == 413


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("URL", "https://staff.example.org:443/", "host name or port of its own"),
        ("URL", "https://example.org/archive", "a URL with no path"),
        ("LOGO", "missing.svg", "there is no file"),
        ("LOGO", "logo.html", "ends in .svg"),
        ("CONTACT", "javascript:alert(1)", "a URL or an e-mail address"),
    ],
)
def test_a_wrong_setting_is_refused(laptop, monkeypatch, name, value, said):  # noqa: F811
    monkeypatch.setattr("hirsel.shared.base.signals.stop_on", lambda *signals: None)  # they are pytest's
    monkeypatch.setattr("hirsel.shared.runtime.heartbeats.logs.log_as", lambda *words: None)
    laptop.env |= {"HIRSEL_PUBLIC_URL": "https://staff.example.org", f"HIRSEL_ROOM_{name}": value}
    assert said in laptop.run("serve", "--port", 0, "--no-replay", status=2).stderr
