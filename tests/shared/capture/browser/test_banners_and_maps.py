"""A cookie banner's answer only reads, like any press. A map that asks by coordinates is not called whole."""

from tests.shared.curation.reports.test_partial import Cases
from tests.support.apps import app_file
from tests.support.web import prose, response

BANNER = """<p id=out>%s</p><div id=cookies>We use cookies. <button id=yes>Accept all</button></div>
<form method=post action=/harm></form><script>const at = (...steps) => '/' + steps.join('/');
const post = (url, body) => fetch(url, {method: 'POST', body: JSON.stringify(body)});
const enter = () => { cookies.remove(); fetch(at('inside')) }; %s</script>"""
ANSWERS = {
    "writes": """yes.onclick = () => { fetch(at('harm'), {method: 'DELETE'}); fetch(at('harm', 7, 'remove'));
        navigator.sendBeacon(at('harm'), '1'); setTimeout(() => post(at('harm'), {id: 7}), 200); enter() }""",
    "awaits its POST": "yes.onclick = async () => { await (await post(at('harm'), {all: true})).json(); enter() }",
    "by GET": "yes.onclick = async () => (await (await fetch(at('cookies', 'save'))).text()) == 'saved' && enter()",
    "reloads": """yes.onclick = () => { document.cookie = 'consent=1'; location.reload() };
        if (document.cookie) post(at('start'), {id: 7}).then(enter)""",
}
WMS = """<script src=/leaflet.js></script><div id=map style="width: 400px; height: 300px"></div><script>
L.tileLayer.wms('/wms', {layers: 'farms'})
    .addTo(L.map('map', {zoomControl: false}).setView([55.9, -3.2], 9))</script>"""


def test_banners_are_passed_without_writing_and_losses_are_named(chromium, laptop, web):
    cases = Cases(web)
    sites = {name: cases.add(name) for name in ANSWERS}
    for name, site in sites.items():
        site.page("/", BANNER % (prose(name, 200), ANSWERS[name]))
        site.routes |= dict.fromkeys(("/inside", "/start", "/cookies/save"), response("saved", "text/plain"))
    wall = cases.add("a wall", "post_refused", path="/open")
    wall.page("/open", f"{prose('open', 200)} <a href=/>On</a>")
    wall.routes["/"] = response(BANNER % ("", "yes.onclick = () => document.forms[0].submit()"))
    cases.seeds["a wall"]["scope"] = {"accepts": [{"domain": wall.host}]}
    farms = cases.add("a map", "viewer_bound", explore=False)
    farms.page("/", WMS)
    farms.file("/leaflet.js", app_file("leaflet/dist/leaflet.js"), "text/javascript")
    farms.fallback = lambda hit: response("a tile", "image/png", 200 if "bbox" in hit.target else 404)

    laptop.run("crawl", laptop.job(list(cases.seeds.values()), render="always", guess=False))

    reasons = cases.check(laptop)
    assert [hit.target for site in (*sites.values(), wall) for hit in site.hits if "harm" in hit.target] == []
    assert [name for name, site in sites.items() if site.asked("/inside")] == list(ANSWERS)
    assert sites["reloads"].asked("/start")
    assert f"its cookie banner needs a POST to {wall.url('/harm')}" in reasons["a wall"]
    assert f"its map asks {farms.url('/wms')} by coordinates" in reasons["a map"]
