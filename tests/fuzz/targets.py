"""What must hold for any bytes given to one of our parsers. `python -m bench.fuzz` searches for exceptions."""

import gzip
import os
import random
import tempfile
from contextlib import suppress
from itertools import accumulate, pairwise
from pathlib import Path

from hirsel.shared.base.errors import InputError
from hirsel.shared.jobs.load import load_job
from hirsel.shared.web.http.parser import ReplyParser, UnreadableReply
from hirsel.shared.web.links.relations import split_srcset
from hirsel.shared.web.urls import resolve
from hirsel.shared.web.video import manifests
from hirsel.shared.web.video.renditions import NO_CAP
from hirsel.shared.web.warc.recovery import orphan
from tests.shared.web.http.replies import REPLIES
from tests.shared.web.http.test_parser import parse
from tests.shared.web.links.test_sifting import PIECES, read

_SPACE = " \t\n\r\f"
_URL = "http://example.org/a/b"


def reply(data):
    """How the bytes are split changes nothing, what is kept is what was sent, and it reads back the same."""
    chance = random.Random(data)
    options = {"max_size": chance.choice([2**40, 2**40, chance.randint(0, len(data))])}
    step = chance.randint(1, 9)
    with suppress(UnreadableReply):
        kept, status, payload, _ = whole = parse([data], **options)
        assert parse((data[at : at + step] for at in range(0, len(data), step)), **options) == whole
        assert kept in data
        if kept.strip(b"\r\n\t \0"):
            assert parse([kept])[1:3] == (status, payload)


def member_of(block, level=1):
    head = b"WARC/1.1\r\nWARC-Type: response\r\nContent-Length: %d\r\n\r\n" % len(block)
    return gzip.compress(head + block + b"\r\n\r\n", level, mtime=0)


def recovered(content, start=0):
    with tempfile.TemporaryDirectory(dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None) as folder:
        Path(folder, "a.warc.gz.open").write_bytes(content)
        with orphan(Path(folder), "a.warc.gz") as found:
            offsets = [stored.offset for stored in found.recover(start)]
        return offsets, Path(folder, "a.warc.gz.open").read_bytes()


def recovery(data):
    """A torn file is cut back to its whole records, whatever they hold. Damage costs no other record."""
    recovered(gzip.compress(data, 1, mtime=0) + data)
    chance = random.Random(data)
    blocks = [block for block in data.split(b"\xff")[:4] if _is_readable(block)]
    blocks.append(
        b"HTTP/1.1 200 OK\r\n\r\n" + member_of(b"inner") * 2
    )  # a capture of a WARC, stored as it is
    chance.shuffle(blocks)
    members = [member_of(block, level=0) for block in blocks]
    content, edges = b"".join(members), [0, *accumulate(map(len, members))]
    cut = chance.randint(0, len(content))
    whole = [edge for edge in edges if edge <= cut]
    start = chance.choice(whole)
    offsets, left = recovered(content[:cut], start)
    assert (offsets, left) == ([edge for edge in whole[:-1] if edge >= start], content[: whole[-1]])

    at = chance.randrange(len(content))
    offsets, _ = recovered(content[:at] + bytes([content[at] ^ 0xFF]) + content[at + 1 :])
    assert {begin for begin, end in pairwise(edges) if not begin <= at < end} <= {*offsets}


def _is_readable(block):
    try:
        ReplyParser().feed(block)
    except UnreadableReply:
        return False
    return True


def srcset(data):
    """As the HTML standard's steps give it, a character at a time."""
    text, urls, at = data.decode(errors="replace"), [], 0
    while rest := text[at:].lstrip(_SPACE + ","):
        start = at = len(text) - len(rest)
        while at < len(text) and text[at] not in _SPACE:
            at += 1
        urls.append(text[start:at].rstrip(","))
        in_brackets, ended = False, text[at - 1] == ","
        while at < len(text) and not ended:
            ended = text[at] == "," and not in_brackets
            in_brackets = text[at] != ")" if in_brackets else text[at] == "("
            at += 1
    assert list(split_srcset(text)) == urls


def seed_list(data):
    """It is refused with a reason, or gives URLs that are ready to be asked for and can be stored."""
    with tempfile.TemporaryDirectory() as folder, suppress(InputError):
        path = Path(folder, f"seeds.{('txt', 'csv', 'tsv')[len(data) % 3]}")
        path.write_bytes(data)
        for seed in load_job([str(path)]).job.seeds:
            assert seed.url.startswith(("http://", "https://"))
            assert seed.url.isascii() and seed.url.isprintable()
            assert resolve(seed.url, _URL)


def sifting(data):
    """A sifted page gives the links of the whole page. Bytes over 127 stand for pieces of markup."""
    parts = "".join(chr(n) if n < 128 else PIECES[n % len(PIECES)] for n in data).split("@")
    page = "".join(f"{part}u{number}" for number, part in enumerate(parts))
    quick, whole = read(page, whole=False), read(page, whole=True)
    assert (quick.links, quick.notes) == (whole.links, whole.notes), page


def manifest(data):
    """The browser is given a narrowed manifest, and must then ask for what the crawler takes."""
    form = "hls" if data.startswith(b"#") else "dash"
    try:
        parsed = manifests.parse(form, data)
        cap = manifests.cap_for(form, parsed, 720, float("inf"))
    except Exception:
        cap = None  # as its callers take it
    stream = manifests.read_stream(form, _URL, data, cap or NO_CAP, 1e9)
    assert all(part.startswith(("http://", "https://")) for part in stream.parts)
    if cap:
        narrowed = parsed.narrowed(cap)
        assert stream.problem or manifests.read_stream(form, _URL, narrowed, cap, 1e9).parts == stream.parts


_HLS_MASTER = b"""#EXTM3U
#EXT-X-DEFINE:NAME="v",VALUE="x"
#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="a",DEFAULT=YES,URI="a.m3u8"
#EXT-X-STREAM-INF:BANDWIDTH=1,RESOLUTION=640x360,AUDIO="a",CODECS="avc1"
{$v}/low.m3u8
#EXT-X-STREAM-INF:BANDWIDTH=9,RESOLUTION=1280x720,AUDIO="a"
high.m3u8
"""
_HLS_MEDIA = (
    b'#EXTM3U\n#EXT-X-KEY:METHOD=AES-128,URI="k"\n#EXT-X-MAP:URI="i"\n#EXTINF:4,\n1.ts\n#EXT-X-ENDLIST\n'
)
_DASH = b"""<MPD type="static" mediaPresentationDuration="PT8S"><Period><AdaptationSet><BaseURL>v/</BaseURL>
<SegmentTemplate media="$RepresentationID$-$Number%03d$-$Time$" initialization="i" timescale="1" duration="4">
<SegmentTimeline><S t="0" d="2" r="-1"/></SegmentTimeline></SegmentTemplate>
<Representation id="a" bandwidth="1" width="640" height="360"/><Representation id="b" bandwidth="9"/>
</AdaptationSet></Period></MPD>"""
_WIRES = [wire for wire, *_ in REPLIES.values() if len(wire) < 2000]

# Where each search starts.
SAMPLES = {
    reply: _WIRES,
    recovery: [
        b"\xff".join(_WIRES[:3]),
        b"WARC/1.1\r\nWARC-Type: revisit\r\nContent-Length: 2\r\n\r\nhi\r\n\r\n",
    ],
    srcset: [b"a.png 1x, b,c.png 2x (a, b),d.png,, e.png"],
    seed_list: [
        b"My seeds\n# note\n a.org\nb\xc3\xbccher.example/x # why\n<HTTP://u:p@A.ORG:80/>\n",
        b'sep=;\nName;Seed URL;max_hops;time_limit;delay;password\nA;a.org;1;2h;0,5;x\n"B\nb";http://[::1]/;;;;\n',
        b"url,scope,metadata.a,max_size,blocks,user_agent\nhttp://a.org/,host,b,1 MB,/x,me\n",
        '=HYPERLINK("http://a.org/","a")\tFirst\r'.encode("utf-16"),
    ],
    sifting: [piece.encode() + b'<a href="@">' for piece in PIECES]
    + [bytes(range(n, n + 4)) for n in range(128, 250)],
    manifest: [_HLS_MASTER, _HLS_MEDIA, _DASH, _DASH.replace(b"static", b"dynamic")],
}
