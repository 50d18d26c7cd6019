"""Pages built on ES modules, in real pywb and Chromium. The sites named here were never served."""

import json
import shutil
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from hirsel.replay.script_outline import outline_of
from hirsel.shared.runtime.services import open_services
from hirsel.shared.runtime.settings import Settings
from tests.hirsel.replay.conftest import missing
from tests.hirsel.replay.test_pywb import replaying
from tests.hirsel.server.archive.support import Shelf, serving, withhold
from tests.support.web import response

SITE, CDN = "https://site.test", "https://cdn.test"
IMPORT_MAP = {
    "imports": {"lib": f"{CDN}/lib@1", "kit/": "/kit/", "/old.js": "./js/new.js"},
    "scopes": {"/kit/": {"lib": "/js/new.js"}},
    "integrity": {"/js/new.js": "sha256-" + "A" * 43 + "="},
}
PAGE = f"""<!DOCTYPE html><meta charset=utf-8><title>Modules</title>
<script type="importmap">{json.dumps(IMPORT_MAP)}</script>
<link rel="modulepreload" href="/js/count.js" crossorigin>
<script>const seen = {{}}; let note = (name, value) => {{ seen[name] = value; window.noted = seen; }};</script>
<script type="module" src="js/count.js"></script>
<script type="module" crossorigin src="/js/main.js"></script>
<script type="module">import {{ name }} from "/js/new.js"; note("inline", [name, import.meta.url, "ŵ"]);</script>
<script>import("./js/new.js").then((got) => note("from inline classic", got.name));</script>
<script src="/copies.js"></script>
<script>window._ = undefined</script><script>const _ = "translate"</script><script>note("given up", _)</script>
<script src="{CDN}/classic.js"></script><script src="/locals.js"></script>
<script>
  const add = (more) =>
    document.head.appendChild(Object.assign(document.createElement("script"), {{type: "module"}}, more));
  add({{src: "/js/count.js"}});
  add({{textContent: 'import {{ name }} from "/js/new.js"; note("inserted", name + window.location.host);'}});
</script>"""
MAIN = f"""#!/usr/bin/env node
import "./count.js"; import "/js/count.js"; import "{SITE}/js/count.js"; import "../../../js/count.js";
import lib from "lib"; import {{ scoped }} from "kit/a.js"; import {{ name as top }} from "/old.js";
import data from "/data.json" with {{ type: "json" }};
export * from "//cdn.test/far.js";
const URL = "shadowed", {{ parent }} = {{ parent: "mine" }};
note("static", [lib, scoped, top, parent, data.n, 'import x from "/y.js"', "ŵ"]);
note("address", [import.meta.url, import.meta.resolve("./x.js"), location.href, globalThis.location.host]);
const wanted = ["./count.js", "/js/new.js", "{CDN}/far.js", "lib", new window.URL("new.js", import.meta.url)];
Promise.all(wanted.map((each) => import(each))).then((all) => note("dynamic", all.map((it) => it.name ?? it.default)));
for (const name of ["withheld", "absent"]) import(`/${{name}}.js`).catch(() => note(name, "refused"));
new Worker(new window.URL("./worker.js", import.meta.url), {{ type: "module" }})
  .onmessage = (e) => note("worker", e.data);
new Worker("/js/old-worker.js").onmessage = (e) => note("classic worker", e.data);
const blob = new Blob(['import {{ name }} from "{CDN}/far.js"; postMessage(name)'], {{ type: "text/javascript" }});
new Worker(window.URL.createObjectURL(blob), {{ type: "module" }}).onmessage = (e) => note("blob worker", e.data);
window.leave = () => {{ location = "{SITE}/next" }};
"""
SCRIPTS = {
    f"{SITE}/js/main.js": MAIN,
    f"{SITE}/js/count.js": 'note("runs", (seen.runs ?? 0) + 1); export const name = "count";',
    f"{SITE}/js/new.js": '\ufeffexport const name = "new"',
    f"{SITE}/kit/a.js": 'export { name as scoped } from "lib"',
    f"{SITE}/js/worker.js": """import { name } from "/js/new.js";
        const far = await import("https://cdn.test/far.js"), data = await (await fetch("/data.json")).json();
        self.postMessage([name, far.name, data.n, typeof window]);""",
    f"{SITE}/js/old-worker.js": 'import("/js/new.js").then((got) => postMessage(got.name))',
    f"{SITE}/withheld.js": "export default 1",
    f"{CDN}/lib@1.2/index.js": 'export { name as default } from "./part.js"',
    f"{CDN}/lib@1.2/part.js": 'export const name = "lib"',
    f"{CDN}/far.js": 'export const name = "far"',
    f"{CDN}/classic.js": 'import("/far.js").then((got) => note("from classic", got.name))',
    f"{SITE}/copies.js": """note("events", [MouseEvent, PointerEvent, KeyboardEvent].map((Kind) => {
            const first = new Kind("x", { view: window, shiftKey: true });
            const copy = new first.constructor(first.type, first);
            return copy instanceof Kind && copy.shiftKey && copy.view === window;
        }));
        const minified = new Blob(['const e = "e", t = "t"; self.postMessage(e + t)'], { type: "text/javascript" });
        new Worker(URL.createObjectURL(minified)).onmessage = (e) => note("minified worker", e.data);""",
    f"{SITE}/locals.js": """function own() { const location = "a location=b"; return location }
        function given(location) { location = location.host; return location }
        note("locals", [own(), given(window.location), [1].map(location => location)]);""",
}
EXPECTED = {
    "runs": 1,
    "given up": "translate",
    "static": ["lib", "new", "new", "mine", 7, 'import x from "/y.js"', "ŵ"],
    "address": [f"{SITE}/js/main.js", f"{SITE}/js/x.js", f"{SITE}/", "site.test"],
    "dynamic": ["count", "new", "far", "lib", "new"],
    "inline": ["new", f"{SITE}/", "ŵ"],
    "inserted": "newsite.test",
    "from inline classic": "new",
    "from classic": "far",
    "locals": ["a location=b", "site.test", [1]],
    "worker": ["new", "far", 7, "undefined"],
    "classic worker": "new",
    "blob worker": "far",
    "minified worker": "et",
    "events": [True, True, True],
    "withheld": "refused",
    "absent": "refused",
}


@pytest.fixture(scope="module")
def reading(pywb, tmp_path_factory):
    from playwright.sync_api import sync_playwright

    with ExitStack() as stack:
        services = stack.enter_context(open_services(Settings(dir=tmp_path_factory.mktemp("modules"))))
        served = stack.enter_context(serving(services))
        folder = services.settings.dir / "replay"
        replay = stack.enter_context(replaying(pywb, folder, served, allowed=["127.0.0.0/8"]))
        shelf = Shelf(services)
        stack.callback(shelf.seal)
        replies = {url: response(source, "text/javascript") for url, source in SCRIPTS.items()} | {
            f"{SITE}/data.json": response('{"n": 7}', "application/json"),
            f"{SITE}/next": response("""<button id=next onclick="location = '/third'">Next</button>"""),
            f"{SITE}/third": response("<script>location = '/fourth'</script>"),
            f"{SITE}/fourth": response("<p id=fourth>Fourth"),
            f"{SITE}/last": response("<p id=last>Last"),
            f"{CDN}/lib@1": response("", status=302, headers=["Location: /lib@1.2/index.js"]),
        }
        shelf.add(f"{SITE}/", "20250101000000", response(PAGE))
        for url, reply in replies.items():
            shelf.add(url, "20250101000009", reply)
        withhold(services, "site.test/withheld.js")
        browser = stack.enter_context(sync_playwright()).chromium.launch(
            executable_path=shutil.which("chromium") or missing("Chromium"),
            args=[
                "--no-proxy-server",
                "--host-resolver-rules=MAP reading.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.*",
            ],
        )
        stack.callback(browser.close)
        yield SimpleNamespace(url=replay.url, browser=browser)


@pytest.mark.parametrize(("host", "when"), [("127.0.0.1", "2024/"), ("reading.test", "")])
def test_modules_replay_with_or_without_a_secure_context(reading, host, when):
    collection = reading.url.replace("127.0.0.1", host)
    page, asked, errors = reading.browser.new_page(), [], []
    page.context.on("request", lambda request: asked.append(request.url))
    page.on("pageerror", lambda error: errors.append(error.message))
    page.goto(f"{collection}{when}{SITE}/")
    frame = page.wait_for_selector("#replay_iframe").content_frame()

    try:
        frame.wait_for_function(f"Object.keys(window.noted ?? 0).length == {len(EXPECTED)}")
    finally:
        assert (frame.evaluate("window.noted"), errors) == (EXPECTED, [])
    assert frame.evaluate("isSecureContext") == (host == "127.0.0.1")
    frame.evaluate("leave()")
    frame.click("#next")
    frame.wait_for_selector("#fourth")
    frame.evaluate(f"top.location.href = '{SITE}/last'")  # not rewritten, as by a script that escaped
    page.frame_locator("#replay_iframe").locator("#last").wait_for()
    assert [url for url in asked if not url.removeprefix("blob:").startswith(f"http://{host}:")] == []
    assert sum(url.endswith("/js/count.js") for url in asked) == 1  # the preload was of use


@pytest.mark.parametrize(
    ("source", "specifiers", "calls"),
    [
        ('import a,{b as from}from"x";export*as c from\'y\';import"z"', "xyz", 0),
        (
            '// import "a"\n/* import("b") */ s = "import(\'c\')"; t = `import "d" ${import("e")} import(f)`',
            "",
            1,
        ),
        ('x = /["\'`/]/; y = a / 2; import "a"; z = b / 3', "a", 0),
        ('if (x) /"/.test(y); import "a"; f(x) / 2; import "b"; i++ / 2; import "c"; a.in / 2', "abc", 0),
        ('t = `${{a: `}`}.a}"`; import "a"', "a", 0),
        (
            "class A { import(a) {} #import() {} }; b = { import: 1 }; b.import(1); b?.import(2); [...import(c)]",
            "",
            1,
        ),
        ('export const from = "a"; Array.from("b")', "", 0),
    ],
)
def test_only_code_counts_as_an_import(source, specifiers, calls):
    outline = outline_of(source)
    assert "".join(each.text[1:-1] for each in outline.specifiers) == specifiers
    assert len(outline.import_calls) == calls


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("const a = b, {c, d: [e], f = g, ...h} = {i: j, k}, l = m ? n : o", "acehfl"),
        ("import a, {b, c as d} from 'x'; import * as e from 'y'; export {f, g as h}", "abde"),
        ("function a(b) { var c } class d extends e { f = 1 } x = function g() {}; y(z => { var h })", "ad"),
        ("if (x) { var a; let b } for (var c = 0;;) {} let d\nasync function* e() {}", "acde"),
    ],
)
def test_the_names_that_a_script_declares_at_its_top(source, names):
    assert set(outline_of(source).declared) == set(names)
