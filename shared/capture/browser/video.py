"""Video in the browser: offers players one rendition, and looks for the video when a player loads none."""

import asyncio
from collections.abc import Sequence

from hirsel.shared.capture.browser import yt_dlp
from hirsel.shared.capture.browser.driver import Seen
from hirsel.shared.capture.browser.proxy import Answer, BrowserRequest, PassedAnswer
from hirsel.shared.capture.browser.request_sender import RequestSender
from hirsel.shared.capture.fetcher import renditions
from hirsel.shared.frontier import videos
from hirsel.shared.rules.video import is_video, takes_video, uses_helper
from hirsel.shared.web.http.headers import first
from hirsel.shared.web.links import Hop, decoded_body, find_links, media_type
from hirsel.shared.web.video.manifests import form_by_name
from hirsel.shared.web.video.stream import MAX_MANIFEST_BYTES, Form, Stream

_OUTDATED = ("content-encoding", "content-range")


class PageVideo:
    """Tracks the video that one page loads."""

    def __init__(self, sender: RequestSender) -> None:
        self.sender = sender
        self.has_loaded_video = False

    def answer_for(self, asked: BrowserRequest, answer: Answer) -> "HeldAnswer":
        return HeldAnswer(self, asked, answer)

    async def videos_on(self, seen: Seen, proxy_url: str) -> dict[str, Hop]:
        """Records the page's videos for the report, and returns the URLs that the frontier should fetch."""
        sender = self.sender
        seed, page = sender.order.seed, sender.order.url
        players = [frame for frame in seen.frames if yt_dlp.has_player(frame[1])]
        if not (players and takes_video(seed.settings)):
            return {}
        found = yt_dlp.Videos(await asyncio.to_thread(_named_in, players))
        if not (found.urls or self.has_loaded_video):
            found = yt_dlp.Videos([], yt_dlp.NOT_LOADED)
            if uses_helper(seed.settings):
                url = page if players[0] is seen.frames[0] else players[0][0]
                found = await yt_dlp.find_videos(sender.services.settings, url, proxy_url, sender.agent)
        login = sender.order.login
        urls = [url for url in found.urls if not (login and login.scrubber.finds(url))]
        rows = [videos.row_for(seed, url, page) for url in urls]
        if found.problem:
            problem = login.scrubber.text(found.problem) if login else found.problem
            rows.append(videos.row_for(seed, page, page, Stream(problem=problem)))
        if rows:
            await sender.write(videos.note_videos, rows)
        return dict.fromkeys(urls, Hop.EMBED)


def _named_in(frames: Sequence[tuple[str, str]]) -> list[str]:
    headers = [("content-type", "text/html; charset=utf-8")]
    found = (find_links(base, 200, headers, [markup.encode()]) for base, markup in frames)
    return [url for each in found for url in each.videos]


class HeldAnswer(PassedAnswer):
    """Cuts a manifest down to one rendition, or the player would try several. Other responses pass unchanged."""

    def __init__(self, video: PageVideo, asked: BrowserRequest, inner: Answer) -> None:
        super().__init__(inner)
        self._video, self._asked = video, asked
        self._held: tuple[Form, list[tuple[str, str]], bytearray] | None = None

    def begin(self, status: int, headers: Sequence[tuple[str, str]], length: int | None = None) -> None:
        self.has_begun, asked, kind = True, self._asked, media_type(headers)
        form = form_by_name(kind, asked.url) if status in (200, 206) and asked.method == "GET" else None
        self._video.has_loaded_video |= status < 300 and bool(form or is_video(asked.url, kind))
        is_whole = status == 200 or asked.header("range") == "bytes=0-"
        if form and is_whole and (length or 0) <= MAX_MANIFEST_BYTES:
            self._held = form, list(headers), bytearray()
        else:
            super().begin(status, headers, length)

    def send(self, payload: bytes) -> None:
        if self._held is None:
            super().send(payload)
        elif len(self._held[2]) <= MAX_MANIFEST_BYTES:
            self._held[2].extend(payload)

    async def release(self) -> None:
        """To be called when the reply is over."""
        if self._held:
            form, headers, payload = self._held
            body = await asyncio.to_thread(self._narrowed, form, first(headers, "content-encoding"), payload)
            self._inner.whole(200, [each for each in headers if each[0].lower() not in _OUTDATED], body)

    def _narrowed(self, form: Form, coding: str | None, payload: bytearray) -> bytes:
        sender = self._video.sender
        data = decoded_body([("content-encoding", coding or "")], [bytes(payload)], MAX_MANIFEST_BYTES)
        return renditions.for_browser(
            form, data, sender.services.settings, sender.lease.launch, sender.order.seed
        )
