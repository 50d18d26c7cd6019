"""The site that the stored samples were crawled from, and that their unfinished launches go back to."""

import fcntl
import tempfile
import threading
from base64 import b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ADDRESS = "127.77.0.1", 18471  # fixed, so that the unfinished launch can be resumed
SITE = "http://{}:{}".format(*ADDRESS)
LOGIN = "reader:a-sample-password"
SESSION = "the-session-of-the-sample"
LINKS = {
    "/done/": ["a", "missing"],
    "/done/a": [],
    "/members/": ["a"],
    "/members/a": ["b", "c"],
    "/members/b": [],
    "/members/c": [],
    "/injected": [],
    "/challenged/": ["a", "b"],
    "/limited/": ["a", "b", "c"],
    "/limited/a": [],
    "/large/": [],
    "/busy-once/": [],
}
ERRORS = {"/forbidden/": 403, "/broken/": 500, "/challenged/a": 403, "/challenged/b": 403}
CHALLENGE = "<title>Just a moment...</title><p>Verify you are human.<script>window._cf_chl_opt={}</script>"


def _reply(path, logged_in, times_asked):
    if path == "/robots.txt":
        return "HTTP/1.0 200 -\r\nContent-Type: text/plain\r\n\r\nUser-agent: *\nDisallow: /private/\n"
    status = ERRORS.get(path, 200 if path in LINKS else 404)
    headers = "Content-Type: text/html\r\n"
    body = f"<title>{path}</title>" + "".join(f'<a href="{link}">on</a>' for link in LINKS.get(path, ()))
    if "members" in path and logged_in:
        headers += f"Set-Cookie: sid={SESSION}; Path=/members/\r\n"
    elif "members" in path:
        status, headers = 401, headers + "WWW-Authenticate: Basic realm=sample\r\n"
    elif path == "/busy-once/" and times_asked == 1:
        status = 502
    elif path == "/large/":
        body += "words " * 1000
    elif path.startswith("/challenged/") and status == 403:
        body = CHALLENGE
    return f"HTTP/1.0 {status} -\r\n{headers}\r\n{body}"


@contextmanager
def site(stuck=()):
    """Gives the paths that were asked for. Those that are `stuck` get no answer."""
    asked, over = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            if self.path in stuck:
                over.wait()
                return
            logged_in = self.headers["Authorization"] == f"Basic {b64encode(LOGIN.encode()).decode()}"
            self.wfile.write(_reply(self.path, logged_in, asked.count(self.path)).encode())

    with Path(tempfile.gettempdir(), "hirsel-sample-site.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # tests in other processes want the same address
        with ThreadingHTTPServer(ADDRESS, Handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            try:
                yield asked
            finally:
                over.set()
                server.shutdown()
