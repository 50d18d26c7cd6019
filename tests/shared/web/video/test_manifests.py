"""Which URLs a manifest or a page comes to."""

import json
import subprocess
from math import inf
from random import Random

import pytest

from hirsel.shared.web.links import Hop, find_links
from hirsel.shared.web.video import manifests
from hirsel.shared.web.video.renditions import (
    NO_CAP,
    Cap,
    Rendition,
    as_pywb,
    as_replayweb_in_dash,
    as_replayweb_in_hls,
)
from hirsel.shared.web.video.stream import LIVE, MAX_PARTS, PROTECTED, TOO_LONG

BASE = "http://a.test/v/"
NOON = 1_800_000_000.0  # 2027-01-15T08:00:00Z


def read(text, media_type="application/octet-stream", cap=NO_CAP):
    headers = [("content-type", media_type)]
    return find_links(f"{BASE}list", 200, headers, [text.encode()], cap=cap, captured_at=NOON)


def parts(text, **options):
    found = read(text, **options)
    assert set(found.links.values()) <= {Hop.EMBED}
    return [url.removeprefix(BASE) for url in found.links]


def master(*variants):
    lines = (
        f"#EXT-X-STREAM-INF:BANDWIDTH={bandwidth}{f',RESOLUTION={size}' if size else ''}{''.join(more)}\n{place}"
        for place, (size, bandwidth, *more) in enumerate(variants)
    )
    return "\n".join(["#EXTM3U", *lines, ""])


def mpd(body, attributes='mediaPresentationDuration="PT5S"'):
    return f'<?xml version="1.0"?><MPD xmlns="urn:mpeg:dash:schema:mpd:2011" {attributes}>{body}</MPD>'


def period(inner, attributes=""):
    representation = '<Representation id="r" bandwidth="9"/>'
    return f"<Period {attributes}><AdaptationSet>{inner}{representation}</AdaptationSet></Period>"


LADDER = [("640x360", 800_000), ("1920x1080", 5_000_000), ("3840x2160", 16_000_000), ("1280x720", 2_500_000)]


@pytest.mark.parametrize(
    ("variants", "height", "budget", "kept"),
    [
        (LADDER, 1080, inf, 1),
        (LADDER, 2160, inf, 2),
        (LADDER, 100, inf, 0),
        (LADDER, 1080, 200e6, 3),
        (LADDER, 1080, 1, 0),
        ([("1080x1920", 5), ("720x1280", 3)], 1080, inf, 0),
        ([("1920x1080", 9, ',CODECS="hvc1.1"'), ("1280x720", 5, ',CODECS="avc1.4"')], 1080, inf, 1),
        ([("", 64, ',CODECS="mp4a.40.2"'), ("640x360", 900)], 1080, 1, 1),
        ([("", 500), ("", 900), ("", 100)], 1080, inf, 0),  # ReplayWeb.page would offer only the first
    ],
)
def test_one_rendition_is_chosen_on_which_both_replays_agree(variants, height, budget, kept):
    manifest = manifests.parse("hls", master(*variants).encode())
    cap = manifests.cap_for("hls", manifest, height, budget)
    assert parts(master(*variants), cap=cap) == parts(manifest.narrowed(cap).decode()) == [str(kept)]
    assert as_replayweb_in_hls(manifest.groups[0], cap) == kept


def test_in_dash_one_cap_serves_pictures_and_sound():
    videos = "".join(
        f'<Representation bandwidth="{rate}" width="{size.split("x")[0]}" height="{size.split("x")[1]}">'
        f"<BaseURL>{size}</BaseURL></Representation>"
        for size, rate in LADDER
    )
    sounds = "".join(
        f'<Representation bandwidth="{n}000"><BaseURL>{n}</BaseURL></Representation>' for n in (64, 128)
    )
    text = mpd(
        f"<Period><AdaptationSet>{videos}</AdaptationSet><AdaptationSet>{sounds}</AdaptationSet></Period>"
    )
    manifest = manifests.parse("dash", text.encode())
    cap = manifests.cap_for("dash", manifest, 1080, 2e6)
    assert [as_replayweb_in_dash(group, cap) for group in manifest.groups] == [3, 1]
    assert parts(text, cap=cap) == parts(manifest.narrowed(cap).decode()) == ["1280x720", "128"]


def test_our_account_of_pywbs_choice_is_pywbs(pywb):
    rng = Random(1)
    cases = [
        (
            [(rng.randrange(4) * 100, rng.randint(1, 5)) for _ in range(rng.randint(1, 5))],
            Cap(rng.randrange(4) * 100, rng.randint(1, 5)),
        )
        for _ in range(300)
    ]
    asked = [(master(*((f"{p}x1" if p else "", b) for p, b in group)), cap) for group, cap in cases]
    script = """import io, json, sys
from pywb.rewrite.rewrite_hls import RewriteHLS
RewriteHLS._get_adaptive_metadata = lambda self, cap: cap
for text, cap in json.load(sys.stdin):
    print(RewriteHLS().rewrite_stream(io.BytesIO(text.encode()), cap).read().decode().split()[-1])"""
    done = subprocess.run(
        [pywb, "-c", script], input=json.dumps(asked), capture_output=True, text=True, check=True
    )
    theirs = [None if word == "#EXTM3U" else int(word) for word in done.stdout.split()]
    assert theirs == [as_pywb([Rendition(*each) for each in group], cap) for group, cap in cases]


def test_a_variant_brings_its_default_sound_and_all_its_subtitles():
    tracks = [
        'TYPE=AUDIO,GROUP-ID="a",NAME="cy",URI="welsh"',
        'TYPE=AUDIO,GROUP-ID="a",NAME="en",DEFAULT=YES,URI="english"',
        'TYPE=AUDIO,GROUP-ID="b",NAME="en",DEFAULT=YES,URI="other"',
        'TYPE=SUBTITLES,GROUP-ID="s",NAME="cy",URI="s1"',
        'TYPE=SUBTITLES,GROUP-ID="s",NAME="en",URI="s2"',
    ]
    text = master(("", 9, ',AUDIO="a",SUBTITLES="s"')) + "".join(f"#EXT-X-MEDIA:{t}\r\n" for t in tracks)
    assert parts("\ufeff" + text) == ["0", "english", "s1", "s2"]


def test_keys_init_segments_ranges_gaps_and_variables():
    text = """#EXTM3U
#EXT-X-DEFINE:NAME="t",VALUE="7"
#EXT-X-KEY:METHOD=AES-128,URI="k1"
#EXT-X-MAP:URI="init",BYTERANGE="9@0"
#EXTINF:1,
#EXT-X-BYTERANGE:5@9
all
#EXTINF:1,
#EXT-X-BYTERANGE:5
all
#EXT-X-KEY:METHOD=AES-128,URI="data:text/plain,0123456789abcdef"
#EXT-X-GAP
#EXTINF:1,
absent
#EXTINF:1,a title, with commas
//b.test/last?t={$t}
#EXT-X-ENDLIST"""
    assert parts(text) == ["k1", "init", "all", "http://b.test/last?t=7"]


def test_live_and_endless_lists_are_bounded():
    text = "#EXTM3U\n#EXT-X-TARGETDURATION:10\n" + "".join(f"#EXTINF:10,\n{n}\n" for n in range(500))
    assert parts(text) == [str(n) for n in range(440, 500)]
    assert read(text).stream.note == LIVE
    live = 'type="dynamic" availabilityStartTime="2027-01-15T07:00:00Z" timeShiftBufferDepth="PT30S"'
    assert parts(mpd(period('<SegmentTemplate media="$Number$" duration="10"/>'), live)) == [
        "358",
        "359",
        "360",
    ]
    timeline = '<SegmentTemplate media="$Time$"><SegmentTimeline><S d="10" r="%d"/></SegmentTimeline></SegmentTemplate>'
    assert parts(mpd(period(timeline % -1), live)) == ["3570", "3580", "3590"]
    endless = read(mpd(period(timeline % 10**15))).stream
    assert (len(endless.parts), endless.problem) == (MAX_PARTS, TOO_LONG)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            period(
                '<SegmentTemplate initialization="$RepresentationID$/i" media="$Bandwidth$-$Number%03d$$$?a&b"'
                ' duration="20" timescale="10" startNumber="0"/>'
            ),
            ["r/i", "9-000$?a&b", "9-001$?a&b", "9-002$?a&b"],
        ),
        (
            period(
                '<SegmentTemplate media="$Time$"><SegmentTimeline><S t="10" d="2" r="1"/><S d="3" r="-1"/>'
                '<S t="20" d="1"/></SegmentTimeline></SegmentTemplate>'
            ),
            ["10", "12", "14", "17", "20"],
        ),
        (
            "<BaseURL>http://b.test/x/</BaseURL><BaseURL>http://mirror.test/</BaseURL>"
            + period(
                '<BaseURL>y/</BaseURL><SegmentList><Initialization sourceURL="i"/><SegmentURL media="1"/></SegmentList>'
            ),
            ["http://b.test/x/y/i", "http://b.test/x/y/1"],
        ),
        (period('<BaseURL>whole.mp4</BaseURL><SegmentBase indexRange="0-9"/>'), ["whole.mp4"]),
        (
            period('<SegmentTemplate media="a$Number$" duration="1"/>', 'duration="PT2S"')
            + period('<SegmentTemplate media="b$Number$" duration="1"/>'),
            ["a1", "b1", "a2", "b2", "b3"],
        ),
    ],
)
def test_dash_segments(body, expected):
    assert parts(mpd(body), media_type="application/xml") == expected


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('#EXTM3U\n#EXT-X-KEY:METHOD=SAMPLE-AES,URI="skd://1"\n#EXTINF:1,\na\n', PROTECTED),
        (mpd(period("<ContentProtection/><BaseURL>a</BaseURL>")), PROTECTED),
        ("#EXTM3U\n#EXT-X-ENDLIST", "lists nothing"),
        (mpd(period('<SegmentTemplate media="$Number$" duration="1"/>'), ""), "how long"),
        (mpd("<Period>"), "cannot be read"),
        ('<!DOCTYPE x [<!ENTITY e "a">]>' + mpd(period("<BaseURL>&e;</BaseURL>")), "cannot be read"),
    ],
)
def test_a_stream_that_cannot_play_says_why_and_costs_no_request(text, problem):
    found = read(text, "application/dash+xml")
    assert problem in found.stream.problem
    assert not found.links


def test_a_page_names_videos_in_elements_scripts_and_attributes_but_not_in_prose():
    page = r"""<video src="a.mp4" poster="p.png"></video><video><source src="b.m3u8"></video>
        <picture><source src="not.webp"></picture><p>Call load("prose.m3u8")</p>
        <div data-hls="c.m3u8?t=1" data-setup='{"src": "d.mpd"}'></div>
        <script>load({"u": "http:\/\/b.test\/e.m3u8?a=1\u0026b=2"}); load(base + "/half.m3u8");
        name.endsWith(".m3u8"); load(`${id}/index.m3u8`); load("f.m3u8?t=" + token)</script>"""
    found = read(page, "text/html")
    videos = {url.removeprefix(BASE) for url in found.videos}
    assert videos == {"a.mp4", "b.m3u8", "c.m3u8?t=1", "d.mpd", "http://b.test/e.m3u8?a=1&b=2"}
    assert set(found.links) - set(found.videos) == {f"{BASE}p.png", f"{BASE}not.webp"}
