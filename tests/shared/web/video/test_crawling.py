"""What a crawl takes of video, and what its report says of the rest."""

from tests.support.web import links

HLS = "application/vnd.apple.mpegurl"


def playlist(*segments):
    return "#EXTM3U\n" + "".join(f"#EXTINF:1,\n{each}\n" for each in segments) + "#EXT-X-ENDLIST\n"


def stream(site, name, count=3):
    """A master playlist, with one variant that is there."""
    master = (
        f"#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=9\n{name}-0.m3u8\n#EXT-X-STREAM-INF:BANDWIDTH=1\nlow.m3u8\n"
    )
    site.file(f"/{name}.m3u8", master, HLS)
    segments = [f"/{name}-{number}.ts" for number in range(count)]
    site.file(f"/{name}-0.m3u8", playlist(*segments), HLS)
    for path in segments:
        site.file(path, path, "video/mp2t")
    return f'<video src="/{name}.m3u8"></video>'


def test_video_capture_is_obeyed_and_each_miss_has_its_reason(hirsel, web):
    values = (
        "ENABLE_VIDEO_CAPTURE",
        "DISABLE_YTDLP_CAPTURE",
        "BLOCK_VIDEO_MIME_TYPES",
        "DISABLE_VIDEO_CAPTURE",
    )
    sites = {value: web.site() for value in values}
    for site in sites.values():
        site.page("/", stream(site, "s") + '<video src="/a.mp4" poster="/p.png"></video>' + links("/b.webm"))
        site.file("/a.mp4", "film", "video/mp4")
        site.file("/b.webm", "film", "application/octet-stream")
        site.images("/p.png")
    flawed, poor = web.site(), web.site()
    streams = "".join(stream(flawed, name) for name in ("holed", "barred", "whole"))
    flawed.page("/", f'{streams}<video src="/gone.mp4"></video><video src="/moved.mp4"></video>')
    del flawed.routes["/holed-1.ts"]
    flawed.redirect("/moved.mp4", "/lost.mp4")
    flawed.redirect("/whole-1.ts", "/whole-2.ts")
    poor.page("/", stream(poor, "long", 20))
    seeds = [{"url": site.url(), "video_capture": value} for value, site in sites.items()]
    seeds += [
        {"url": flawed.url(), "scope": {"blocks": [{"substring": "barred-2"}]}},
        {"url": poor.url(), "policy": {"limits": {"max_items": 8}}},
    ]

    archive = hirsel.crawl(seeds)

    paths = ("/p.png", "/s.m3u8", "/s-0.m3u8", "/s-0.ts", "/a.mp4", "/b.webm")
    kept = [[path for path in paths if archive.of(site.url(path))] for site in sites.values()]
    assert kept == [list(paths), list(paths), ["/p.png", "/s.m3u8"], ["/p.png"]]
    assert "video_capture" in hirsel.run("why", "job", sites[values[3]].url("/a.mp4")).stdout
    video = hirsel.report()["video"]
    assert (video["found"], video["captured"]) == (10, 5)
    assert {each["url"]: each["reason"] for each in video["missed"]} == {
        flawed.url("/holed.m3u8"): "it lacks 1 of 5 parts; the server answered 404",
        flawed.url("/barred.m3u8"): "it lacks 1 of 5 parts; a block or another rule of scope refused it",
        flawed.url("/gone.mp4"): "the server answered 404",
        flawed.url("/moved.mp4"): "it lacks 1 of 2 parts; the server answered 404",
        poor.url("/long.m3u8"): "it lacks 15 of 22 parts; the seed was stopped by the limit on URLs",
    }
    assert f"missed {flawed.url('/gone.mp4')} on {flawed.url()}" in hirsel.run("report", "job").stdout
