"""A half-filled form is not lost without a question."""

from playwright.sync_api import expect

from tests.hirsel.server.api.conftest import everything, ok


def test_leaving_closing_and_reloading_ask_first(curator, api):
    def asks(action):
        """The curator answers no to each question."""
        with curator.page.expect_event("dialog") as asked:
            action()
        curator.mishaps.remove(asked.value.message)

    page = curator.page
    curator.sign_in(api.base_url)
    curator.visit("new/jobs")
    curator.fill({"Test an address": "https://one.test/"})
    curator.visit("new/policies")  # nothing worth keeping was typed, so nothing is asked
    curator.fill({"Name": "Half"})
    for action in ("document.querySelector('a.back').click()", "history.back()", "location.reload()"):
        asks(lambda action=action: page.evaluate(f"setTimeout(() => {action})"))
        page.wait_for_url("**/#/new/policies")
        expect(curator.field("Name")).to_have_value("Half")
    asks(lambda: curator.press("Sign out", page))
    curator.fill({"Name": ""})

    curator.visit("logins")
    curator.press("Add a login…")
    curator.fill({"Site": "one.test"}, curator.dialog)
    for _ in range(3):
        asks(lambda: page.keyboard.press("Escape"))
    asks(lambda: curator.press("Go back"))
    asks(lambda: curator.press("Close"))
    expect(curator.field("Site")).to_have_value("one.test")
    page.evaluate("() => { window.confirm = () => true; }")
    curator.press("Close")
    expect(curator.dialog).to_have_count(0)


def test_a_form_is_still_there_after_signing_in_again(curator, api):
    def new_token():
        return ok(api.post("/api/tokens", json={"name": "ada", "access": "full"}), 201)["token"]

    curator.sign_in(api.base_url, new_token())
    curator.visit("logins")
    curator.press("Add a login…")
    typed = {"Site": "one.test", "Address of the login form": "https://one.test/in"}
    curator.fill(typed | {"User name": "ada", "Password": "hush"}, curator.dialog)
    ok(api.delete("/api/tokens/ada"))
    curator.page.evaluate("document.querySelector('dialog form')?.requestSubmit()")
    curator.sees("What you had entered is kept")
    curator.fill({"Token": new_token()})
    curator.press("Sign in")
    curator.press("Save", curator.dialog)
    expect(curator.row("one.test")).to_be_visible()
    assert [each["domain"] for each in everything(api, "/api/logins")] == ["one.test"]
