"""Imported captures, as `wacz validate` and ReplayWeb.page see them once they are exported."""

import pytest
from playwright.sync_api import expect

from tests.peers.test_wacz import PATIENCE, chromium  # noqa: F401
from tests.peers.webrecorder import validate, viewing
from tests.shared.curation.imports.files import blog, imported, wget

pytestmark = pytest.mark.peers


def test_wgets_revisits_are_exported_as_a_valid_wacz_that_replays(hirsel, web, chromium, tmp_path):  # noqa: F811
    site, export = blog(web), tmp_path / "job.wacz"
    imported(hirsel, wget(tmp_path, "first", "--recursive", site.url()))
    imported(hirsel, wget(tmp_path, "second", "--recursive", "--warc-dedup=first.cdx", site.url()))
    hirsel.run("export", "job", "--launch", "2", "-o", export)
    checked = validate(export)
    assert checked.returncode == 0, checked.stdout + checked.stderr
    with viewing(chromium, web.site(), export, site.url("/lambing"), "2099") as tab:
        page = tab.frame_locator("iframe").frame_locator("iframe")
        expect(page.get_by_text("The gimmers were counted")).to_be_visible(timeout=PATIENCE)
