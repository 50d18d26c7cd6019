import socket
from contextlib import closing

import pytest

from hirsel.shared.base.errors import HirselError
from hirsel.shared.interop.heritrix.remote import Remote
from tests.shared.capture.logins.test_leaks import https


def test_another_machine_is_told_nothing_until_its_certificate_is_named(web, monkeypatch):
    site, look_up = https(web), socket.getaddrinfo
    site.page("/engine", "<engine/>")
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest, **more: look_up(site.host, *rest, **more))
    url = site.url().replace(site.host, "heritrix.test")
    with (
        closing(Remote(url, "ann", "pw", "job")) as remote,
        pytest.raises(HirselError, match="--fingerprint"),
    ):
        remote.engine_xml()
    assert site.hits == []
    with closing(Remote(url, "ann", "pw", "job", site.fingerprint)) as remote:
        assert b"<engine/>" in remote.engine_xml()
