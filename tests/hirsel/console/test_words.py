"""The console's messages are for a librarian. `Curator` fails on jargon, so these tests make messages appear."""

import ast
import re

from playwright.sync_api import expect

from hirsel.shared.base.remedies import Action, Remedy
from tests.hirsel.console import jargon
from tests.hirsel.server.accounts.support import PASSWORD, add
from tests.hirsel.server.api.conftest import ok
from tests.support.running import ROOT

SPEAKERS = (
    "hirsel/server",
    "hirsel/qa",
    "shared/capture",
    "shared/curation/exports",
    "shared/curation/reports",
    "shared/frontier",
    "shared/preservation",
    "shared/rules",
    "shared/runtime/stores",
)
NEVER_IN_THE_CONSOLE = {
    "hirsel/qa/text.py",
    "hirsel/server/accounts/provider.py",  # only the mistakes that stop `hirsel serve` from starting
    "hirsel/server/auth.py",  # the refusal of /cdx and /warcs
    "hirsel/server/live/endpoint.py",  # why a socket closed
    "hirsel/server/live/metrics.py",
    "hirsel/server/live/subscriptions.py",
    "hirsel/server/read_keys.py",
    "shared/capture/browser/chromium.py",  # its own options
    "shared/capture/fetcher/open_warcs.py",  # a WARC's own description
    "shared/curation/exports/selection.py",  # an export of nothing, which no route can ask for
    "shared/curation/exports/wacz.py",
    "shared/curation/reports/full_text.py",
    "shared/curation/reports/overview.py",
    "shared/curation/reports/renders.py",
    "shared/curation/reports/text.py",
    "shared/frontier/handover.py",
    "shared/rules/schedules.py",
    "shared/runtime/stores/addresses.py",
}
FORMS = ("new/jobs", "new/schedules", "new/policies")
DIALOGS = {
    "jobs/news?tab=seeds": ("Add seeds…", "Raise limits…"),
    "jobs/news?tab=queue": ("Add a block…", "Look up an address…"),
    "logins": ("Add a login…",),
    "solvers": ("Add a solver…",),
    "rate-limits": ("Limit a host…",),
}
_SQL = re.compile(r"\b(SELECT|UPDATE|INSERT|DELETE|CREATE|WHERE|FROM|AND|JOIN)\b| :\w")
_FILL = """(form, text) => {
    for (const details of form.querySelectorAll("details")) details.open = true;
    for (const control of form.querySelectorAll("textarea, input:is([type=text], [type=url], [type=password])"))
        control.value = control.name == "seeds" ? "https://two.test/" : control.required ? text || "x" : text;
}"""


def sentences_in(node):
    """Leaves out docstrings, SQL, what only the log shows, the API's description and the subjects of remedies."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return
    if isinstance(node, ast.Call) and re.match(
        r"log\.|tx\.require_exclusive$|re\.|Field$|Query$|Header$|Remedy$", ast.unparse(node.func)
    ):
        return
    if isinstance(node, ast.Constant) and " " in (text := str(node.value)) and not _SQL.search(text):
        yield text
    for child in ast.iter_child_nodes(node):
        yield from sentences_in(child)


def test_no_cause_names_a_command_or_a_variable():
    forbidden = re.compile("|".join((jargon.COMMANDS, jargon.VARIABLES, jargon.LAUNCH)))
    paths = {str(path.relative_to(ROOT)) for folder in SPEAKERS for path in (ROOT / folder).rglob("*.py")}
    assert paths > NEVER_IN_THE_CONSOLE
    found = [
        f"{path}: {text}"
        for path in sorted(paths - NEVER_IN_THE_CONSOLE)
        for text in sentences_in(ast.parse((ROOT / path).read_text()))
        if forbidden.search(text)
    ]
    assert not found, "\n".join(found)


def test_every_remedy_has_words_in_both_places(curator, api):
    assert all(str(Remedy(action)) for action in Action)
    add(api, "Morag", "curator")
    curator.sign_in_as(api.base_url, "Morag", PASSWORD)
    known = curator.page.evaluate(
        """async () => {
            const { REMEDIES, remark } = await import("./console/parts/remedies.js");
            const shown = (action) => remark({ text: "It failed", remedy: { action, subject: "HIRSEL_X" } }, "j");
            document.querySelector("main").append(...Object.keys(REMEDIES).flatMap(shown));
            return Object.keys(REMEDIES);
        }"""
    )
    assert sorted(known) == sorted(Action)

    curator.visit("new/jobs")
    curator.fill({"Web addresses": "http://10.1.2.3/"})
    curator.press("Start the crawl")
    curator.sees("Ask an operator")


def test_mistakes_in_every_form_are_told_in_plain_words(curator, api):
    ok(api.post("/api/jobs", json={"id": "news", "seeds": ["https://one.test/"]}), 201)
    curator.sign_in(api.base_url)
    curator.page.evaluate("() => { window.confirm = () => true }")
    for route in FORMS:
        curator.visit(route)
        form = curator.main.locator("form").first
        form.evaluate(_FILL, "-1 (")
        form.locator("button[type=submit]").click()
        expect(form.locator("[aria-invalid=true]").first).to_be_visible()
    for route, openers in DIALOGS.items():
        for opener in openers:
            curator.visit("jobs")
            curator.visit(route)
            curator.press(opener)
            form = curator.dialog.locator("form")
            for text in ("", "-1 ("):
                if form.count():
                    form.evaluate(_FILL, text)
                    form.locator("button[type=submit]").click()
                    expect(form.locator("[aria-disabled=true]")).to_have_count(0)

    curator.visit("new/schedules")
    curator.fill({"Repeat": "At an interval"})
    curator.fill({"Every": "0"})
    expect(curator.main.locator(".notice.bad").filter(has_text=re.compile(r"\w"))).to_be_visible()
    assert not curator.mishaps
