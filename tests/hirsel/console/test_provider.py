"""Signing in through a real OpenID Connect provider."""

from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import expect

from tests.hirsel.server.accounts.support import api_with
from tests.hirsel.server.api.conftest import everything, ok
from tests.support.canaille import canaille, settings_for
from tests.support.ports import free_port


def test_a_provider_vouches_for_people_and_gives_them_no_role(curator, settings, tmp_path):
    page, port = curator.page, free_port()

    def sign_in(login=None):
        if login:
            page.context.clear_cookies()
        curator.press("Sign in through the Library")
        if login:
            page.locator("[name=login]").fill(login)
            page.keyboard.press("Enter")
            page.locator("[name=password]").fill(f"{login}'s password")
            page.keyboard.press("Enter")

    def roles():
        return {each["name"]: (each["subject"], each["role"]) for each in everything(api, "/api/people")}

    curator.may_visit = (f"127.0.0.2:{port}/",)
    with api_with(settings, **settings_for(port)) as api:
        curator.arrive(api.base_url)
        sign_in()
        curator.sees("The sign-in service of the Library cannot be reached")
        with canaille(port, curator.url, tmp_path):
            sign_in("priya")
            curator.sees("Ask an operator to give one to प्रिया")
            ok(api.put("/api/people/प्रिया/role", json={"role": "curator"}))
            page.goto(f"{curator.url}#/schedules")
            sign_in()
            expect(page.get_by_role("heading", name="Schedules")).to_be_visible()
            curator.sees("Signed in as प्रिया, curator")
            assert page.url == f"{curator.url}#/schedules"
            curator.press("Sign out", page)

            # A code is no use to whoever lacks the secret of the tab that asked for it.
            origin, back = {"Origin": curator.url.rstrip("/")}, {"redirect_uri": curator.url}

            def post(path, **body):
                return api.stranger.post(f"/api/sign-in/provider{path}", json=back | body, headers=origin)

            def query(url):
                return dict(parse_qsl(urlsplit(url).query))

            def answer_to(visit):
                return query(page.request.get(visit["url"], max_redirects=0).headers["location"])

            mine, theirs = ok(post("/start")), ok(post("/start"))
            assert query(mine["url"])["code_challenge_method"] == "S256"
            state, code = query(mine["url"])["state"], answer_to(mine)["code"]
            assert "not begun" in ok(post("", secret=theirs["secret"], state=state, code=code), 422)["detail"]
            stolen = post("", secret=theirs["secret"], state=query(theirs["url"])["state"], code=code)
            assert "invalid_grant" in ok(stolen, 422)["detail"]
            whole = {"secret": mine["secret"], "state": state, "code": code}
            ok(post("", **whole), 201)
            ok(post("", **whole), 422)
            ok(post("/start", redirect_uri="https://elsewhere.test/"), 422)

            sign_in("impostor")
            curator.sees("give one to प्रिया (2)")
            object.__setattr__(api.services.settings.accounts, "oidc_role", "viewer")
            sign_in("third")
            curator.sees("Signed in as Owner (2), viewer")
            ok(api.delete("/api/people/Owner (2)"))
            curator.sees("You have been signed out")
            sign_in()
            curator.sees("You have no role here yet")
            # Last, since Canaille's memory store mixes up codes once one is left unused.
            page.goto(theirs["url"])
            curator.sees("not begun in this tab")
            assert roles() == {
                "प्रिया": ("priya", "curator"),
                "प्रिया (2)": ("impostor", None),
                "Owner (2)": ("third", None),
            }
