"""People in the console: getting in, what each role is offered, and what an archived page cannot do."""

import json
from dataclasses import replace

from playwright.sync_api import expect

from tests.hirsel.console.support import PHONE
from tests.hirsel.server.accounts.support import PASSWORD, add
from tests.hirsel.server.api.conftest import api_on, everything, ok
from tests.hirsel.server.archive.support import client_of, serve_command

# The test hands it the browser's own fetch and WebSocket, as if it had escaped pywb's rewriting.
ATTACK = """<title>Attack</title><p id=result>Waiting</p><script>
window.attack = async (encoded) => {
  const place = atob(encoded), seen = {};
  const note = async (name, work) => { try { seen[name] = await work(); } catch { seen[name] = "refused"; } };
  const own = window["nativeFetch"];
  await note("stored", () => JSON.stringify([{ ...localStorage }, { ...sessionStorage }, document.cookie]));
  await note("opener", () => window["open" + "er"]["local" + "Storage"].length);
  await note("read", async () => (await own(place + "api/me", { credentials: "include" })).text());
  await note("post", async () => (await own(place + "api/jobs/attack/launches",
      { method: "POST", mode: "no-cors", credentials: "include" })).type);
  await note("socket", () => new Promise((open, fail) =>
      Object.assign(new window["NativeSocket"](place.replace("http", "ws") + "api/ws"),
          { onopen: open, onerror: fail })));
  return seen;
};
</script>"""


def test_one_click_gets_a_new_user_in_and_an_archived_page_cannot_act_as_them(
    pywb, curator, hirsel, web, tmp_path
):
    site, page = web.site(), curator.page
    site.page("/", ATTACK)
    (tmp_path / "attack.yaml").write_text(json.dumps({"seeds": [site.url()], "delay": 0, "render": "never"}))
    hirsel.run("crawl", tmp_path / "attack.yaml")
    with serve_command(hirsel, "--no-agents", "--allow-private", "127.0.0.0/8") as (_, said):
        curator.url = said["Console"].partition("#")[0]
        page.goto(said["Console"])
        curator.sees("Signed in as owner")
        assert "key" not in page.url

        curator.visit("people")
        fields = {"Name": "O’Brien", "Password": PASSWORD, "Password again": PASSWORD}
        curator.press("Add a person…")
        curator.dialog.get_by_text("Operator", exact=True).click()
        curator.fill(fields)
        curator.press("Add the person")
        expect(curator.row("O’Brien")).to_contain_text("Operator")
        curator.press("Sign out", page)
        expect(curator.field("Name")).to_be_focused()
        page.goto(said["Console"])
        curator.sees("That link stopped working")
        curator.fill({"Name": "o'brien", "Password": PASSWORD, "Stay signed in on this computer": True})
        curator.press("Sign in")
        curator.sees("Signed in as O’Brien, operator")
        token = page.evaluate("localStorage['hirsel-token']")

        page.context.add_init_script(
            "window.nativeFetch = fetch.bind(window); window.NativeSocket = WebSocket"
        )
        curator.visit("jobs/attack?tab=captures")
        with page.context.expect_page() as opened:
            curator.main.locator(f"a[href^='{said['Replay']}']").first.click()
        replayed = opened.value
        # Replay's own policy would stop the requests in the browser. The session must be safe without it.
        page.context.new_cdp_session(replayed).send("Page.setBypassCSP", {"enabled": True})
        replayed.reload()
        frame = replayed.frame_locator("iframe").locator("#result")
        expect(frame).to_be_visible()
        with replayed.expect_request(f"{curator.url}api/jobs/attack/launches"):
            seen = frame.evaluate("(_, place) => attack(btoa(place))", curator.url)
        assert token not in json.dumps(seen)
        assert [seen[each] for each in ("opener", "read", "socket")] == ["refused"] * 3
        assert not page.context.cookies()
        with client_of(curator.url, token) as api:
            assert ok(api.get("/api/jobs/attack"))["launch"] == 1
            ok(api.post("/api/jobs/attack/launches"), 201)  # the same request, from the person
            assert everything(api, "/api/changes")[0]["holder"] == "O’Brien"


def test_each_role_is_offered_only_what_it_may_do(curator, settings, tmp_path):
    def offered():
        found = set()
        curator.visit("jobs/news")
        for route in [*curator.tabs(), *curator.sections(), "schedules/news"]:
            curator.visit(route)
            section = route.partition("/")[0]
            found |= {(section, text) for text in curator.main.locator("button, a.button").all_inner_texts()}
        return found

    kept = replace(settings.preservation, store=str(tmp_path / "store"))
    with api_on(replace(settings, preservation=kept)) as api:
        job = {"id": "news", "seeds": ["https://one.test/"]}
        ok(api.post("/api/jobs", json=job), 201)
        ok(api.post("/api/jobs/news/cancel"))
        ok(api.post("/api/schedules", json=job | {"schedule": "daily"}), 201)
        ok(api.post("/api/blocks", json={"place": "shy.test", "reason": "They asked"}), 201)
        add(api, "प्रिया", "operator")
        add(api, "Morag", "operator")
        curator.sign_in_as(api.base_url, "प्रिया", PASSWORD)
        offers, menus = {"operator": offered()}, {"operator": set(curator.sections())}
        curator.page.set_viewport_size(PHONE)
        for role in ("curator", "viewer"):
            ok(api.put("/api/people/प्रिया/role", json={"role": role}))
            curator.sees("You have been signed out")
            curator.sign_in_as(api.base_url, "प्रिया", PASSWORD)
            offers[role], menus[role] = offered(), set(curator.sections())

        assert menus["operator"] - menus["curator"] == {"machines", "people", "tokens"}
        assert {("jobs", "Delete…"), ("blocks", "Remove…"), ("packages", "Preserve a job…")} <= (
            offers["operator"] - offers["curator"]
        )
        assert {section for section, _ in offers["curator"]} == {
            "jobs",
            "schedules",
            "collections",
            "policies",
            "takedowns",
            "logins",
        }
        assert {("jobs", "Crawl again"), ("schedules", "Run now")} <= offers["curator"]
        assert {text for _, text in offers["viewer"]} <= {
            "Download…",
            "Download as CSV",
            "Look up an address…",
            "Why?",
        }
        curator.visit("people")
        curator.sees("This needs the role of operator")

        curator.press("Menu", curator.page)
        curator.press("Change password…", curator.page)
        new = {"New password": "a better password", "New password again": "a better passwor"}
        curator.fill({"Present password": PASSWORD, **new})
        curator.press("Change the password")
        curator.is_told("New password again", "differ")
        curator.fill({"New password again": "a better password"})
        curator.press("Change the password")
        curator.sees("Your password is changed")
        curator.page.reload()
        curator.visit("changes")
        expect(curator.row("Change own password")).to_contain_text("प्रिया")
        ok(api.delete("/api/people/प्रिया"))
        curator.sees("You have been signed out")
        curator.sign_in(api.base_url)  # a token still works once there are people
