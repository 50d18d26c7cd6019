"""HLS playlists (RFC 8216)."""

import re
from typing import Any

import m3u8

from hirsel.shared.web.video.renditions import Cap, Group, Rendition, chosen
from hirsel.shared.web.video.stream import LIVE, LIVE_SECONDS, PROTECTED, Stream

_DEFINITION = re.compile(r'^#EXT-X-DEFINE:NAME="([\w-]+)",VALUE="([^"\n]{0,2000})"', re.MULTILINE)
_VARIABLE = re.compile(r"\{\$([\w-]+)\}")
_LONGEST_REFERENCE = 8192


class HlsPlaylist:
    seconds: float | None = None  # a master playlist does not say

    def __init__(self, text: str) -> None:
        if not text.lstrip().startswith("#EXTM3U"):
            raise ValueError("it does not begin with #EXTM3U")
        self._text = text
        self._variables = dict(_DEFINITION.findall(text))
        self._playlist = m3u8.parse(text)
        variants = [_rendition(each["stream_info"]) for each in self._playlist["playlists"]]
        self.groups: list[Group] = [variants] if variants else []

    def stream(self, url: str, cap: Cap, captured_at: float) -> Stream:
        stream = self._of_master(cap) if self.groups else self._of_media()
        if self._variables:
            stream.parts = [self._filled_in(part) for part in stream.parts]
        return stream

    def narrowed(self, cap: Cap) -> bytes:
        """The playlist with only the chosen variant. Splits lines as the parser does, so that indexes agree."""
        keep, uris = chosen(self.groups[0], cap), [each["uri"] for each in self._playlist["playlists"]]
        kept, place, in_variant = [], 0, False
        for line in self._text.splitlines(keepends=True):
            begins = line.strip().startswith("#EXT-X-STREAM-INF")
            ends = in_variant and uris[place : place + 1] == [line.strip()]
            if place == keep or not (begins or ends):
                kept.append(line)
            place, in_variant = place + ends, begins or (in_variant and not ends)
        return "".join(kept).encode()

    def _filled_in(self, reference: str) -> str:
        short = reference[:_LONGEST_REFERENCE]
        return _VARIABLE.sub(lambda name: self._variables.get(name[1], name[0]), short, count=8)

    def _of_master(self, cap: Cap) -> Stream:
        variant = self._playlist["playlists"][chosen(self.groups[0], cap)]
        parts = [variant["uri"]]
        for kind in ("audio", "subtitles"):
            name = variant["stream_info"].get(kind)
            group = [
                each
                for each in self._playlist["media"]
                if each.get("type") == kind.upper() and each.get("group_id") == name
            ]
            if kind == "audio":
                group = sorted(group, key=_unlikelihood)[:1]
            parts += [each["uri"] for each in group if each.get("uri")]
        return Stream(parts)

    def _of_media(self) -> Stream:
        playlist = self._playlist
        segments = [each for each in playlist["segments"] if each.get("uri") and not each.get("gap_tag")]
        if not segments:
            return Stream(problem="its playlist lists nothing")
        keys = [key for key in playlist["keys"] if key and key.get("method") != "NONE"]
        if keys and not any(map(_is_fetched, keys)):
            return Stream(problem=PROTECTED)
        is_live = not playlist["is_endlist"] and playlist["playlist_type"] != "vod"
        parts = []
        for segment in _last_minutes(segments) if is_live else segments:
            if (key := segment.get("key")) and key.get("uri") and _is_fetched(key):
                parts.append(key["uri"])
            if start := segment.get("init_section"):
                parts.append(start["uri"])
            parts.append(segment["uri"])  # byte ranges are ignored: replay cuts them from the whole file
        return Stream(parts, note=LIVE if is_live else None)


def _rendition(info: dict[str, Any]) -> Rendition:
    size = re.fullmatch(r"(\d{1,6})x(\d{1,6})", info.get("resolution") or "")
    pixels = int(size[1]) * int(size[2]) if size else 0
    return Rendition(pixels, info.get("bandwidth") or 0, info.get("codecs") or "")


def _unlikelihood(track: dict[str, Any]) -> tuple[bool, bool]:
    return track.get("default") != "YES", track.get("autoselect") != "YES"


def _is_fetched(key: dict[str, Any]) -> bool:
    """Whether the key is a plain download, rather than issued by a DRM licence server."""
    return key.get("keyformat", "identity") == "identity" and not key.get("uri", "").startswith("skd:")


def _last_minutes(segments: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The segments of the last LIVE_SECONDS, since a player joins a live stream near its end."""
    first, seconds = len(segments), 0.0
    while first and seconds < LIVE_SECONDS:
        first -= 1
        seconds += segments[first].get("duration") or 0
    return segments[first:]
