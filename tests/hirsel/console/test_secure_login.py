"""A login that is entered in the console, for a site over HTTPS whose certificate no system trusts."""

from playwright.sync_api import expect

from tests.hirsel.console.test_journey import LOOPBACK, sign_in
from tests.hirsel.server.archive.support import serve_command
from tests.shared.capture.logins.club import PASSWORD, SECRET, Club
from tests.shared.capture.logins.test_leaks import heard, https


def test_no_password_is_sent_until_the_certificate_is_trusted(curator, hirsel, web):
    club = Club(site := https(web))
    with serve_command(hirsel, *LOOPBACK, "--no-replay") as (_, said):
        sign_in(curator, hirsel, said)
        curator.visit("logins")
        login = {"Site": site.host, "Address of the login form": site.url("/login")}
        curator.answer("Add a login…", login | {"User name": "reader", "Password": PASSWORD}, "Save")
        curator.visit("new/jobs")
        curator.main.get_by_text("More settings").click()
        curator.fill({"Web addresses": site.url(), "Sign in to sites that have a saved login": True})
        curator.fill({"Rest between requests": "0", "Use a browser": "Never (fastest)"})
        curator.press("Start the crawl")
        expect(curator.row("Blocked")).to_contain_text(f"sha256:{site.fingerprint}")
        job = curator.page.url.partition("#/")[2]
        assert not heard(site, SECRET)

        curator.follow("Check the login")
        trust = {"Trusted certificates (optional)": f"sha256:{site.fingerprint}"}
        curator.answer(f"Change: {site.host}", trust, "Save")
        curator.visit(job)
        curator.press("Crawl again")
        expect(curator.row("Complete")).to_contain_text("Logged in as reader")
    archive = hirsel.archive()
    assert len(club.attempts) == 1
    assert all(b"members only" in archive.of(site.url(path), "response")[0].block for path in club.pages)
