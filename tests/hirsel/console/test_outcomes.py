"""What real crawls came to is shown as it is: verdicts, files left out, patches and logins."""

import json
import threading
from base64 import b64encode

from playwright.sync_api import expect

from tests.hirsel.console.test_journey import LOOPBACK, expect_state, sign_in
from tests.hirsel.server.api.conftest import ok
from tests.hirsel.server.archive.support import client_of, serve_command
from tests.shared.capture.logins.club import FIELDS, PASSWORD, Club
from tests.support.web import links, response

QUICK = {"delay": 0, "render": "never"}


def open_console(curator, hirsel, said):
    sign_in(curator, hirsel, said)
    return client_of(curator.url, (hirsel.settings.dir / "token").read_text().strip())


def test_verdicts_retries_and_searches(curator, hirsel, web, tmp_path):
    good, gone, closed = web.site(), web.site(), web.site()
    good.routes["/"] = response("<meta charset=utf-8><title>ÉCOLE Ψ</title>" + links("/a.zip", "/lost"))
    good.routes["/a.zip"] = response("PK", "application/zip")
    gone.routes["/"] = response("No", status=404)
    closed.routes["/robots.txt"] = response("User-agent: *\nDisallow: /", "text/plain")
    no_zips = {"mime_type_rules": [{"match": "MATCHES", "pattern": "zip", "save": False}, {"save": True}]}
    hirsel.env["HIRSEL_STORE"] = str(tmp_path / "store")

    with serve_command(hirsel, *LOOPBACK) as (_, said), open_console(curator, hirsel, said) as api:
        for job in (
            {"id": "good", "name": "Ölmühle", "seeds": [good.url()], "policy": no_zips},
            {"id": "gone", "seeds": [gone.url()]},
            {"id": "closed", "seeds": [closed.url()]},
        ):
            ok(api.post("/api/jobs", json=job | QUICK), 201)
        for name, badge in (("gone", "Failed"), ("closed", "Blocked"), ("Ölmühle", "Finished")):
            expect(curator.row(name).locator(".badge")).to_have_text(badge)
        retry = curator.main.get_by_role("button", name="Retry")
        curator.visit("jobs/closed?tab=seeds")
        expect_state(curator, "Blocked")
        expect(retry).to_have_count(0)
        curator.visit("jobs/gone?tab=seeds")
        expect(retry).to_have_count(2)

        curator.visit("jobs/good?tab=captures")
        expect(curator.row("/a.zip").locator(".badge")).to_have_text("Left out by a rule")
        expect(retry).to_have_count(1)
        good.page("/lost", "Found")
        retry.click()
        expect(curator.row("/lost")).to_have_count(2)
        expect(retry).to_have_count(0)
        curator.fill({"Search addresses and titles": "école ψ"})
        expect(curator.main.locator("tbody tr")).to_contain_text(["ÉCOLE Ψ"])
        expect(curator.main.locator("tbody tr")).to_have_count(1)

        expect_state(curator, "Finished")
        for job in ("good", "gone"):
            ok(api.post(f"/api/jobs/{job}/packages"), 202)
        curator.visit("packages")
        expect(curator.row("gone").first).to_be_visible()
        curator.fill({"Search by job or package": "ölmüh"})
        expect(curator.main.locator("tbody tr").filter(has_not_text="Ölmühle")).to_have_count(0)
        expect(curator.row("Ölmühle").first).to_be_visible()


def test_a_patch_keeps_other_gaps_counted_and_names_the_limit(pywb, curator, hirsel, web):
    site = web.site()
    for path, picture, onward in (("/", "/ewe.png", links("/one")), ("/one", "/tup.png", "")):
        hidden = b64encode(site.url(picture).encode()).decode()  # only a browser can work it out
        site.page(path, f"<script>new Image().src = atob('{hidden}')</script>{onward}")
        site.images(picture)
    job = {"id": "fold", "seeds": [site.url()], "policy": {"limits": {"max_items": 3}}}
    missing = curator.main.locator(".figures div", has_text="Missing parts").locator("dd")

    with serve_command(hirsel, *LOOPBACK) as (_, said), open_console(curator, hirsel, said) as api:
        ok(api.post("/api/jobs", json=job | QUICK), 201)
        curator.visit("jobs/fold?tab=quality")
        expect_state(curator, "Finished")
        curator.answer("Check replay…", {}, "Start the check")
        expect(curator.main.get_by_role("button", name="Patch the gaps")).to_be_visible()
        expect(missing).to_have_text("2")
        curator.press(f"Patch: {site.url('/one')}")
        curator.sees("Check and patch of")
        expect(curator.main.get_by_role("button", name="Check replay…")).to_be_visible()
        expect(missing).to_have_text("1")
        assert site.asked("/tup.png") and not site.asked("/ewe.png")

        curator.press("Patch the gaps")
        curator.sees("the limit on URLs has stopped the crawl")
        expect(curator.main.get_by_role("button", name="Raise limit")).to_be_visible()


def test_a_solver_s_faults_are_not_blamed_on_the_site_or_the_account(curator, hirsel, web):
    club, solver, answered = Club(web.site()), web.site(), threading.Event()
    club.site.images("/captcha.png")
    captcha = "<img src=/captcha.png><input name=captcha>"
    club.form = lambda token: f"<form method=post action=/enter>{FIELDS}{token}{captcha}</form>"
    club.welcome = lambda cookie: club.login_page("Wrong code")
    solver.routes["/createTask"] = response('{"errorId": 0, "taskId": 7}')
    solver.routes["/getTaskResult"] = lambda hit: response(
        json.dumps({"errorId": 0} | ({"solution": {"text": "wrong"}} if answered.is_set() else {}))
    )
    login = {"login_url": club.site.url("/login"), "users": [{"username": "reader", "password": PASSWORD}]}
    policy = {"authentication": {"enabled": True}, "captcha_solver_id": "eyes"}

    with serve_command(hirsel, *LOOPBACK) as (_, said), open_console(curator, hirsel, said) as api:
        ok(api.put(f"/api/logins/{club.site.host}", json=login))
        ok(
            api.post("/api/solvers", json={"name": "eyes", "service_url": solver.url(), "api_key": "k3y"}),
            201,
        )
        ok(
            api.post("/api/jobs", json={"id": "club", "seeds": [club.site.url()], "policy": policy} | QUICK),
            201,
        )
        curator.visit("jobs/club?tab=seeds")
        curator.sees("the solver eyes has not yet answered")
        answered.set()
        curator.sees("refused the solver's answer")
        assert len(club.attempts) == 2
        assert ok(api.get(f"/api/logins/{club.site.host}"))["users"] == [
            {"username": "reader", "working": True}
        ]
