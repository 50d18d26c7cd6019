"""A curator imports a damaged file, reads what it lacks, and mends it with a sound copy."""

from playwright.sync_api import expect

from tests.hirsel.server.api.conftest import api_on
from tests.shared.curation.imports.files import by_record, page

WARC = by_record(page(f"/{n}") for n in range(20))


def choose(curator, name, content):
    curator.field("Files").set_input_files({"name": name, "mimeType": "application/gzip", "buffer": content})


def test_importing_a_damaged_file_and_then_a_sound_one(curator, settings):
    with api_on(settings, api_max_body=2000) as api:
        curator.sign_in(api.base_url)
        curator.press("Import files…")
        choose(curator, "cut.warc.gz", WARC[:-50])
        curator.fill({"Job": "old-site"})
        assert not curator.flaws()
        curator.press("Import")
        curator.sees("Imported 19 captures as run 1. Faults were found in 1 file.")
        expect(curator.page.get_by_role("heading", name="old-site")).to_be_visible()
        curator.sees("the file is cut off inside this record")
        curator.sees("1 partial")
        curator.page.set_viewport_size({"width": 375, "height": 700})
        assert not curator.flaws()

        curator.press("Import other copies…")
        choose(curator, "whole.warc.gz", WARC)
        curator.press("Import")
        curator.sees("damaged, and replaced by whole.warc.gz")
        curator.sees("1 complete")
