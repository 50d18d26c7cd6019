"""A collection from its making to the reading room's door, and a takedown, by the words on the screen."""

from playwright.sync_api import expect

from tests.hirsel.console.support import DESK, MARKUP, PHONE
from tests.shared.curation.takedowns.blog import publish
from tests.shared.curation.takedowns.test_takedowns import OLD, copies_on, withheld


def is_sound(curator):
    for size in (PHONE, DESK):
        curator.page.set_viewport_size(size)
        assert not curator.flaws()


def test_describing_publishing_and_taking_down(curator, api, hirsel, web):
    site = web.site()
    publish(site, "gift", *OLD)
    hirsel.run("crawl", hirsel.job([site.url()]))
    curator.sign_in(api.base_url)

    curator.visit("collections")
    curator.answer("New collection…", {"Title": "Rivers", "Subject": f"Water\n{MARKUP}"}, "Save")
    curator.sees("It has no sites yet")
    curator.visit("jobs/job")
    curator.answer("Collections…", {"Add it to": "Rivers"}, "Add")
    curator.visit("collections/rivers")
    curator.answer(f"Describe: {site.url()}", {"Title": "Riverside"}, "Save")
    expect(curator.row("Riverside")).to_contain_text("Private")
    is_sound(curator)

    # Another person's change to another element is kept.
    curator.press("Describe…")
    curator.fill({"Description": "Blogs\nand more"})
    api.patch("/api/curated-collections/rivers", json={"description": {"creator": "Jo"}})
    curator.press("Save")
    expect(curator.dialog).to_have_count(0)
    assert api.get("/api/curated-collections/rivers").json()["description"] == {
        "title": ["Rivers"],
        "creator": ["Jo"],
        "subject": ["Water", MARKUP],
        "description": ["Blogs\nand more"],
    }
    curator.answer("Publish…", {}, "Publish")
    expect(curator.row("Riverside")).to_contain_text("Published")

    curator.visit("jobs/job?tab=captures&q=gift/")
    curator.follow(f"Take down {site.url('/gift/')}")
    curator.press("Find its copies")
    curator.sees("Found copies in 7 captures of 7 other URLs.")
    is_sound(curator)
    curator.fill({site.url("/feed"): False, "Reason": MARKUP})
    curator.press("Withhold them")
    expect(curator.row("/thumbs/gift.jpg")).to_contain_text("One of its pictures")
    is_sound(curator)
    assert withheld(hirsel) == {("job", 1): copies_on(site) - {site.url("/feed")}}
    curator.answer("Undo…", {}, "Undo")
    curator.sees("Nothing has been taken down")
    assert withheld(hirsel) == {}
