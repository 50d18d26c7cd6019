"""In ReplayWeb.page, each of a script's queries gets the answer that was captured for its page."""

import json
from hashlib import md5

import pytest
from playwright.sync_api import expect

from hirsel.shared.curation.exports import wacz
from hirsel.shared.curation.exports.export_files import export
from hirsel.shared.curation.exports.selection import select
from hirsel.shared.runtime.services import open_services
from tests.peers.test_wacz import PATIENCE, chromium  # noqa: F401
from tests.peers.webrecorder import viewing
from tests.shared.curation.exports.archives import SITE, Filling
from tests.support.web import response

pytestmark = pytest.mark.peers

FORM, JSON = "application/x-www-form-urlencoded", "application/json"
PAGES = range(1, 13)


def queries(page, run):
    """By name: the target, and for a POST its type and body."""
    table = f"draw={run}&columns%5B0%5D%5Bdata%5D=0&start={page * 10}&length=10&search%5Bvalue%5D="
    graphql = {"query": "query Rows($page: Int) { rows(page: $page) }", "variables": {"page": page}}
    token, later = md5(b"%d" % run).hexdigest(), f"&page={page}" * (page > 1)
    columns = "".join(f"columns%5B{n}%5D%5Bsearchable%5D=true&" for n in range(30))
    return {
        "token": ("/token", FORM, f"action=more&page={page}&csrf_token={token}"),
        "page in the address": (f"/paged?page={page}", FORM, f"csrf_token={token}"),
        "no first page": ("/later", FORM, f"action=load_more_posts{later}&csrf_token={token}"),
        "unnamed token": ("/signed", JSON, json.dumps({"sig": token, "q": "", "seite": page})),
        "long form": ("/long", FORM, f"{columns}{table}"),
        "long query": ("/longer", JSON, json.dumps(graphql | {"query": "query { %s }" % ("row " * 2000)})),
        "record": ("/record", JSON, json.dumps({"id": md5(b"%d" % page).hexdigest(), "nonce": token})),
        "get": (f"/get?{table}&_={1798873200000 + run * 977}", None, None),
        "form": ("/form", FORM, table),
        "json": ("/json", JSON, json.dumps({"draw": run, "start": page * 10, "length": 10})),
        "graphql": ("/graphql", JSON, json.dumps(graphql)),
        "nonce": ("/ajax.php", FORM, f"action=more&page={page}&nonce=5f3a09c1d2"),
    }


@pytest.mark.parametrize("lines_plain", [0, 10_000])
def test_queries_replay_by_page(embedded_settings, tmp_path, web, chromium, monkeypatch, lines_plain):  # noqa: F811
    monkeypatch.setattr(wacz, "MOST_LINES_PLAIN", lines_plain)
    monkeypatch.setattr(wacz, "LINES_IN_A_BLOCK", 5)
    visits = [*((page, page) for page in PAGES), (7, 2), (2, 7), (12, 13), (1, 30), (1, 12), (3, 99)]
    asked = [
        [f"{name} {page}", run, *each] for page, run in visits for name, each in queries(page, run).items()
    ]
    script = f"""<h1></h1><script>(async () => {{ const wrong = [];
        for (const [wanted, run, url, type, body] of {json.dumps(asked)}) {{
            const reply = await fetch(url, type ? {{method: 'POST', headers: {{'Content-Type': type}}, body}} : {{}});
            const got = reply.ok ? await reply.text() : reply.status;
            if (got !== wanted) wrong.push(`${{wanted}} in run ${{run}}: ${{got}}`);
        }}
        document.querySelector('h1').textContent = `Wrong: [${{wrong}}]` }})()</script>"""
    with open_services(embedded_settings) as services:
        with Filling(services) as launch:
            launch.add("/", response(script), "")
            for page in PAGES:
                for name, (target, kind, body) in queries(page, page).items():
                    post = f"POST {target} HTTP/1.1\r\nContent-Type: {kind}\r\n\r\n{body}".encode()
                    options = {"request": post} if kind else {}
                    launch.add(target, response(f"{name} {page}", "text/plain"), "E", **options)
        with services.db.read() as tx:
            selection = select(tx, "flock")
        export(services, selection, tmp_path / "flock.wacz")
    with viewing(chromium, web.site(), tmp_path / "flock.wacz", f"{SITE}/") as tab:
        heading = tab.frame_locator("iframe").frame_locator("iframe").locator("h1")
        expect(heading).to_contain_text("Wrong", timeout=PATIENCE)
        assert heading.text_content() == "Wrong: []"
