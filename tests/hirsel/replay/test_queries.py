"""Real pywb gives each query the answer that was captured for it, whatever its counters, and never another's."""

import gzip
import json
from urllib.parse import urlencode

import pytest

from hirsel.shared.web.warc.request_keys import read_request, request_key
from tests.hirsel.replay.test_pywb import FIRST, archive  # noqa: F401
from tests.support.web import response

FORM, JSON = "application/x-www-form-urlencoded", "application/json"
COLUMNS = {f"columns[{number}][search][value]": "" for number in range(200)}
LONG_QUERY = "query Rows($page: Int) {" + " title" * 1000 + "}"


def table(page, run):
    return {"draw": run, "start": page * 10, "length": 10}


# Each makes a query for a page, as it is in one run of the script.
QUERIES = {
    "get": ("rows.json", None, lambda page, run: table(page, run) | {"_": 1798873200000 + run}),
    "long-get": ("rows", None, lambda page, run: dict(list(COLUMNS.items())[:80]) | table(page, run)),
    "form": ("rows", FORM, table),
    "json": ("rows.json", JSON, table),
    "long-form": ("rows", FORM, lambda page, run: {"draw": run} | COLUMNS | table(page, run)),
    "longish-form": ("rows", FORM, lambda page, run: dict(list(COLUMNS.items())[:80]) | table(page, run)),
    "long-graphql": ("graphql", JSON, lambda page, run: {"query": LONG_QUERY, "variables": {"page": page}}),
    "rpc": (
        "rpc",
        JSON,
        lambda page, run: {"jsonrpc": "2.0", "method": "list", "params": {"n": page}, "id": run},
    ),
    "nonce": ("ajax.php", FORM, lambda page, run: {"action": "more", "n": page, "_wpnonce": f"a{run}"}),
    "unknown-token": ("rows.json", None, lambda page, run: {"seite": page, "kennung": f"x{run}"}),
}


@pytest.mark.parametrize("name", QUERIES)
def test_each_page_replays_its_own_answer(archive, name):  # noqa: F811
    path, kind, fields_for = QUERIES[name]

    def asking(page, run):
        url, fields = f"http://site.test/{name}/{path}", fields_for(page, run)
        if kind is None:
            return "GET", f"{url}?{urlencode(fields)}", b""
        return "POST", url, (json.dumps if kind == JSON else urlencode)(fields).encode()

    def replayed(page, run):
        method, url, body = asking(page, run)
        headers = {"Content-Type": kind} if kind else {}
        return archive.client.request(method, f"/{FIRST}mp_/{url}", content=body, headers=headers)

    counter = next(iter({"draw", "id"} & fields_for(0, 0).keys()), "none")
    for page in (1, 2, 3):
        method, url, body = asking(page, run=page)
        request = f"{method} / HTTP/1.1\r\nContent-Type: {kind}\r\n\r\n".encode() + body
        answer = gzip.compress(json.dumps({counter: page, "rows": f"page {page}"}).encode())
        reply = response(answer, JSON, headers=["Content-Encoding: gzip"])
        key = request_key(url, method, read_request([request]).query)
        archive.shelf.add(url, FIRST, reply, key=key, request=request)
    for page, run in [(1, 1), (2, 2), (3, 3), (3, 2), (2, 15)]:
        repeated = page if counter == "none" else run
        answer = replayed(page, run)
        assert answer.is_success, answer.text
        assert answer.json() == {counter: repeated, "rows": f"page {page}"}
    assert [replayed(4, run).status_code for run in (2, 4)] == [404, 404]


@pytest.mark.parametrize(
    ("captured", "asked", "kind", "status"),
    [
        pytest.param(["a.js?v=1", "a.js?v=2"], "a.js?v=3", "text/javascript", 200, id="a script's version"),
        pytest.param(["b.json?x=k3j2"], "b.json?x=9fh2", JSON, 200, id="the only answer"),
        pytest.param(["c.json?page=1"], "c.json?page=2", JSON, 404, id="another page"),
        pytest.param(
            ["d.json?of=ewes", "d.json?of=rams"], "d.json?of=lambs", JSON, 404, id="another subject"
        ),
        pytest.param(["e?draw=1", "e?draw=2"], "e?draw=3", JSON, 404, id="a lottery's draw"),
    ],
)
def test_what_stands_in_for_a_query_that_was_not_captured(archive, captured, asked, kind, status):  # noqa: F811
    for target in captured:
        archive.shelf.add(f"http://site.test/{target}", FIRST, response(json.dumps(target), kind))
    assert archive.client.get(f"/{FIRST}id_/http://site.test/{asked}").status_code == status
