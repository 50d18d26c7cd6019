"""Which fields of a POST go into a WACZ's index. `make test-peers` asks ReplayWeb.page itself."""

import pytest

from hirsel.shared.curation.exports.export_files import export
from hirsel.shared.curation.exports.selection import select
from hirsel.shared.runtime.services import open_services
from tests.shared.curation.exports.archives import Filling, Wacz
from tests.support.web import response

A, B, C = "5f3a09c1d2", "77be01aa93", "c0ffee1234"
LONG = "x=" + "y" * 600
# By path: each launch's bodies, and those in the index if they differ.
CASES = {
    "named": ([[f"do=more&csrf={A}", f"do=more&page=2&csrf={B}"]], ["do=more&page=!", "do=more&page=2"]),
    "unnamed": ([[f"page=1&sig={A}", f"page=2&sig={B}"]], ["page=1", "page=2"]),
    "long": ([[f"{LONG}&page=1", f"{LONG}&page=2"]], ["page=1", "page=2"]),
    "ids": ([[f"page=1&id={A}", f"page=1&id={B}", f"page=2&id={C}"]], None),
    "cursors": ([[f"n=1&cursor={A}", f"n=2&cursor={B}"]], None),
    "blank": ([[f"page=&csrf={A}", f"page=2&csrf={B}"]], None),
    "by-launch": ([[f"page={n}&nonce={each}" for n in (1, 2)] for each in (A, B)], None),
}


@pytest.fixture
def index(embedded_settings, tmp_path):
    with open_services(embedded_settings) as services:
        for number in (0, 1):
            with Filling(services, date=f"2026-0{number + 1}-10T12:00:00Z") as launch:
                for path, (launches, _) in CASES.items():
                    for body in launches[number] if number < len(launches) else ():
                        head = f"POST /{path} HTTP/1.1\r\nContent-Type: application/x-www-form-urlencoded"
                        launch.add(
                            f"/{path}", response(body, "text/xml"), request=f"{head}\r\n\r\n{body}".encode()
                        )
        with services.db.read() as tx:
            selection = select(tx, "flock", earliest="2026")
        export(services, selection, tmp_path / "a.wacz")
    return Wacz(tmp_path / "a.wacz").index


def test_only_fields_that_would_mislead_the_viewer_are_left_out(index):
    for path, (launches, expected) in CASES.items():
        bodies = sorted(each["requestBody"] for each in index if each["url"].endswith(f"/{path}"))
        assert bodies == sorted(expected or [body for launch in launches for body in launch]), path
    assert f"test,flock)/unnamed?__wb_method=post&page=1&sig={A}" in [each["key"] for each in index]
