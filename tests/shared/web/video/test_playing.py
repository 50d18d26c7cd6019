"""Films are crawled, their site is stopped, and Chromium plays them through pywb."""

import re
from contextlib import closing, contextmanager

import pytest

from hirsel.shared.capture.browser.yt_dlp import NOT_LOADED
from hirsel.shared.runtime.services import open_services
from tests.hirsel.replay.test_pywb import replaying
from tests.hirsel.server.archive.support import serving
from tests.shared.web.video.films import PLAYERS, make_films, serve_films
from tests.support.web import Web, links

STATE = """() => {
    const video = document.querySelector("video");
    if (video) video.playbackRate = 4;
    return video?.ended && [video.videoWidth, video.currentTime > 1.8, video.webkitAudioDecodedByteCount > 0];
}"""
PATIENCE = 120_000
PAGES = {
    "/plain": ("native", "/plain.mp4", 64),
    "/keyed": ("hls.js", "/keyed/master.m3u8", 128),
    "/elsewhere": ("native", "/mistyped.m3u8", 128),
    "/timeline": ("dash.js", "/timeline/film.mpd", 128),
    "/single": ("dash.js", "/single/film.mpd", 128),
}


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    return make_films(tmp_path_factory.mktemp("films"))


@contextmanager
def player(laptop, pywb, chromium):
    """Gives a page's film's width, whether it played to its end, and whether it had sound."""
    with (
        open_services(laptop.settings) as services,
        serving(services) as served,
        replaying(pywb, laptop.folder / "replay", served) as replay,
        chromium.new_context() as context,
    ):
        context.set_default_timeout(PATIENCE)  # the first page waits for pywb to start
        tab, heard = context.new_page(), []
        tab.on("response", lambda reply: heard.append(f"{reply.status} {reply.url}"))
        tab.on("console", lambda message: heard.append(message.text))

        def play(url):
            tab.goto(replay.url + url)
            frame = tab.wait_for_selector("#replay_iframe").content_frame()
            try:
                return frame.wait_for_function(STATE, polling=100).json_value()
            except Exception as failure:
                failure.add_note("\n".join([url, *heard[-30:]]))
                raise

        yield play


def test_films_captured_with_no_browser_play_in_the_one_rendition_chosen(laptop, films, pywb, chromium):
    with closing(Web()) as web:
        site, store = web.site(), web.site()
        serve_films(site, films)
        serve_films(store, films)
        on_store = re.sub(r"\d\.m3u8", store.url(r"/fmp4/\g<0>"), films["/fmp4/master.m3u8"].decode())
        site.file("/mistyped.m3u8", on_store, "text/plain")
        site.page("/", links(*PAGES))
        for path, (name, film, _) in PAGES.items():
            site.page(path, PLAYERS[name].format(film))
        laptop.env["HIRSEL_VIDEO_HEIGHT"] = "72"  # left alone, pywb would offer the largest
        laptop.crawl([site.url()], delay=0.01)

    assert site.strays() == store.strays() == []
    assert site.shortest_rest() >= 0.01
    asked = {hit.target for hit in site.hits + store.hits}
    assert {path for path in asked if path.startswith("/keyed/")} == {
        f"/keyed/{name}" for name in ("master.m3u8", "1.m3u8", "10.ts", "11.ts", "3.m3u8", "30.ts", "31.ts")
    }
    assert not [path for path in asked if re.search(r"stream[02]|/[02]\d?\.|init_[02]", path)]
    assert laptop.report()["video"] == {
        "found": len(PAGES),
        "captured": len(PAGES),
        "missed": [],
        "notes": [],
    }
    with player(laptop, pywb, chromium) as play:
        for path, (_, _, width) in PAGES.items():
            assert play(site.url(path)) == [width, True, True], path


def test_films_that_only_a_script_names_are_captured_by_way_of_the_browser(laptop, films, pywb, chromium):
    hidden = {"/ranges": ("hls.js", "/ranges/master.m3u8"), "/numbers": ("dash.js", "/numbers/film.mpd")}
    on_click = """<video></video><script type="application/ld+json">{"@context": "https://schema.org",
        "@type": "VideoObject", "name": "Sheep", "contentUrl": "%s"}</script>"""
    with closing(Web()) as web:
        site, shy, barred = web.site(), web.site(), web.site()
        for each in (site, shy, barred):
            serve_films(each, films)
            each.page("/click", on_click % each.url("/plain.mp4"))
            for path, (name, film) in hidden.items():
                each.page(path, PLAYERS[name].format(film.replace(".", '" + ".')))
        seeds = [site.url(path) for path in (*hidden, "/click")]
        seeds.append({"url": shy.url("/click"), "video_capture": "DISABLE_YTDLP_CAPTURE"})
        seeds.append({"url": barred.url("/ranges"), "video_capture": "BLOCK_VIDEO_MIME_TYPES"})
        laptop.env["HIRSEL_VIDEO_HEIGHT"] = "72"
        archive = laptop.crawl(seeds, render="seeds", guess=False)  # a guess would find /plain.mp4 too

    assert archive.holds(site, "/plain.mp4")  # yt-dlp found it
    assert site.asked("/click") == 1
    assert not [hit.target for hit in site.hits if re.search(r"stream[02]|/[02]\.", hit.target)]
    assert site.strays() == []
    assert not shy.asked("/plain.mp4")
    assert barred.asked("/ranges/1.ts")
    assert not archive.of(barred.url("/ranges/1.ts"))
    video = laptop.report()["video"]
    assert (video["found"], video["captured"]) == (4, 3)
    assert [(each["url"], each["reason"]) for each in video["missed"]] == [(shy.url("/click"), NOT_LOADED)]
    with player(laptop, pywb, chromium) as play:
        for path in hidden:
            assert play(site.url(path)) == [128, True, True], path
