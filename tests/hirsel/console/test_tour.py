"""Every page and tab, with real data, as each role, at desk and phone width.

If TEST_SCREENSHOTS names a folder, a picture of each is saved there.
"""

import json
import os
import re
from functools import partial
from pathlib import Path

from playwright.sync_api import expect

from hirsel.shared.runtime.messages import CRAWL_REQUESTS, URIS_TO_INDEX
from hirsel.shared.runtime.services import open_services
from tests.hirsel.console.support import DESK, PHONE
from tests.hirsel.console.test_outcomes import with_hidden_picture
from tests.hirsel.server.accounts.support import PASSWORD
from tests.hirsel.server.api.conftest import everything, ok
from tests.hirsel.server.archive.support import client_of, serve_command
from tests.support.running import QUICK
from tests.support.waiting import eventually
from tests.support.web import links, response

ROLES = ("viewer", "curator", "operator")
LONG = "/news/" + "minutes-of-the-planning-committee" * 4
UNFOLDED = {
    "parked": "warc_offset",
    "jobs/town?tab=history": "Addresses to leave out",
    "jobs/town?tab=quality": f"{LONG}.png",
}


def furnish(api, web):
    """A job with a seed of each verdict, one that is still running, and one of everything that can be saved."""
    town, capped, lacking, closed, slow = (web.site() for _ in range(5))
    town.page("/", links(*town.pages("/about", LONG, "/private/a"), "/gone", "/on/"))
    with_hidden_picture(town, LONG, f"{LONG}.png")
    town.fallback = lambda hit: (
        response(links("on/")) if hit.target.startswith("/on/") else response("", status=404)
    )
    capped.page("/", links(*capped.pages("/a", "/b", "/c")))
    lacking.page("/", "<link rel=stylesheet href=/site.css><p>Plain")
    lacking.routes["/site.css"] = closed.routes["/"] = response("No", status=403)
    slow.page("/", links(*slow.pages("/a", "/b")))
    seeds = [
        town.url(),
        {"url": capped.url(), "policy": {"limits": {"max_items": 2}}},
        lacking.url(),
        closed.url(),
    ]
    job = {"id": "town", "name": "Town council", "tags": ["local"], "seeds": seeds, **QUICK}
    login = {"login_url": "https://one.test/in", "users": [{"username": "ada", "password": "hush-hush"}]}
    for path, body in {
        "jobs": job | {"scope": {"blocks": [{"substring": "/private/"}]}},
        "schedules": job | {"id": "weekly", "name": "Weekly news", "schedule": {"cron": "30 2 29 2 *"}},
        "blocks": {"place": "shy.test", "reason": "They asked us to stop"},
        "logins": login | {"domain": "one.test"},
        "solvers": {"name": "Main", "service_url": slow.url(), "api_key": "secret"},
        "tokens": {"name": "Catalogue", "access": "read"},
    }.items():
        ok(api.post(f"/api/{path}", json=body), 201)
    ok(api.put("/api/policies/Brief", json={"limits": {"max_items": 500}}))
    ok(api.put(f"/api/rate-limits/{slow.host}", json={"delay": 3600}))
    ok(api.post("/api/jobs", json={"id": "slow", "seeds": [slow.url()], **QUICK}), 201)
    assert api.post("/api/jobs/slow/blocks", json={"place": slow.url("/b")}).is_success
    for role in ROLES:
        ok(api.post("/api/people", json={"name": role.title(), "role": role, "password": PASSWORD}), 201)
    eventually(lambda: ok(api.get("/api/jobs/town"))["state"] == "finished", 240)
    described = {"title": "Our town", "subject": ["Councils", "Planning"], "source": town.url(LONG)}
    ok(api.post("/api/curated-collections", json={"description": described}), 201)
    ok(api.post("/api/curated-collections/our-town/members", json={"job": "town"}))
    ok(api.post("/api/takedowns", json={"url": lacking.url(), "reason": "A complaint"}), 201)
    assert api.post("/api/jobs/town/packages").is_success
    check = ok(api.post("/api/jobs/town/qa", json={"urls": [town.url(LONG), town.url("/about")]}), 202)
    eventually(lambda: ok(api.get(f"/api/jobs/town/qa/{check['id']}"))["state"] == "finished", 240)
    return town


def park_some(settings):
    """Sends messages that the real agents cannot use."""
    record = {"url": f"https://one.test{LONG}", "status_code": 200, "warc_filename": "one.warc.gz"}
    with open_services(settings) as services:
        for queue, message in ((CRAWL_REQUESTS, {"url": 7}), (URIS_TO_INDEX, record)):
            services.broker.publish(queue, [json.dumps(message).encode()])
            eventually(partial(services.broker.parked, queue, 1), 120)


def look(curator, name):
    for width, size in (("phone", PHONE), ("desk", DESK)):
        curator.page.set_viewport_size(size)
        assert not curator.flaws(), (name, width)
        if folder := os.environ.get("TEST_SCREENSHOTS"):
            curator.page.screenshot(
                path=Path(folder, f"{width}-{re.sub(r'[^a-z]+', '-', name)}.png"), full_page=True
            )


def test_every_page_as_each_role(pywb, curator, hirsel, web, tmp_path):
    refused = []
    curator.page.on("response", lambda answer: answer.status >= 400 and refused.append(answer.url))
    hirsel.env["HIRSEL_STORE"] = str(tmp_path / "store")
    with serve_command(hirsel, "--allow-private", "127.0.0.0/8", "--no-replay") as (_, said):
        url = said["Console"].partition("#")[0]
        with client_of(url, (hirsel.settings.dir / "token").read_text().strip()) as api:
            town = furnish(api, web)
            park_some(hirsel.settings)
            package = everything(api, "/api/packages")[0]["name"]
        details = [
            "jobs/slow",
            "search?q=link",
            "jobs/slow?tab=queue",
            "jobs/town?settings=1",
            "schedules/weekly",
            "policies/Brief",
            "collections/our-town",
            "takedowns/1",
            "new/takedowns",
        ]
        details += [f"packages/{package}", "new/jobs", "new/schedules", "new/policies"]
        for role in ROLES:
            curator.sign_in_as(url, role, PASSWORD)
            curator.visit("jobs/town")
            for route in [*curator.tabs(), *curator.sections(), *details]:
                curator.visit(route)
                look(curator, f"{role} {route.replace(package, 'one')}")

            for route, text in UNFOLDED.items():
                curator.visit(route)
                curator.main.locator("details").evaluate_all(
                    "(all) => all.forEach((each) => (each.open = true))"
                )
                curator.sees(text)
                look(curator, f"{role} {route} unfolded")

            curator.visit("jobs/town?tab=captures")
            curator.press("Look up an address…")
            for path, told in {
                "/private/a": f"It was found on {town.url()}, as a link.Refused: it matches the block",
                "/about": "as a link, 1 hop from the seed",
            }.items():
                curator.fill({"Address": town.url(path)})
                curator.press("Look up")
                expect(curator.dialog).to_contain_text(told)
                look(curator, f"{role} why {path}")
            curator.page.keyboard.press("Escape")
            expect(curator.page.get_by_role("button", name="Sign out")).to_be_in_viewport()
            curator.press("Sign out", curator.page)
            expect(curator.field("Name")).to_be_visible()
        look(curator, "sign in")
    assert not refused
