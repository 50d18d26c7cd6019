"""URLs that share a 64-bit hash stay apart. Here that hash is narrowed until every URL shares it."""

import json
import sys

from tests.support.running import Hirsel
from tests.support.web import links

_NARROWED = """from hashlib import blake2b
from hirsel.cli.main import main
from hirsel.shared.frontier import urls
urls.blake2b = lambda text, digest_size: blake2b(text if digest_size > 8 else b"", digest_size=digest_size)
main()"""


class Narrowed(Hirsel):
    def started(self, *words):
        return self.program(sys.executable, "-c", _NARROWED, *words)


def test_urls_with_one_short_hash_are_fetched_revisited_and_explained_apart(embedded_settings, web, tmp_path):
    hirsel, site = Narrowed(embedded_settings, tmp_path), web.site()
    site.page("/", links("/a", "/b"))
    for path in ("/a", "/b"):
        site.file(path, "the same bytes", "text/plain")
    hirsel.crawl([site.url()])
    archive = hirsel.crawl([site.url()])

    assert len(hirsel.query("SELECT DISTINCT url_key FROM captures WHERE warc_id IS NOT NULL")) == 1
    revisits = hirsel.query(
        "SELECT c.url, o.url AS original FROM captures c JOIN captures o ON o.id = c.original_id"
    )
    for path in ("/a", "/b"):
        assert site.asked(path) == 2 and len(archive.of(site.url(path), "revisit")) == 1
        assert (site.url(path), site.url(path)) in revisits
    changes = json.loads(hirsel.run("changes", "job", "--json").stdout)
    assert changes["new"] == changes["gone"] == changes["changed"] == []
    assert ".warc.gz" not in hirsel.run("why", "job", site.url("/never-linked")).stdout
