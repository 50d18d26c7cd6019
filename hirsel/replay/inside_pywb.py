"""Runs in pywb's own Python, which has none of Hirsel's libraries. Its configuration comes as JSON on stdin."""

from gevent import monkey

monkey.patch_all()  # before anything else takes a reference to a blocking socket

# ruff: noqa: E402
import json
import os
import re
import socket
import sys
from collections.abc import Iterable
from contextlib import closing
from io import BytesIO
from ipaddress import ip_address, ip_network
from pathlib import Path
from shutil import copyfileobj
from tempfile import SpooledTemporaryFile
from types import ModuleType
from typing import Any
from urllib.parse import urljoin, urlsplit

import gevent
import yaml
from gevent.pywsgi import WSGIServer
from pywb.apps.frontendapp import FrontEndApp
from pywb.apps.rewriterapp import RewriterApp
from pywb.rewrite.content_rewriter import RewriteInfo
from pywb.rewrite.default_rewriter import DefaultRewriter
from pywb.rewrite.rewrite_hls import RewriteHLS
from pywb.utils.geventserver import RequestURIWSGIHandler
from pywb.warcserver.resource import responseloader
from pywb.warcserver.resource.resolvingloader import ResolvingLoader
from warcio.bufferedreaders import ChunkedDataReader

# Stub packages, so that our few stdlib-only modules can be imported without running any __init__.py.
sys.modules["hirsel"] = ModuleType("hirsel")
sys.modules["hirsel"].__path__ = [str(Path(__file__).parents[1])]

from hirsel.replay.pywb_archive import ArchiveClient, read_from
from hirsel.replay.pywb_scripts import Application, rewrite_scripts_in
from hirsel.replay.pywb_upstream import call_directly

SETTINGS = json.load(sys.stdin)
# pywb's own Content-Security-Policy allows WebSockets, and is sent with only some of its responses.
POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob: mediastream:; form-action 'self'"

Headers = list[tuple[str, str]]


class RevisitLoader(ResolvingLoader):  # type: ignore[misc]
    """Gives a revisit its original's framing headers, since only one of the two may have been chunked."""

    def load_headers_and_payload(self, *arguments: Any) -> tuple[Any, Any]:
        revisit, original = super().load_headers_and_payload(*arguments)
        if revisit is not original and revisit.http_headers and original.http_headers:
            for name in ("Transfer-Encoding", "Content-Length"):
                revisit.http_headers.remove_header(name)
                if value := original.http_headers.get_header(name):
                    revisit.http_headers.add_header(name, value)
        return revisit, original


class PlaylistRewriter(RewriteHLS):  # type: ignore[misc]
    """Rewrites an HLS playlist's URLs. pywb leaves that to its script, which the native player bypasses."""

    REFERENCE = re.compile(r'(?:^|(?<=URI="))(?:https?:)?/[^"\s]+', re.MULTILINE)

    def rewrite_stream(self, stream: Any, info: Any) -> BytesIO:
        def into_replay(found: re.Match[str]) -> str:
            return str(info.url_rewriter.rewrite(urljoin(info.url_rewriter.wburl.url, found[0]), "oe_"))

        playlist = super().rewrite_stream(stream, info).read().decode()
        return BytesIO(self.REFERENCE.sub(into_replay, playlist).encode())


def manifest_form(record: Any, url: str) -> str | None:
    declared, path = record.http_headers.get_header("Content-Type", "").lower(), url.partition("?")[0].lower()
    if "mpegurl" in declared or path.endswith(".m3u8"):
        return "hls"
    return "dash" if "dash" in declared or path.endswith(".mpd") else None


def body_length(record: Any) -> int:
    """Works out a record's body length. Without one pywb serves no ranges, and a player cannot seek."""
    headers = record.http_headers
    is_chunked = "chunked" in headers.get_header("Transfer-Encoding", "").lower()
    if (stated := headers.get_header("Content-Length", "")).isdecimal() and not is_chunked:
        return int(stated)
    body = SpooledTemporaryFile(2**20)  # noqa: SIM115 (pywb closes it)
    with closing(record.raw_stream) as stream:
        copyfileobj(ChunkedDataReader(stream, decomp_type=None) if is_chunked else stream, body)
    length, record.raw_stream = body.tell(), body
    body.seek(0)
    headers.remove_header("Transfer-Encoding")
    headers.replace_header("Content-Length", str(length))
    return length


def narrow_every_manifest() -> None:
    """Makes pywb trim every video manifest to the captured renditions. By itself it knows only three exact
    media types, and skips range requests, which is how the browser's own player asks."""
    usual_type, usual_range = RewriteInfo._fill_text_type_and_charset, RewriterApp._add_range

    def text_type(info: Any, rewriter: Any) -> Any:
        form = manifest_form(info.record, info.url_rewriter.wburl.url)
        if form and {"hls": b"#EXT-X-", "dash": b"<MPD"}[form] in info.read_and_keep(2048):
            return form, None
        return usual_type(info, rewriter)

    def add_range(app: Any, record: Any, wb_url: Any, start: int | None, end: int | None) -> Any:
        if start == 0 and not end and manifest_form(record, wb_url.url):
            return None
        if start is not None and record.http_headers.get_statuscode() == "200":
            length = body_length(record)
            end = min(end, length - 1) if end else end  # pywb refuses a range that runs past the end
        return usual_range(app, record, wb_url, start, end)

    RewriteInfo._fill_text_type_and_charset, RewriterApp._add_range = text_type, add_range
    DefaultRewriter.DEFAULT_REWRITERS["hls"] = PlaylistRewriter


def mark_every_record() -> None:
    """Adds a header that tells QA a record from pywb's error page. Memento-Datetime is missing on XHR."""
    usual = RewriterApp._add_custom_params

    def mark(app: Any, cdx: Any, headers: Any, options: Any, record: Any) -> None:
        usual(app, cdx, headers, options, record)
        record.http_headers.replace_header("Hirsel-Captured-At", cdx["timestamp"])

    RewriterApp._add_custom_params = mark


def confine_to(*ports: int) -> None:
    """Blocks connections to anything but the archive, in case something in pywb tries the live web."""
    hosts = {"localhost", "127.0.0.1", "::1", urlsplit(SETTINGS["server"]).hostname}

    def check(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "socket.connect" and not (arguments[1][0] in hosts and arguments[1][1] in ports):
            raise PermissionError("Replay connects to nothing but the archive.")
        if event == "socket.getaddrinfo" and arguments[0] not in hosts:
            raise PermissionError("Replay looks up no names.")

    sys.addaudithook(check)


def refusal(environ: dict[str, Any]) -> str | None:
    # Refuse path traversal: the data folder is just above, and some pywb releases allow it.
    if environ["PATH_INFO"].startswith("/static/") and re.search(r"\.\.|//|%", environ["PATH_INFO"]):
        return "That is not one of pywb's files."
    if SETTINGS["allowed"]:
        client = ip_address(environ["REMOTE_ADDR"].removeprefix("::ffff:").partition("%")[0])
        ranges = ("127.0.0.1", "::1", *SETTINGS["allowed"])
        return None if any(client in ip_network(each) for each in ranges) else "Replay is not open to you."
    # DNS rebinding: a live page could point its own name at loopback, and so read the archive.
    try:
        host = urlsplit(f"//{environ.get('HTTP_HOST', 'localhost')}").hostname or ""
        if host != "localhost":
            ip_address(host)
    except ValueError:
        return "Replay answers only as localhost, or by its address, unless opened with --replay-allow."
    return None


def guarded(pywb: Application) -> Application:
    def answer(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        if reason := refusal(environ):
            start_response("403 Forbidden", [("Content-Type", "text/plain")])
            return [f"{reason}\n".encode()]

        def start(status: str, headers: Headers, *failure: Any) -> Any:
            is_own_file = environ["REQUEST_URI"].startswith("/static/") and status.startswith("200")
            return start_response(status, _tightened(headers, is_own_file), *failure)

        return pywb(environ, start)

    return answer


def _tightened(headers: Headers, is_own_file: bool) -> Headers:
    ours = {"Content-Security-Policy": POLICY, "X-DNS-Prefetch-Control": "off"}
    # A new capture or access rule must show at once, but pywb's own scripts are large.
    ours["Cache-Control"] = "max-age=3600" if is_own_file else "no-store"
    # An archived reply must not let live sites read it, nor have the browser send reports to the live site.
    dropped = {
        "access-control-allow-origin",
        "nel",
        "report-to",
        "reporting-endpoints",
        *map(str.lower, ours),
    }
    kept = [each for each in headers if each[0].lower() not in dropped and _is_well_formed(*each)]
    return [*kept, *ours.items()]


def _is_well_formed(name: str, value: str) -> bool:
    """A browser skips a malformed header, but a proxy, such as the reading room, refuses the whole answer."""
    return bool(re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII)) and not re.search(r"[\0\n-\r]", value)


def main() -> None:
    # pywb parses its long file of rules several times as it starts.
    yaml.Loader = getattr(yaml, "CLoader", yaml.Loader)  # type: ignore[misc]
    read_from(ArchiveClient(SETTINGS["server"], SETTINGS["index"], SETTINGS["key"]))
    responseloader.ResolvingLoader = RevisitLoader
    narrow_every_manifest()
    mark_every_record()
    collection = {"index": "hirsel", "archive_paths": f"{SETTINGS['server']}/warcs/"}
    config = {"collections": {SETTINGS["collection"]: collection}, "enable_auto_colls": False}
    config |= {"framed_replay": SETTINGS["framed"], "inject_scripts": SETTINGS["scripts"]}
    pywb = FrontEndApp(config_file=os.devnull, custom_config=config)
    call_directly(pywb.warcserver)
    confine_to(pywb.warcserver_server.port, urlsplit(SETTINGS["server"]).port)
    pywb.warcserver_server.server.log = Path(os.devnull).open("w")  # noqa: SIM115 (what people read is not logged)
    listener = socket.socket(fileno=SETTINGS["listener"])
    application = guarded(rewrite_scripts_in(pywb))
    WSGIServer(listener, application, handler_class=RequestURIWSGIHandler, log=None).start()
    while os.getppid() == SETTINGS["parent"]:
        gevent.sleep(0.5)


if __name__ == "__main__":
    main()
