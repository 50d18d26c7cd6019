"""Content that comes over a WebSocket or an endless stream makes a seed partial. Keeping in touch does not."""

import threading
from contextlib import ExitStack, suppress

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from tests.shared.curation.reports.test_partial import SHELL, Cases
from tests.support.web import response

SHOW = "e => document.body.append(e.data)"
STREAM = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"


@pytest.fixture
def socket_at():
    """Starts a WebSocket server on a site's host, which says its messages and notes what it is told."""
    with ExitStack() as stack:

        def start(site, *messages):
            def talk(connection):
                for message in messages:
                    connection.send(message)
                with suppress(ConnectionClosed):
                    start.told += list(connection)

            server = stack.enter_context(serve(talk, site.host, 0))
            threading.Thread(target=server.serve_forever, daemon=True).start()
            return f"ws://{site.host}:{server.socket.getsockname()[1]}/ws"

        start.told = []
        yield start


def script(address, handler=SHOW):
    return f"const s = new WebSocket('{address}'); s.onopen = () => s.send('delete'); s.onmessage = {handler}"


def test_only_content_is_a_loss(chromium, laptop, web, socket_at):
    cases = Cases(web)
    pushed = cases.add("pushed", "websocket")
    address = socket_at(pushed, "ping", "The ferry is late")
    pushed.page("/", f"<script>{script(address)}</script>")
    site = cases.add("a shell", "websocket")
    site.routes["/"] = response(SHELL % script(socket_at(site), "e => draw(e)"))
    site = cases.add("a worker's", "websocket")
    site.routes["/w.js"] = response(
        script(socket_at(site, "The ferry is late"), "e => postMessage(e.data)"), "text/javascript"
    )
    site.page("/", f"<script>new Worker('/w.js').onmessage = {SHOW}</script>")
    site = cases.add("pings and presence")
    address_of_pings = socket_at(site, "ping", '{"type": "presence", "names": ["Ann", "Bo", "Cy"]}')
    site.page("/", f"<script>{script(address_of_pings)}</script>")
    site = cases.add("a socket that is gone")
    site.routes["/"] = response(SHELL % script("/ws"))
    blocked = cases.add("blocked")
    blocked.routes["/"] = response(SHELL % script("/ws"))
    cases.seeds["blocked"]["scope"] = {"blocks": [{"substring": "ws://"}]}
    site = cases.add("all but the site is blocked", "websocket")
    site.routes["/"] = response(SHELL % script(socket_at(site), "e => draw(e)"))
    cases.seeds["all but the site is blocked"]["scope"] = {"blocks": [{"regex": r"^(?!http://127\.).*"}]}
    order = cases.add("an address that orders a change", "websocket")
    order.routes["/"] = response(SHELL % script("/posts/7/delete"))
    for name, causes, event in [("news", ["stream_cut"], b"The ferry is late"), ("a pulse", [], b"ping")]:
        site = cases.add(name, *causes)
        site.routes["/events"] = STREAM + b"data: %b\n\n" % event  # and the connection stays open
        site.page("/", f"<script>new EventSource('/events').onmessage = {SHOW}</script>")

    laptop.run("crawl", laptop.job(list(cases.seeds.values()), render="auto"))

    detail = f"{address} sends content that the page lacks without it"
    assert f"{pushed.url()}: {detail}" in cases.check(laptop)["pushed"]
    assert laptop.report()["seeds"][0]["omissions"] == [
        {"url": pushed.url(), "cause": "websocket", "detail": detail}
    ]
    assert f"not held: {pushed.url()} ({detail})" in laptop.run("report", "job").stdout
    assert f"Not all of it is held: {detail}." in laptop.run("why", "job", pushed.url()).stdout
    assert socket_at.told == []
    assert not (blocked.asked("/ws") or order.asked("/posts/7/delete"))
