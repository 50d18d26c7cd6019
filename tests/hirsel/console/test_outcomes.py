"""What real crawls came to is shown as it is: verdicts, files left out, patches and logins."""

import json
from base64 import b64encode

import pytest
from playwright.sync_api import expect

from tests.hirsel.console.installation import BACK_ENDS, installed, running
from tests.hirsel.console.test_journey import expect_state
from tests.hirsel.console.test_packages import mistyped_store, stopped
from tests.hirsel.server.api.conftest import ok
from tests.shared.capture.logins.club import FIELDS, PASSWORD, Club
from tests.support.web import links, response

NO_ZIPS = {"mime_type_rules": [{"match": "MATCHES", "pattern": "zip", "save": False}, {"save": True}]}


@pytest.fixture(scope="module", params=BACK_ENDS)
def server(pywb, request, tmp_path_factory):
    with installed(request, tmp_path_factory) as hirsel:
        hirsel.env["HIRSEL_STORE"] = mistyped_store(hirsel)
        with running(hirsel) as server:
            yield server


@pytest.fixture
def school(web):
    site = web.site()
    site.routes["/"] = response("<meta charset=utf-8><title>ÉCOLE Ψ</title>" + links("/a.zip", "/lost"))
    site.routes["/a.zip"] = response("PK", "application/zip")
    return site


@pytest.fixture
def fruitless(server, web):
    """The ids of a job whose seed is gone, and of one that robots.txt keeps out."""
    gone, closed = web.site(), web.site()
    gone.routes["/"] = response("No", status=404)
    closed.routes["/robots.txt"] = response("User-agent: *\nDisallow: /", "text/plain")
    return [server.crawl(site.url()) for site in (gone, closed)]


def with_hidden_picture(site, path, picture, onward=""):
    hidden = b64encode(site.url(picture).encode()).decode()  # only a browser can work it out
    site.page(path, f"<script>new Image().src = atob('{hidden}')</script>{onward}")
    site.images(picture)


def test_a_job_that_captured_nothing_is_not_called_finished(curator, server, fruitless, school):
    jobs = [*fruitless, server.crawl(school.url())]
    server.show(curator, "jobs")
    for job, badge in zip(jobs, ("Failed", "Blocked", "Finished"), strict=True):
        expect(curator.row(job).locator(".badge")).to_have_text(badge)
    curator.visit(f"jobs/{jobs[1]}")
    expect_state(curator, "Blocked")


def test_retry_is_offered_only_where_it_can_work(curator, server, fruitless, school):
    gone, closed = fruitless
    retry = curator.main.get_by_role("button", name="Retry")
    server.show(curator, f"jobs/{closed}?tab=seeds")
    expect(curator.row("Blocked")).to_be_visible()
    expect(retry).to_have_count(0)
    curator.visit(f"jobs/{gone}?tab=seeds")
    expect(retry).to_have_count(2)

    curator.visit(f"jobs/{server.crawl(school.url(), policy=NO_ZIPS)}?tab=captures")
    expect(retry).to_have_count(1)
    school.page("/lost", "Found")
    retry.click()
    expect(curator.row("/lost")).to_have_count(2)
    expect(retry).to_have_count(0)


def test_a_file_that_a_policy_left_out_is_not_an_answer_of_200(curator, server, school):
    server.show(curator, f"jobs/{server.crawl(school.url(), policy=NO_ZIPS)}?tab=captures")
    expect(curator.row("/a.zip").locator(".badge")).to_have_text("Left out by a rule")
    curator.open_tab("Overview")
    answers = curator.main.locator("section", has_text="Answers")
    expect(answers.locator("li", has_text="200 OK").locator(".hint")).to_contain_text("1 ·")
    answers.get_by_role("link", name="200 OK").click()
    expect(curator.row("ÉCOLE")).to_be_visible()
    expect(curator.row("/a.zip")).to_have_count(0)


def test_a_search_ignores_case_in_any_script(curator, server, school):
    server.show(curator, f"jobs/{server.crawl(school.url())}?tab=captures")
    curator.fill({"Search addresses and titles": "école ψ"})
    expect(curator.row("/a.zip")).to_have_count(0)
    expect(curator.main.locator("tbody tr")).to_contain_text(["ÉCOLE Ψ"])


def test_history_says_that_a_deletion_was_refused(curator, server, web):
    server.show(curator, f"jobs/{stopped(server, web.site())}")
    curator.press("Delete…")
    curator.press("Delete the job")
    expect(curator.dialog).to_contain_text("still to be packaged")
    curator.visit("changes")
    expect(curator.row("Delete job")).to_contain_text("Refused")


def test_packages_are_found_by_their_job_s_name(curator, server, web):
    for name in ("Ölmühle", "Tannery"):
        stopped(server, web.site(), name=name)
    server.show(curator, "packages")
    curator.main.get_by_role("searchbox").fill("ölmüh")
    expect(curator.main.locator("tbody tr")).to_have_count(1)
    expect(curator.row("Ölmühle")).to_be_visible()


def test_preserving_a_job_whose_package_has_stopped_says_so(curator, server, web):
    stopped(server, web.site(), name="Stuck")
    server.show(curator, "packages")
    curator.answer("Preserve a job…", {"Job": "Stuck"}, "Preserve")
    expect(curator.page.locator(".toast")).to_contain_text("had stopped")
    expect(curator.page.locator(".toast.bad")).to_be_visible()


def test_patching_one_page_keeps_the_gaps_of_others_counted(curator, server, web):
    with_hidden_picture(site := web.site(), "/", "/ewe.png", links("/one"))
    with_hidden_picture(site, "/one", "/tup.png")
    missing = curator.main.locator(".figures div", has_text="Missing parts").locator("dd")
    server.show(curator, f"jobs/{server.crawl(site.url())}?tab=quality")
    curator.answer("Check replay…", {}, "Start the check")
    expect(curator.main.get_by_role("button", name="Patch the gaps")).to_be_visible()
    expect(missing).to_have_text("2")
    curator.press(f"Patch: {site.url('/one')}")
    curator.sees("Check and patch of")
    expect(curator.main.get_by_role("button", name="Check replay…")).to_be_visible()
    expect(missing).to_have_text("1")
    assert site.asked("/tup.png") and not site.asked("/ewe.png")


def test_a_patch_at_a_limit_says_why_it_did_nothing(curator, server, web):
    with_hidden_picture(site := web.site(), "/", "/ewe.png")
    server.show(curator, f"jobs/{server.crawl(site.url(), policy={'limits': {'max_items': 1}})}?tab=quality")
    curator.answer("Check replay…", {"Patch what is missing straight away": True}, "Start the check")
    expect(curator.main.get_by_role("button", name="Patch the gaps")).to_be_visible()
    curator.sees("the limit on URLs has stopped the crawl")
    expect(curator.main.get_by_role("button", name="Raise limit")).to_be_visible()


def club_with_captcha(server, web, solver_s_answer):
    """Starts a crawl of a club that refuses every answer. Gives the club and the job's id."""
    club, solver = Club(web.site()), web.site()
    club.site.images("/captcha.png")
    captcha = "<img src=/captcha.png><input name=captcha>"
    club.form = lambda token: f"<form method=post action=/enter>{FIELDS}{token}{captcha}</form>"
    club.welcome = lambda cookie: club.login_page("Wrong code")
    solver.routes["/createTask"] = response('{"errorId": 0, "taskId": 7}')
    solver.routes["/getTaskResult"] = response(json.dumps({"errorId": 0} | solver_s_answer))
    login = {"login_url": club.site.url("/login"), "users": [{"username": "reader", "password": PASSWORD}]}
    ok(server.api.put(f"/api/logins/{club.site.host}", json=login))
    ok(server.api.put("/api/solvers/eyes", json={"service_url": solver.url(), "api_key": "k3y"}))
    policy = {"authentication": {"enabled": True}, "captcha_solver_id": "eyes"}
    return club, server.start(club.site.url(), policy=policy)


def test_wrong_answers_of_a_solver_are_not_blamed_on_the_account(curator, server, web):
    club, job = club_with_captcha(server, web, {"solution": {"text": "wrong"}})
    server.wait_for(job)
    assert len(club.attempts) == 2
    server.show(curator, "logins")
    expect(curator.row(club.site.url("/login"))).to_contain_text("reader")
    expect(curator.row(club.site.url("/login"))).not_to_contain_text("Not working")
    curator.visit(f"jobs/{job}?tab=seeds")
    curator.sees("refused the solver's answer")


def test_a_slow_solver_is_not_blamed_on_the_site(curator, server, web):
    club, job = club_with_captcha(server, web, {})
    server.show(curator, f"jobs/{job}?tab=seeds")
    expect(curator.row(club.site.url())).to_contain_text("the solver eyes has not yet answered")
    ok(server.api.post(f"/api/jobs/{job}/cancel"))
