"""Recognizes and reads video manifests, in HLS or DASH."""

import re
from typing import Protocol

from hirsel.shared.web.urls import resolve
from hirsel.shared.web.video.renditions import Cap, Group, as_replayweb_in_dash, as_replayweb_in_hls, best_cap
from hirsel.shared.web.video.stream import MAX_MANIFEST_BYTES, MAX_PARTS, TOO_LONG, Form, Stream

SNIFF_LENGTH = 2048
SECONDS_IF_UNKNOWN = 600
TYPES: dict[str, Form] = {
    "application/vnd.apple.mpegurl": "hls",
    "application/x-mpegurl": "hls",
    "application/mpegurl": "hls",
    "audio/mpegurl": "hls",
    "audio/x-mpegurl": "hls",
    "application/dash+xml": "dash",
    "video/vnd.mpeg.dash.mpd": "dash",
}
_MPD = re.compile(rb"(?:\s++|<\?.*?\?>|<!--.*?-->)*+<(?:[\w.-]+:)?MPD[\s>]", re.DOTALL)


class Manifest(Protocol):
    groups: list[Group]
    seconds: float | None

    def stream(self, url: str, cap: Cap, captured_at: float) -> Stream: ...

    def narrowed(self, cap: Cap) -> bytes: ...


def form_by_name(media_type: str, url: str) -> Form | None:
    path = url.partition("?")[0].lower()
    return TYPES.get(media_type) or (
        "hls" if path.endswith(".m3u8") else "dash" if path.endswith(".mpd") else None
    )


def form_of(media_type: str, url: str, head: bytes) -> Form | None:
    head = head.removeprefix(b"\xef\xbb\xbf").lstrip()
    if head.startswith(b"#EXTM3U") and b"#EXT-X-" in head:
        return "hls"
    if b"MPD" in head and _MPD.match(head):
        return "dash"
    # Plain M3U music playlists use the mpegurl types too.
    return (
        None
        if media_type.endswith(("html", "mpegurl")) and "apple" not in media_type
        else form_by_name(media_type, url)
    )


def parse(form: Form, data: bytes) -> Manifest:
    """May raise any exception for a malformed manifest. Each format's parser is imported when first needed."""
    text = data.decode("utf-8-sig", "replace")
    if form == "hls":
        from hirsel.shared.web.video import hls

        return hls.HlsPlaylist(text)
    from hirsel.shared.web.video import dash

    return dash.DashManifest(text)


def cap_for(form: Form, manifest: Manifest, most_lines: int, budget: float) -> Cap | None:
    """The cap that selects the best rendition within the limits, or None if there is no choice."""
    if all(len(group) < 2 for group in manifest.groups):
        return None
    bandwidth = 8 * budget / (manifest.seconds or SECONDS_IF_UNKNOWN)
    rule = as_replayweb_in_hls if form == "hls" else as_replayweb_in_dash
    return best_cap(manifest.groups, rule, most_lines * -(-most_lines * 16 // 9), bandwidth)


def read_stream(form: Form, url: str, data: bytes, cap: Cap, captured_at: float) -> Stream:
    """Reads a manifest into a Stream whose parts are absolute URLs, without duplicates."""
    if len(data) > MAX_MANIFEST_BYTES:
        return Stream(problem=f"its manifest is over {MAX_MANIFEST_BYTES // 2**20} MiB")
    try:
        stream = parse(form, data).stream(url, cap, captured_at)
    except Exception as error:  # one manifest that defeats a parser must not stop a crawl
        return Stream(problem=f"its manifest cannot be read: {str(error)[:200]}")
    references = list(dict.fromkeys(stream.parts))
    if len(references) > MAX_PARTS:
        stream.problem = TOO_LONG
    resolved = (resolve(reference.partition("#")[0], url) for reference in references[:MAX_PARTS])
    stream.parts = list(dict.fromkeys(part for part in resolved if part and part != url))
    return stream
