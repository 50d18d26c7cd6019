"""A seed typed without a scheme, on a host that speaks only https."""

import asyncio
import socket
import ssl
from contextlib import ExitStack

import pytest
import trustme

from tests.support.in_process import InProcess
from tests.support.web import links


def test_https_is_tried_when_http_is_refused(embedded_settings, tmp_path, web):
    hirsel, secure, down = InProcess(embedded_settings, tmp_path), web.site(), web.site()
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert(secure.host).configure_cert(tls)
    with ExitStack() as stack:
        # A port that is bound refuses connections until it is listened on.
        ports = {}
        for place in [(site.host, port) for site in (secure, down) for port in (80, 443)]:
            ports[place] = stack.enter_context(socket.socket())
            try:
                ports[place].bind(place)
            except OSError:
                pytest.skip("ports 80 and 443 cannot be had here")

        def serve(site, scheme, port, context=None):
            site.scheme, site.port = scheme, port
            site.page("/", links(*site.pages("/a")))
            start = asyncio.start_server(site.serve, sock=ports[site.host, port].dup(), ssl=context)
            web._servers.append(asyncio.run_coroutine_threadsafe(start, web._loop).result())

        serve(secure, "https", 443, tls)
        hirsel.crawl([secure.host, down.host], retry_delay=0.01)
        assert [seed["outcome"] for seed in hirsel.report()["seeds"]] == ["complete", "failed"]
        assert secure.asked("/a") == 1

        serve(down, "http", 80)
        hirsel.run("job", "retry", "job")
        hirsel.crawl([secure.host, down.host], retry_delay=0.01)
        assert [seed["outcome"] for seed in hirsel.report()["seeds"]] == ["complete", "complete"]
