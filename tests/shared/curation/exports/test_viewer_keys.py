"""A WACZ's blocks hold each capture under both readers' keys. `make test-peers` asks the viewer itself."""

from surt import surt

from hirsel.shared.curation.exports import wacz
from hirsel.shared.curation.exports.export_files import export
from hirsel.shared.curation.exports.selection import select
from hirsel.shared.runtime.services import open_services
from tests.shared.curation.exports.archives import SITE, Filling, Wacz
from tests.support.web import response

AS_THE_VIEWER_KEYS = {
    "/plain?b=2&a=1": "/plain?a=1&b=2",
    "/A%2Fb": "/a%2fb",
    "/b%41": "/b%41",
    "/folder/": "/folder/",
    "/c//d": "/c//d",
    "/e?b=1&b-c=2": "/e?b-c=2&b=1",
    "/f?PHPSESSID=" + "f" * 32: "/f?phpsessid=" + "f" * 32,
}


def test_both_keys_are_in_the_blocks(embedded_settings, tmp_path, monkeypatch):
    monkeypatch.setattr(wacz, "MOST_LINES_PLAIN", 0)
    with open_services(embedded_settings) as services:
        with Filling(services) as launch:
            for target in AS_THE_VIEWER_KEYS:
                launch.add(target, response(target))
        with services.db.read() as tx:
            selection = select(tx, "flock")
        export(services, selection, tmp_path / "a.wacz")
    index = Wacz(tmp_path / "a.wacz").index
    for target, key in AS_THE_VIEWER_KEYS.items():
        keys = [entry["key"] for entry in index if entry["url"] == SITE + target]
        assert keys == sorted({surt(SITE + target), f"test,flock){key}"})
