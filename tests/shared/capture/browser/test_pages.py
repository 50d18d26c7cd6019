"""One crawl, of a site for each thing that pages do."""

import os
import socket
import ssl
import time
from contextlib import closing
from types import SimpleNamespace

import pytest
import trustme

from hirsel.shared.curation.reports.rendered_pages import read_artefact, rendered_pages
from hirsel.shared.runtime.services import open_services
from hirsel.shared.runtime.settings import Settings
from tests.support.in_process import InProcess
from tests.support.web import Web, links, response

FILM = os.urandom(300_000)
JS = "text/javascript"


def loading(web, sites):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("elsewhere.test").configure_cert(tls)
    site, other = web.site(tls), sites.local
    sites.secure = site
    site.file("/worker.js", "fetch('/by-worker')", JS)
    site.file("/sw.js", "oninstall = event => event.waitUntil(fetch('/by-service-worker'))", JS)
    for path in ("/by-worker", "/by-service-worker", "/late", "/shared"):
        site.file(path, f"data of {path}", "text/plain")
    site.routes["/echo"] = lambda hit: response(b"got " + hit.body, "text/plain")
    site.routes["/film"] = lambda hit: response(FILM, "video/mp4")
    site.pages("/shadow", "/popup", "/range-10-300000", "/from-behaviour", "/declared")
    site.page("/second", "<script>fetch('/shared', {cache: 'reload'})</script>")
    other.file("/by-frame", "x", "text/plain")
    other.routes["/frame"] = response(
        f"<script>fetch('/by-frame');document.write('<a href={site.url('/in-')}'+'frame>')</script>"
    )
    site.page("/in-frame")
    site.page(
        "/",
        f"""{links("/second")}<div id=host></div><div id=own><template shadowrootmode=open></template></div>
        <iframe src="{other.url("/frame")}"></iframe><script>
        alert('hello'); confirm('sure?');
        onbeforeunload = event => event.preventDefault(); open('/pop' + 'up').focus();
        const link = href => Object.assign(document.createElement('a'), {{href}});
        host.attachShadow({{mode: 'closed'}}).append(link('/shadow')); own.shadowRoot.append(link('/declared'));
        new Worker('/worker.js'); navigator.serviceWorker.register('/sw.js'); new WebSocket('/socket');
        setTimeout(() => fetch('/late'), 1200); fetch('/shared');
        fetch('/echo', {{method: 'PUT', body: new Uint8Array([0, 255, 13, 10])}});
        fetch('/echo', {{method: 'POST', body: '{{"n":1}}'}});
        fetch('/film', {{headers: {{Range: 'bytes=5-14'}}}}).then(async reply => document.body.append(link(
            `/range-${{(await reply.arrayBuffer()).byteLength}}-` +
            reply.headers.get('content-range').split('/')[1])));
        </script>""",
    )
    script = "document.body.insertAdjacentHTML('beforeend', `<a href=${parameters.path}>more</a>`)"
    return {"url": site.url(), "behavior": script, "behavior_parameters": {"path": "/from-behaviour"}}


def working(web, sites):
    site = sites.working = web.site()
    site.page("/", "<script>new Worker('/slow.js')</script>")
    script = response("setTimeout(() => fetch('/after-a-timer'), 1000)", JS)
    site.routes["/slow.js"] = lambda hit: time.sleep(3) or script
    site.file("/after-a-timer", "data", "text/plain")
    return site.url()


def importing(web, sites):
    site = sites.importing = web.site()
    site.file("/part.js", "export const path = '/by-import';", JS)
    site.file(
        "/main.js", "import('/part.js').then(({path}) => fetch(path)).then(r => r.text()).then(show)", JS
    )
    site.file("/by-import", "<a href=/imported>on</a>", "text/plain")
    site.page("/imported")
    site.page(
        "/", "<script>show = html => document.body.innerHTML = html</script><script src=/main.js></script>"
    )
    return {"url": site.url()}


def scrolling(web, sites):
    site = sites.scrolling = web.site()
    site.images("/boxed.png", "/consented.png", *(f"/more-{n}.png" for n in range(3)))
    site.page(
        "/",
        """<div id=banner>We use cookies. <button onclick="banner.remove(); new Image().src = '/consen' + 'ted.png'"
        >Accept all</button></div>
        <div style="height:100px;overflow:auto"><p style="height:400px"></p><p id=inner>x</p></div>
        <div id=list style="height:1500px"></div><p id=end>end</p><script>let n = 0;
        const watch = (node, act) => new IntersectionObserver(([seen]) => seen.isIntersecting && act()).observe(node);
        watch(inner, () => new Image().src = '/box' + 'ed.png');
        watch(end, async () => {
            if (n < 3) { await fetch(`/more-${n++}.png`); list.style.height = `${1500 + n * 1500}px` } });
        </script>""",
    )
    return site.url()


def manners(web, sites):
    site, other, busy = sites.mannered, sites.other, sites.busy = web.site(), web.site(), web.site()
    other.file("/robots.txt", "User-agent: *\nDisallow: /private", "text/plain")
    other.images("/open.png", "/private.png")
    busy.routes["/first"] = response("", status=429, headers=["Retry-After: 4"])
    busy.images("/then")
    site.routes["/"] = response(
        site.html("/", f"""<script>const get = url => fetch(url, {{mode: 'no-cors'}}); document.cookie = 'script=2';
        ['/blocked', '/api', '{other.url("/open.png")}', '{other.url("/private.png")}'].forEach(get);
        get('{busy.url("/first")}').then(() => get('{busy.url("/then")}'));
        const frame = document.body.appendChild(document.createElement('iframe'));
        try {{ const peer = new frame.contentWindow.RTCPeerConnection(
                   {{iceServers: [{{urls: 'stun:127.0.0.1:{sites.stun.getsockname()[1]}'}}]}});
               peer.createDataChannel(''); peer.setLocalDescription() }} catch {{}}
        document.write('<a href=/af' + 'ter>')</script>"""),
        headers=["Set-Cookie: server=1"],
    )  # fmt: skip
    site.file("/api", "{}", "application/json")
    site.file("/after", "plain", "text/plain")
    return {
        "url": f"http://named.test:{site.port}/",
        "resolve": {"named.test": site.host},
        "user_agent": "Flock/1",
        "scope": {"blocks": [{"substring": "/blocked"}]},
    }


def moving(web, sites):
    site, target = sites.old, sites.new = web.site(), web.site()
    site.page("/", f"<script>location.replace('{target.url('/')}' + 'ours/')</script>")
    target.page("/ours/", links(*target.pages("/ours/inner", "/outside")))
    return {"url": site.url(), "render": "seeds"}


def routed(web, sites):
    site = sites.routed = web.site()
    site.pages("/from-b", "/unbarred")
    for name, markup in {"inbox": links("#/a", "#/logout"), "a": links("#/b"), "b": links("/from-b")}.items():
        site.file(f"/views/{name}", markup, "text/plain")
    site.page(
        "/",
        """<div>Your privacy <button onclick="fetch('/le' + 'ave')">Close account</button></div>
        <div>This site uses cookies. <button onclick="fetch('/un' + 'barred')">Close</button></div>
        <p id=view></p><script>onload = onhashchange = async () =>
        view.innerHTML = await (await fetch('/views' + location.hash.slice(1))).text()</script>""",
    )
    return {"url": site.url("/#/inbox"), "render": "seeds"}


def streaming(web, sites):
    site = sites.streaming = web.site()
    site.page("/announced")
    # With no length, and the connection left open, it never ends.
    site.routes["/events"] = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\ndata: /announced\n\n"
    site.page(
        "/",
        "<script>new EventSource('/events').onmessage = e => document.body.innerHTML += `<a href=${e.data}>`</script>",
    )
    return {"url": site.url(), "render": "seeds"}


def failing(web, sites):
    site = sites.hung = web.site()
    site.page("/", links(*site.pages("/kept")) + "<script>while (true);</script>")
    return {"url": site.url(), "render": "seeds", "render_timeout": 3}


def walled(web, sites):
    site = sites.walled = web.site()
    screen = response(
        "<h1>Subscribe to continue reading</h1><p>This is for subscribers only.</p>" + links("/a", "/b")
    )
    site.routes |= dict.fromkeys(("/", "/a", "/b"), screen)
    return {"url": site.url(), "render": "seeds"}


def budgeted(web, sites):
    site = sites.budgeted = web.site()
    site.images(*(f"/{n}.png" for n in range(9)))
    site.page("/", "<script>for (let n = 0; n < 9; n++) fetch(`/${n}.png`)</script>")
    return {"url": site.url(), "policy": {"limits": {"max_items": 4}}}


def proxied(web, sites):
    """A proxy of ours stands in for a public site, which must not lead to loopback."""
    proxy, inner = sites.proxy, sites.inner = web.site(), web.site()
    script = f"<script>fetch('/data'); fetch('{inner.url('/secret')}')</script>"
    proxy.routes["http://public.test/"] = response(script)
    proxy.file("http://public.test/data", "{}", "application/json")
    return {"url": "http://public.test/", "proxy": proxy.url("")}


@pytest.fixture(scope="module")
def crawl(chromium, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    hirsel = InProcess(Settings(dir=folder / "data"), folder)
    with closing(Web()) as web, socket.socket(type=socket.SOCK_DGRAM) as stun:
        stun.bind(("127.0.0.1", 0))
        sites = SimpleNamespace(stun=stun, local=web.site())
        cases = (loading, scrolling, manners, moving, routed, streaming, failing, walled, budgeted, proxied)
        cases += (importing, working)
        hirsel.env["HIRSEL_RENDER_RESTART_AFTER"] = "12"
        sites.archive = hirsel.crawl(
            [case(web, sites) for case in cases], render="always", render_timeout=120
        )
        sites.hirsel, sites.report = hirsel, hirsel.report()
        sites.outcomes = dict(zip(cases, sites.report["seeds"], strict=True))
        yield sites


def test_all_that_scripts_load_is_archived_once(crawl):
    site = crawl.secure
    crawl.archive.holds(site, "/by-worker", "/by-service-worker", "/late", "/shared")
    assert crawl.local.asked("/by-frame") == 1
    assert [site.asked(path) for path in ("/", "/second", "/shared", "/worker.js")] == [1, 1, 1, 1]
    assert not site.strays()
    assert site.asked("/favicon.ico") == 1  # by the fetcher, and not again for each render


def test_a_worker_is_waited_for_however_late_its_script_comes(crawl):
    crawl.archive.holds(crawl.working, "/after-a-timer")


def test_links_come_from_frames_shadow_roots_popups_and_the_behaviour(crawl):
    crawl.archive.holds(crawl.secure, "/shadow", "/popup", "/in-frame", "/from-behaviour", "/declared")


def test_the_seeds_own_route_and_those_that_it_links_to_are_visited(crawl):
    crawl.archive.holds(crawl.routed, "/views/inbox", "/views/a", "/views/b", "/from-b", "/unbarred")
    assert not crawl.routed.asked("/views/logout") + crawl.routed.asked("/leave")


def test_a_websocket_is_reported_and_never_opened(crawl):
    assert not crawl.secure.asked("/socket")
    assert f"such as {crawl.secure.url()}, it uses a WebSocket" in crawl.hirsel.run("report", "job").stdout


def test_bodies_are_kept_and_indexed(crawl):
    sent = {record.payload for record in crawl.archive.of(crawl.secure.url("/echo"), "request")}
    assert sent == {b"\0\xff\r\n", b'{"n":1}'}
    keys = crawl.hirsel.query("SELECT key FROM cdx WHERE url = :url", url=crawl.secure.url("/echo"))
    assert any(key.endswith("/echo?__wb_method=post&n=1") for (key,) in keys)


def test_a_range_is_cut_from_one_whole_copy(crawl):
    assert [record.payload for record in crawl.archive.of(crawl.secure.url("/film"))] == [FILM]
    crawl.archive.holds(crawl.secure, "/range-10-300000")


def test_what_an_imported_script_goes_on_to_load_is_waited_for(crawl):
    crawl.archive.holds(crawl.importing, "/part.js", "/by-import", "/imported")


def test_banners_are_closed_and_pages_and_boxes_scrolled(crawl):
    crawl.archive.holds(crawl.scrolling, "/consented.png", "/boxed.png", "/more-2.png")


def test_blocks_robots_and_back_off_bind_the_browser(crawl):
    assert not crawl.mannered.asked("/blocked")
    assert [hit.target for hit in crawl.other.hits] == ["/robots.txt", "/open.png"]
    assert crawl.outcomes[manners]["urls"]["forbidden"] == 1
    first, then = (next(hit for hit in crawl.busy.hits if hit.target == path) for path in ("/first", "/then"))
    assert then.started - first.answered >= 4


def test_the_jobs_proxy_and_the_private_address_guard_bind_the_browser(crawl):
    asked = [hit.target.removeprefix("http://public.test") for hit in crawl.proxy.hits]
    assert asked[:2] == ["/robots.txt", "/"]
    assert sorted(asked[2:]) == ["/data", "/favicon.ico", "/sitemap.xml"]  # by the browser and the fetcher
    assert not crawl.inner.hits
    (reason,) = crawl.hirsel.query(
        "SELECT reason FROM urls WHERE url = :url", url=crawl.inner.url("/secret")
    )[0]
    assert "may not reach" in reason


def test_nothing_leaves_by_webrtc(crawl):
    crawl.stun.setblocking(False)
    with pytest.raises(BlockingIOError):
        crawl.stun.recv(1)


def test_cookies_and_user_agent_are_shared_with_the_fetcher(crawl):
    for path in ("/api", "/after"):
        (hit,) = (hit for hit in crawl.mannered.hits if hit.target == path)
        assert set(hit.headers["cookie"].split("; ")) == {"server=1", "script=2"}
        assert hit.headers["user-agent"] == "Flock/1"


def test_a_seed_that_moves_by_script_takes_its_scope_along(crawl):
    crawl.archive.holds(crawl.new, "/ours/inner")
    assert not crawl.new.asked("/outside")
    assert crawl.outcomes[moving]["moved_to"] == [crawl.new.url("/ours/")]


def test_an_endless_stream_reaches_the_page_and_is_kept_as_far_as_it_came(crawl):
    crawl.archive.holds(crawl.streaming, "/announced")
    (record,) = crawl.archive.of(crawl.streaming.url("/events"))
    assert record.fields["warc-truncated"] == "time"


def test_a_failed_render_keeps_the_http_capture_and_is_reported(crawl):
    crawl.archive.holds(crawl.hung, "/", "/kept")
    (failure,) = crawl.report["rendering"]["failures"]
    assert failure["url"] == crawl.hung.url() and "in the browser's time" in failure["reason"]


def test_one_paywall_screen_is_not_complete(crawl):
    assert crawl.outcomes[walled]["reason"] == "all 3 pages are one paywall screen"
    assert crawl.outcomes[walled]["outcome"] == "blocked"
    assert crawl.outcomes[scrolling]["outcome"] == "complete"


def test_parts_count_towards_the_budget(crawl):
    assert (
        sum(hit.target not in ("/robots.txt", "/favicon.ico", "/sitemap.xml") for hit in crawl.budgeted.hits)
        == 4
    )
    assert crawl.outcomes[budgeted]["outcome"] == "limit"


def test_pictures_dom_and_text_are_stored(crawl):
    with open_services(crawl.hirsel.settings) as services:
        with services.db.read() as tx:
            (page,) = rendered_pages(tx, 1, url=crawl.secure.url())
        ids = page.screenshot_id, page.thumbnail_id, page.dom_id, page.text_id
        screenshot, thumbnail, dom, text = (read_artefact(services, each) for each in ids)
    assert screenshot[:2] == thumbnail[:2] == b"\xff\xd8" and len(thumbnail) < len(screenshot)
    assert b'<a href="/shadow">' in dom and b"more" in text and b"<" not in text
    assert crawl.archive.of(f"screenshot:{crawl.secure.url()}", "resource")[0].block == screenshot
