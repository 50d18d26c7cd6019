"""The Changes tab, and a schedule's notices."""

from dataclasses import replace

from playwright.sync_api import expect

from hirsel.shared.jobs import saved
from tests.hirsel.console.test_tour import look
from tests.hirsel.server.api.conftest import api_on
from tests.shared.curation.changes.support import POSTS, publish_blog

REPLAY = "https://replay.test/archive/"


def test_from_the_overview_to_one_pages_difference(curator, hirsel, web):
    site = web.site()
    publish_blog(site, POSTS)
    hirsel.crawl([site.url()])
    publish_blog(site, {"bitterns": "One boomed."} | POSTS | {"terns": "We saw 14 terns today. &lt;b&gt;"})
    del site.routes["/geese"]
    hirsel.crawl([site.url()])
    with api_on(hirsel.settings, replay_url=REPLAY) as api:
        curator.sign_in(api.base_url)
        curator.visit("jobs/job")
        curator.follow("See which pages changed")
        expect(curator.row(site.url("/terns")).locator("del")).to_contain_text("12")
        look(curator, "changes")

        curator.follow("terns")
        expect(curator.main.locator(".card ins").first).to_contain_text("14")
        curator.sees("<b>")
        replays = [
            curator.main.get_by_role("link", name=name).get_attribute("href")
            for name in ("Before,", "After,")
        ]
        assert [(link[: len(REPLAY)], link[len(REPLAY) + 15 :]) for link in replays] == 2 * [
            (REPLAY, site.url("/terns"))
        ]
        look(curator, "one change")

        curator.follow("← All changes")
        curator.follow("Gone: 1")
        expect(curator.row(site.url("/geese"))).to_contain_text("The site says that it is not there.")

        curator.visit("jobs/job?launch=1&tab=changes")
        curator.sees("There is no earlier run")
        curator.field("Compare run 1 with").select_option("2")
        curator.follow("New: 1")
        expect(curator.row(site.url("/bitterns"))).to_be_visible()


def test_a_schedule_keeps_its_hidden_webhook_when_its_phrases_are_edited(curator, settings):
    def stored():
        with api.services.db.read() as tx:
            return saved.find(tx, "schedule", "one").document(tx)["schedule"].get("notify")

    def save(values):
        curator.visit("schedules/one")
        curator.fill(values)
        curator.press("Save the schedule")

    with api_on(replace(settings, smtp_url="smtp://mail.test")) as api:
        api.post("/api/schedules", json={"id": "one", "seeds": ["https://one.test/"], "schedule": "yearly"})
        curator.sign_in(api.base_url)
        save({"Email addresses": "ann"})
        curator.is_told("Email addresses", "is not an email address")
        save({"Email addresses": "ann@example.org", "Webhook": "https://chat.test/hush"})
        expect(curator.row("one")).to_be_visible()
        save(
            {
                "When one of these phrases comes or goes": "Sold out\nYes, please",
                "When a run ends badly": False,
            }
        )
        expect(curator.main.get_by_role("heading", name="Schedules")).to_be_visible()
        assert stored() == {
            "email": "ann@example.org",
            "webhook": "https://chat.test/hush",
            "changes": True,
            "trouble": False,
            "phrases": ["Sold out", "Yes, please"],
        }
        save({"Email addresses": "", "Webhook": "", "When one of these phrases comes or goes": ""})
        expect(curator.main.get_by_role("heading", name="Schedules")).to_be_visible()
        assert stored() is None
