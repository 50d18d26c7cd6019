"""From a crawl to a store, and then everything that must follow its WARCs there."""

import json
import random
import shutil
import zipfile
from dataclasses import replace

from hirsel.agents.cataloguer.archive import Archive
from hirsel.server import read_keys
from hirsel.shared.runtime.services import open_services
from hirsel.shared.runtime.settings import load_settings
from tests.hirsel.server.archive.support import serving
from tests.support.web import links, response


def preserve(hirsel, address, job="job"):
    with hirsel.started("preserve", job, "--store", address, "--delete-local", "--json") as process:
        assert process.wait(250) == 0, hirsel.output_of(process)
    assert {each["stage"] for each in json.loads(hirsel.output_of(process)[0])["packages"]} == {"done"}
    shutil.rmtree(hirsel.settings.dir / "repository")  # which has copies of its own
    assert not list(hirsel.settings.dir.rglob("*.warc.gz*"))


def furnish(site):
    """Its front page answers a conditional request with 304, so its links must come from the original."""
    front = response(site.html("/", links("/a", "/large")), headers=['ETag: "1"'])
    site.routes["/"] = lambda hit: response("", status=304) if "if-none-match" in hit.headers else front
    site.page("/a")
    site.file("/large", random.Random(1).randbytes(1_500_000), "application/octet-stream")


def follow_the_move(hirsel, site, address):
    """Leaves two launches in the store, the second of revisits."""
    furnish(site)
    original = hirsel.crawl([site.url()], conditional=True).of(site.url("/a"))[0]
    stored_bytes = original.path.read_bytes()
    lines = hirsel.query("SELECT * FROM cdx ORDER BY start")
    for name in ("before.jsonl", "before.cdxj"):
        hirsel.run("export", "job", "-o", name)

    preserve(hirsel, address)

    for suffix in ("jsonl", "cdxj"):
        hirsel.run("export", "job", "-o", f"after.{suffix}")
        before, after = (hirsel.folder / f"{when}.{suffix}" for when in ("before", "after"))
        assert after.read_bytes() == before.read_bytes() != b""
    (warc,) = hirsel.report()["warcs"]
    assert warc["path"] == warc["stored"] and warc["path"].endswith(f"/warcs/job/{original.path.name}")
    with open_services(hirsel.settings) as services, services.db.write() as tx:
        tx.run("DELETE FROM cdx")
    hirsel.run("index", "--rebuild")
    assert [row[1:] for row in hirsel.query("SELECT * FROM cdx ORDER BY start")] == [row[1:] for row in lines]
    for node in ("another-node", hirsel.settings.node):
        settings = replace(load_settings(environ=hirsel.env), node=node)
        with open_services(settings) as services, serving(services) as served:
            hit = served.owner.get("/cdx", params={"url": site.url("/a"), "output": "json"}).text
            assert original.path.name in hit
            path, last = f"/warcs/{original.path.name}", original.offset + original.length - 1
            record = served.wayback.get(path, headers={"Range": f"bytes={original.offset}-"})
            assert record.content == stored_bytes[original.offset : last + 1]
            with services.db.write() as tx:
                read_keys.revoke(tx, node)
            assert served.owner.get(path).content == stored_bytes
            assert (
                Archive(services).read(site.url("/a"), "2030" + "01" * 5, None, 10**6).body
                == original.payload
            )

    again = hirsel.crawl([site.url()], conditional=True)

    assert [(each.type, each.status) for path in site.routes for each in again.of(site.url(path))] == [
        ("revisit", 304),
        ("revisit", 200),
        ("revisit", 200),
    ]
    hirsel.run("export", "job", "-o", "revisits.wacz")
    with zipfile.ZipFile(hirsel.folder / "revisits.wacz") as wacz:
        packed = b"".join(wacz.read(name) for name in wacz.namelist() if name.startswith("archive/"))
    assert stored_bytes[original.offset : last + 1] in packed
    preserve(hirsel, address)
    audit = json.loads(hirsel.run("audit", "--store", address, "--json").stdout)
    assert audit["ok"] and audit["revisits"] >= 3
    return original
