"""Which sockets and streams bring content, and which only keep in touch."""

import json

import pytest

from hirsel.shared.rules.live_content import (
    Heard,
    PageSocket,
    carries_content,
    is_housekeeping,
    socket_omission,
    stream_omission,
)
from tests.support.web import prose

ARTICLE, SHELL = prose("article"), "Connecting"
LIBRARY = "e => this.handleMessage(e)"
LIST = "e => list.insertAdjacentHTML('beforeend', e.data)"


@pytest.mark.parametrize(
    "messages",
    [
        ["ping", "PING 17", "2", "o", "h", "pong"],
        [json.dumps({"type": "ping", "message": 1798883151 + n}) for n in range(9)],
        [json.dumps({"t": n}) for n in range(9)],
        [
            '0{"sid":"lv_VI97HAXpY6yYWAAAC","upgrades":["websocket"],"pingInterval":25000,"maxPayload":1000000}'
        ],
        [
            '{"event":"pusher:connection_established","data":"{\\"socket_id\\": \\"1.2\\", \\"timeout\\": 120}"}'
        ],
        ['{"command":"hello","protocols":["official-7","official-8"],"serverName":"a dev server"}'],
        ['{"type":"presence","names":["Ann Lee","Bo Berg","Cy Wu"]}', '{"online":3,"users":["a","b","c"]}'],
        ['[null,null,"room:1","presence_diff",{"joins":["Ann Lee","Bo Berg"]}]'],
        ["Connected to the server", "reload"],
    ],
)
def test_signals_are_no_content(messages):
    assert not carries_content(messages)


@pytest.mark.parametrize(
    "messages",
    [
        ["Sturmwarnung für die Küste"],
        ["ITEM-1", "ping", "ITEM-2", "ITEM-3"],
        ['{"type":"update","id":7,"rows":[{"team":"Ayr","goals":2},{"team":"Fife","goals":0}]}'],
        ['42["news",{"title":"明日は全国的に晴れるでしょう"}]'],
        [json.dumps({"type": "welcome", "posts": [prose("posts", 100)]})],
        ['{"online":3,"posts":["The ferry is late"]}'],
    ],
)
def test_words_are_content(messages):
    assert carries_content(messages)


def test_what_the_page_shows_already_is_no_loss():
    assert not carries_content(["The ferry is late"], "News The ferry is late")


@pytest.mark.parametrize(
    ("url", "protocols", "handlers", "messages", "text", "is_loss"),
    [
        pytest.param("/stream", [], LIBRARY, [], SHELL, True, id="a shell"),
        pytest.param("/ws", [], "e => app.rows = JSON.parse(e.data)", [], SHELL, True, id="a shell's state"),
        pytest.param("/ws", [], LIBRARY, ["The ferry is late"], ARTICLE, True, id="news is pushed"),
        pytest.param("/ws", [], LIST, [], ARTICLE, True, id="a list that must be asked for"),
        pytest.param("/ws", [], LIBRARY, [], ARTICLE, False, id="a whole page with a silent socket"),
        pytest.param("/ws", [], LIST, ["ping"], ARTICLE, False, id="pings"),
        pytest.param("/ws", [], "() => location.reload()", [], SHELL, False, id="reloads"),
        pytest.param("/", ["vite-hmr"], LIBRARY, [], SHELL, False, id="a development server"),
        pytest.param("/ws", [], "e => online.textContent = e.data", ["3"], SHELL, False, id="presence"),
        pytest.param("/ws", [], "", ["The ferry is late"], SHELL, False, id="nothing listens"),
    ],
)
def test_sockets(url, protocols, handlers, messages, text, is_loss):
    socket = PageSocket(f"http://site.test{url}", protocols, handlers)
    omission = socket_omission(socket, Heard(messages=messages), text, 0)
    assert bool(omission and not is_housekeeping(socket, "http://site.test/")) == is_loss


@pytest.mark.parametrize(
    ("body", "is_loss"),
    [
        (": keep alive\n\nretry: 500\n\ndata: 1\n\ndata: 2\n\ndata: 3\n\n", False),
        ("event: heartbeat\ndata: all is well here\n\n", False),
        ("event: ping\ndata: x\n\ndata: The ferry is late\n\n", True),
        ('{"title": "The ferry is late"}\n', True),
    ],
)
def test_streams(body, is_loss):
    assert bool(stream_omission("http://site.test/events", body)) == is_loss
