import html

from playwright.sync_api import expect

from hirsel.shared.curation.search.index_updates import catch_up
from hirsel.shared.frontier.launch import memberships
from tests.agents.cataloguer.samples import pdf
from tests.hirsel.console.support import MARKUP, PHONE
from tests.shared.curation.search.support import launch, page
from tests.support.web import response


def test_searching(curator, api):
    services, markup = api.services, html.escape(MARKUP)
    pages = {
        "/tram": page(f"🐑 {markup} Die Straßenbahn nach Mühlheim", markup),
        "/scan.pdf": response(pdf(), "application/pdf"),
    }
    launch(services, "2026-01-01", pages)
    launch(services, "2026-02-01", {"/tram": "Ein Bus nach Mühlheim"})
    services.db.apply(memberships.ensure, "Farms")
    curator.sign_in(api.base_url)
    curator.visit("search")
    curator.sees("3 captures are not searchable yet")
    curator.fill({"Words": "STRASSENBAHN muhlheim"})
    curator.sees("No page has these words")
    catch_up(services)
    expect(curator.main.locator("mark")).to_have_text(["Straßenbahn", "Mühlheim"])
    expect(curator.row("Straßenbahn").locator("time")).to_have_text(
        ["1 Jan 2026, 12:00", "1 Jan 2026, 12:00", "1 Feb 2026, 12:00"]
    )
    expect(curator.main).not_to_contain_text("not searchable yet")
    curator.main.get_by_text("1 capture could not be read in full").click()
    curator.sees("A PDF with no text")
    curator.page.set_viewport_size(PHONE)
    assert not curator.flaws()
    curator.fill({"From": "2026-02-01"})
    curator.sees("No page has these words")
    curator.fill({"Words": "muhlheim"})
    curator.sees("Ein Bus")
    curator.fill({"Collection": "Farms"})
    curator.sees("No page has these words")
