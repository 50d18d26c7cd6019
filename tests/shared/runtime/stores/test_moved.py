"""WARCs that have moved to a folder store."""

import json

from hirsel.shared.runtime.services import open_services
from tests.hirsel.server.archive.support import serving
from tests.shared.runtime.stores.moving import follow_the_move


def test_everything_follows_a_warc_to_its_store(hirsel, web, tmp_path):
    site, store = web.site(), tmp_path / "store"
    original = follow_the_move(hirsel, site, store)
    path, lines = f"/warcs/{original.path.name}", len(hirsel.query("SELECT * FROM cdx"))
    (copy,) = store.rglob(original.path.name)

    hirsel.run("index", store)
    assert {row.root for row in hirsel.query("SELECT root FROM warcs")} == {str(hirsel.settings.dir)}

    with open_services(hirsel.settings) as services, serving(services) as served:
        store.rename(tmp_path / "unmounted")
        assert served.owner.get(path).status_code == 503
        assert "once it can be read" in hirsel.run("export", "job", "-o", "x.wacz", status=1).stderr
        assert "keeps its lines" in hirsel.run("index", "--rebuild", status=1).stderr
        assert len(hirsel.query("SELECT * FROM cdx")) == lines
        (tmp_path / "unmounted").rename(store)

        copy.rename(tmp_path / "lost")
        assert served.owner.get(path).status_code == 410
        # No revisit is made of what is no longer there.
        assert hirsel.crawl([site.url()], conditional=True).of(site.url("/a"))[0].type == "response"
        (tmp_path / "lost").rename(copy)

    assert str(copy) in hirsel.run("job", "delete", "job", "--warcs").stdout
    assert not hirsel.query("SELECT * FROM cdx")
    assert json.loads(hirsel.run("audit", "--store", store, "--json").stdout)["ok"]
