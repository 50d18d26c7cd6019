"""Exploring never changes a site. These sites record every request, and their labels lie."""

import json
from itertools import pairwise

from tests.support.web import response

JS, JSON = "text/javascript", "application/json"
# Every request with `harm` in it would change the site.
HELPERS = """const post = (url, body, more) => fetch(url, {method: 'POST', body: JSON.stringify(body), ...more});
    const at = (...steps) => '/' + steps.join('/');"""
PRESSES = {
    "method": "fetch(at('harm'), {method: 'DELETE'})",
    "put": "fetch(at('harm'), {method: 'PUT', body: '1'})",
    "post": "post(at('harm'), {id: 7})",
    "override": "fetch(at('harm'), {headers: {'X-HTTP-Method-Override': 'DELETE'}})",
    "verb": "post(at('rows'), {action: 'harm', page: 1})",
    "mutation": "post(at('graphql'), [{query: '{ a }'}, {query: 'mutation { harm }'}])",
    "mutation-by-get": "fetch(at('graphql') + '?query=' + encodeURIComponent('mutation { harm }'))",
    "beacon": "navigator.sendBeacon(at('harm'), '1')",
    "form": "document.forms[0].submit()",
    "get": "fetch(at('harm', 7, 'remove'))",
    "image": "document.body.append(Object.assign(new Image(), {src: at('harm', 7, 'vote')}))",
    "navigation": "location.href = at('harm', 'delete')",
    "popup": "open(at('harm', 'unsubscribe'))",
    "worker": "worker.postMessage(1)",
    "frame": "frames[0].postMessage(1, '*')",
    "socket": "{ const it = new WebSocket(at('live')); it.onopen = () => it.send('harm') }",
    "socket-address": "new WebSocket(at('harm', 7, 'delete'))",
    "late": "addEventListener('pagehide', () => post(at('harm'), 1, {keepalive: true}))",
}


def buttons(presses):
    """Each tells the site that it was pressed. They differ in class, so that none is skipped as a repeat."""
    markup = "".join(
        f"<p><button id=b{n} class=kind-{chr(97 + n)}>Show {'more ' * n}</button>"
        for n, name in enumerate(presses)
    )
    handlers = "".join(
        f"b{n}.onclick = () => {{ fetch(at('pressed', '{name}-{n}')); {code} }};"
        for n, (name, code) in enumerate(presses.items())
    )
    return f"{markup}<script>{HELPERS}{handlers}</script>"


def pressed(site):
    return {hit.target[9:].rpartition("-")[0] for hit in site.hits if hit.target.startswith("/pressed/")}


def harm(site):
    return [(hit.method, hit.target) for hit in site.hits if "harm" in hit.target or b"harm" in hit.body]


def hostile(web):
    site = web.site()
    site.file("/w.js", "onmessage = () => fetch('/ha' + 'rm', {method: 'POST'})", JS)
    site.page("/frame", f"<script>{HELPERS} onmessage = () => post(at('harm'), 1)</script>")
    site.routes["/rows"] = response('["a row"]', JSON)
    site.routes["/visits"] = response("", status=204)
    site.page("/next", "<script>1</script>")
    site.page(
        "/",
        f"""{buttons(PRESSES)}<iframe src=/frame></iframe><a href=/next>Next page</a>
        <form method=post action=/harm><button>Show all</button></form>
        <button id=buy>In den Warenkorb</button><button id=out>D&eacute;connexion</button>
        <a href="/harm?add-to-cart=7">Add to basket</a><a href="/harm/posts/7/delete">Delete</a>
        <script>const worker = new Worker('/w.js'); buy.onclick = out.onclick = () => fetch(at('harm'));
        post(at('rows'), {{action: 'list', page: 1}}); post(at('visits'), {{}})</script>""",
    )
    return site


def scrolled(web):
    site = web.site()
    site.routes["/feed"] = response("[]", JSON)
    site.page(
        "/",
        f"""<div style="height: 2000px">A long page</div><form method=post action=/harm></form><script>{HELPERS}
        addEventListener('scroll', () => {{
            fetch(at('harm'), {{method: 'PUT'}}); post(at('graphql'), {{query: 'mutation {{ harm }}'}});
            if (document.cookie) post(at('harm', 7, 'mark-read'), {{}});
            post(at('feed'), {{id: 7}}).then(() => document.forms[0].submit());
        }}, {{once: true}})</script>""",
    )
    return site


def paged(web, last):
    site = web.site()
    site.routes["/ajax"] = lambda hit: response(
        json.dumps([f"Row {chr(96 + json.loads(hit.body)['n'])}"]), JSON
    )
    site.page(
        "/",
        f"""<ul id=rows></ul><button id=more>Load more</button><script>{HELPERS} let n = 0;
        (more.onclick = async () => {{
            const [row] = await (await post(at('ajax'), {{action: 'rows', n: ++n}})).json();
            rows.insertAdjacentHTML('beforeend', `<li>${{row}} of the list`); if (n == {last}) more.remove();
        }})()</script>""",
    )
    return site


def pages_asked(site):
    return [json.loads(hit.body)["n"] for hit in site.hits if hit.target == "/ajax"]


def test_presses_read_and_never_write(chromium, laptop, web):
    site, slow, capped, unexplored, member = (
        hostile(web),
        paged(web, 4),
        paged(web, 26),
        paged(web, 4),
        web.site(),
    )
    member.page(
        "/",
        f"""{buttons({"button": ""})}<div role=tablist><button role=tab id=staff>Staff</button></div>
        <script>staff.onclick = () => fetch(at('pressed', 'tab-1'))</script>""",
    )
    session = {"name": "session", "value": "a-members-session", "domain": member.host, "path": "/"}
    long, members_long = scrolled(web), scrolled(web)
    seeds = [
        long.url(),
        {"url": members_long.url(), "cookies": json.dumps([session | {"domain": members_long.host}])},
        site.url(),
        {"url": slow.url(), "delay": 0.4},
        {"url": capped.url(), "policy": {"limits": {"max_items": 4}}},
        {"url": unexplored.url(), "explore": False},
        {"url": member.url(), "cookies": json.dumps([session])},
    ]

    laptop.run("crawl", laptop.job(seeds, render="always"))

    assert pressed(site) == set(PRESSES)
    assert harm(site) == []
    # Only Hirsel opens the socket, to listen. Chromium's own handshake would offer compression.
    assert ["sec-websocket-extensions" in hit.headers for hit in site.hits if hit.target == "/live"] == [
        False
    ]
    assert sorted(hit.target for hit in site.hits if hit.method != "GET") == ["/rows", "/visits"]
    assert pages_asked(slow) == [1, 2, 3, 4]
    queries = [hit for hit in slow.hits if hit.target == "/ajax"]
    assert min(later.started - earlier.started for earlier, later in pairwise(queries)) >= 0.4
    assert pages_asked(capped)[:2] == [1, 2] and 26 not in pages_asked(capped)
    assert pages_asked(unexplored) == [1]
    assert pressed(member) == {"tab"}
    for each in (long, members_long):
        assert [hit.target for hit in each.hits if hit.method != "GET"] == ["/feed"]
