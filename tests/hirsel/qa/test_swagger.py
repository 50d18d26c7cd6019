"""A real single-page application, over HTTPS."""

import json
import ssl
from contextlib import closing

import trustme

from hirsel.shared.runtime.services import open_services
from tests.hirsel.replay.conftest import chromium  # noqa: F401
from tests.hirsel.replay.test_pywb import replaying
from tests.hirsel.server.archive.support import serving
from tests.support.apps import app_file
from tests.support.web import Web

FILES = {
    "index.css": "text/css",
    "swagger-ui.css": "text/css",
    "swagger-ui-bundle.js": "text/javascript; charset=utf-8",
    "swagger-ui-standalone-preset.js": "text/javascript; charset=utf-8",
    "favicon-16x16.png": "image/png",
    "favicon-32x32.png": "image/png",
}
START = """window.onload = () => SwaggerUIBundle({
    url: "api/" + "flock.json", dom_id: "#swagger-ui", validatorUrl: null, layout: "StandaloneLayout",
    supportedSubmitMethods: [], presets: [SwaggerUIBundle.presets.apis, SwaggerUIStandalonePreset]})"""
API = {
    "openapi": "3.0.0",
    "info": {"title": "The flock", "version": "1", "description": "![A ewe](/api/ewe.png)"},
    "paths": {"/sheep": {"$ref": "sheep.json"}},
}
SHEEP = {"get": {"summary": "Count the sheep", "responses": {"200": {"description": "All are here"}}}}


def swagger_site(web, laptop):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(laptop.folder / "ca.pem")
    laptop.env["SSL_CERT_FILE"] = str(laptop.folder / "ca.pem")
    site = web.site(context, "127.0.0.1")
    site.file("/", app_file("swagger-ui-dist/index.html"), "text/html")
    for name, media_type in FILES.items():
        site.file(f"/{name}", app_file(f"swagger-ui-dist/{name}"), media_type)
    site.file("/swagger-initializer.js", START, "text/javascript")
    site.file("/api/flock.json", json.dumps(API), "application/json")
    site.file("/api/sheep.json", json.dumps(SHEEP), "application/json")
    site.images("/api/ewe.png")
    return site


def qa(laptop, *options, status=0):
    return json.loads(laptop.run("qa", "job", "--json", *options, status=status, timeout=280).stdout)


def test_without_a_browser_it_has_gaps_which_patching_closes(laptop, web, pywb):
    site = swagger_site(web, laptop)
    laptop.crawl([site.url()], render="never", delay=0.05)
    asked = len(site.hits)

    [page] = qa(laptop, "--strict", status=3)["pages"]
    assert [(miss["url"], miss["kind"]) for miss in page["missing"]] == [(site.url("/api/flock.json"), "gap")]
    assert page["text_match"] is None
    assert len(site.hits) == asked

    run = qa(laptop, "--patch", "--strict")
    # The patch finds sheep.json in flock.json by itself, so that is never a gap.
    assert (run["gaps_before"], run["patched"], run["rounds"], run["gaps"]) == (1, 2, 2, 0)
    assert run["pages"][0]["missing"] == []
    assert laptop.archive().holds(site, "/api/flock.json", "/api/sheep.json", "/api/ewe.png")
    assert len(site.hits) == asked + 4  # with a guess at /sheep.json
    assert site.shortest_rest(after=asked) >= 0.05
    report = laptop.report()
    assert (report["launch"], report["state"]) == (1, "finished")


def test_rendered_it_works_in_replay_with_its_origin_stopped(laptop, pywb, chromium):  # noqa: F811
    with closing(Web()) as web:
        site = swagger_site(web, laptop)
        laptop.crawl([site.url()], render="auto")

    with (
        open_services(laptop.settings) as services,
        serving(services) as served,
        replaying(pywb, laptop.folder / "replay", served) as replay,
        chromium.new_context() as context,
    ):
        context.set_default_timeout(120_000)
        tab = context.new_page()
        tab.goto(replay.url + site.url())
        app = tab.frame_locator("#replay_iframe")
        app.get_by_text("Count the sheep").click()
        app.get_by_text("All are here").wait_for()
        assert "The flock" in app.locator(".title").inner_text()
