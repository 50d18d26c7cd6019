"""Using the console as a person does, by the words on the screen."""

from playwright.sync_api import expect

from tests.hirsel.console import jargon
from tests.hirsel.server.archive.support import TOKEN

PATIENCE = 120_000
DESK = {"width": 1280, "height": 720}
PHONE = {"width": 360, "height": 740}
MARKUP = "<img src=x onerror=alert(1)><b>&amp;</b>"

_REPORT_VIOLATIONS = "addEventListener('securitypolicyviolation', (e) => reportError(e.violatedDirective))"
_FLAWS = """() => [
    document.documentElement.scrollWidth > innerWidth && "it is wider than the screen",
    document.querySelectorAll("h1").length != 1 && "it has not exactly one heading",
    document.querySelector("b, img[src=x]") && "text was taken for markup",
    document.querySelector(".state.failed")?.innerText,
    document.body.innerText.match(/.*(undefined|NaN|\\[object ).*/)?.[0],
    ...[...document.querySelectorAll("input, select, textarea")]
        .filter((control) => !control.labels.length).map((control) => `${control.name} has no label`),
].filter(Boolean)"""


class Curator:
    def __init__(self, context):
        context.set_default_timeout(PATIENCE)
        self.url, self.mishaps, self.may_visit = None, [], ()
        self.page = context.new_page()
        self.page.add_init_script(_REPORT_VIOLATIONS)
        self.page.add_init_script(f"{{{jargon.WATCH}}}")
        self.page.on("pageerror", lambda error: self.mishaps.append(error.stack or error.message))
        self.page.on("dialog", lambda alert: (self.mishaps.append(alert.message), alert.dismiss()))
        self.page.on("request", self._note_stranger)
        self.page.on("websocket", self._note_stranger)
        self.main, self.dialog = self.page.get_by_role("main"), self.page.get_by_role("dialog")

    def _note_stranger(self, request):
        if not request.url.partition("://")[2].startswith((self.url.partition("://")[2], *self.may_visit)):
            self.mishaps.append(f"It asked for {request.url}")

    def arrive(self, url):
        """At the sign-in page, even if the address holds a key."""
        self.url = f"{str(url).partition('#')[0].rstrip('/')}/"
        self.page.goto(self.url)

    def sign_in(self, url, token=TOKEN):
        self.arrive(url)
        expect(self.page.get_by_role("heading", name="Sign in")).to_be_visible()
        if not self.field("Token").count():
            self.press("Use a token")
        self.fill({"Token": token})
        self.press("Sign in")
        expect(self.page.get_by_role("heading", name="Jobs")).to_be_visible()

    def sign_in_as(self, url, name, password):
        self.arrive(url)
        self.fill({"Name": name, "Password": password})
        self.press("Sign in")
        expect(self.page.get_by_role("heading", name="Jobs")).to_be_visible()

    def visit(self, route):
        """Returns once the page has loaded, and is without flaws."""
        self.page.evaluate(
            """(hash) => location.hash == hash || new Promise((done) => {
                   addEventListener("hashchange", done, {once: true});
                   location.hash = hash;
               }).then(() => true)""",
            f"#/{route}",
        )
        expect(self.page.locator(".loading")).to_have_count(0)
        assert not self.flaws(), route

    def flaws(self):
        return self.page.evaluate(_FLAWS)

    def sections(self):
        links = self.page.locator("nav[aria-label=Main] a")
        return links.evaluate_all("(links) => links.map((link) => link.hash.slice(2))")

    def tabs(self):
        links = self.page.get_by_role("navigation", name="This job").get_by_role("link")
        return links.evaluate_all("(links) => links.map((link) => link.hash.slice(2))")

    def field(self, label, within=None):
        return (within or self._front()).get_by_label(label, exact=True).locator("visible=true")

    def fill(self, values, within=None):
        for label, value in values.items():
            control = self.field(label, within)
            if isinstance(value, bool):
                control.set_checked(value)
            elif control.evaluate("(control) => control.tagName") == "SELECT":
                control.select_option(label=value)
            else:
                control.fill(value)

    def press(self, name, within=None):
        (within or self._front()).get_by_role("button", name=name, exact=True).click()

    def follow(self, name):
        self.main.get_by_role("link", name=name, exact=True).click()

    def open_tab(self, name):
        """Returns once the last tab's rows are gone, which is some time after the click."""
        link = self.page.get_by_role("navigation", name="This job").get_by_role("link", name=name, exact=True)
        link.click()
        expect(link).to_have_attribute("aria-current", "page")

    def answer(self, opener, values, submit):
        """Opens a dialog, fills it in and sends it."""
        self.press(opener)
        self.fill(values, self.dialog)
        self.press(submit, self.dialog)
        expect(self.dialog).to_have_count(0)

    def row(self, text):
        return self.main.get_by_role("row").filter(has_text=text)

    def sees(self, text):
        expect(self.page.get_by_text(text).locator("visible=true").first).to_be_visible()

    def is_told(self, label, complaint, within=None):
        """The field is marked, has the focus, and a screen reader reads the complaint with it."""
        control = self.field(label, within)
        expect(control).to_have_attribute("aria-invalid", "true")
        expect(control).to_be_focused()
        assert (
            complaint
            in self.page.locator(f"#{control.get_attribute('aria-describedby').split()[-1]}").inner_text()
        )

    def _front(self):
        return self.page.locator("dialog[open], body:not(:has(dialog[open])) main")
