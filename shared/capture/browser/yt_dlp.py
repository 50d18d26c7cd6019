"""Runs yt-dlp to find the URL of a video that a page's player did not load. The fetcher then downloads it."""

import asyncio
import json
import os
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from typing import Any, NamedTuple

from hirsel.shared.runtime.settings import Settings
from hirsel.shared.web.urls import resolve

PATIENCE = 60.0
MOST_VIDEOS = 20  # of one page

_PLAYER = re.compile(r"<video[\s>]|\bjwplayer\s*\(|\"VideoObject\"")
_SIGNS = ("<video", "jwplayer", "VideoObject")  # far quicker to look for
NOT_LOADED = "its player loaded no video"
_NOT_INSTALLED = f"{NOT_LOADED}, and yt-dlp, which might find it, is not installed or is off"


class Videos(NamedTuple):
    urls: list[str]
    problem: str | None = None


def has_player(markup: str) -> bool:
    return any(sign in markup for sign in _SIGNS) and _PLAYER.search(markup) is not None


def _command(settings: Settings) -> list[str] | None:
    if named := settings.media.ytdlp:
        return None if named.lower() == "off" else [named]
    return [sys.executable, "-P", "-m", "yt_dlp"] if find_spec("yt_dlp") else None


async def find_videos(settings: Settings, url: str, proxy_url: str, user_agent: str) -> Videos:
    """yt-dlp's requests go through the recording proxy, which checks and archives them like the browser's."""
    if not (command := _command(settings)):
        return Videos([], _NOT_INSTALLED)
    fits = f"[height<=?{settings.media.video_height}]"
    options = [
        *("--ignore-config", "--no-cache-dir", "--no-warnings", "--no-geo-bypass", "--no-check-formats"),
        *("--proxy", proxy_url, "--no-check-certificates"),  # the certificates are the proxy's own
        *("--user-agent", user_agent, "--extractor-retries", "0"),
        *("--no-playlist", "--playlist-items", f":{MOST_VIDEOS}"),
        *("--format", f"best{fits}/bestvideo{fits}+bestaudio/worst/worstvideo"),
        *("--print", "%(.{url,manifest_url,requested_formats})j"),
    ]
    try:
        output, errors = await _run([*command, *options, "--", url])
    except OSError as error:  # a timeout is one too
        return Videos(
            [], f"yt-dlp {f'would not run: {error.strerror}' if error.strerror else 'took too long'}"
        )
    urls = list(dict.fromkeys(each for line in output.splitlines() for each in _urls_in(line)))
    if urls:
        return Videos(urls)
    cause = errors.strip().rpartition("\n")[2].removeprefix("ERROR: ")[:200]
    return Videos([], f"{NOT_LOADED}, and yt-dlp found none ({cause or 'it gave no reason'})")


async def _run(command: list[str]) -> tuple[str, str]:
    process = await asyncio.create_subprocess_exec(
        *command,
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
        # A bare environment: no secrets, and no NO_PROXY.
        env={"PATH": os.environ.get("PATH", os.defpath), "LANG": "C.UTF-8", "YTDLP_NO_PLUGINS": "1"},
    )
    try:
        output, errors = await asyncio.wait_for(process.communicate(), PATIENCE)
    finally:
        with suppress(ProcessLookupError):
            process.send_signal(signal.SIGKILL)
    return output.decode(errors="replace"), errors.decode(errors="replace")


def _urls_in(line: str) -> Iterator[str]:
    """The URLs in a line of yt-dlp's output. A manifest is preferred, so that its rendition is chosen as usual."""
    with suppress(ValueError, AttributeError, TypeError):
        video: dict[str, Any] = json.loads(line)
        for each in video.get("requested_formats") or [video]:
            if url := resolve(each.get("manifest_url") or each.get("url") or ""):
                yield url
