"""A site for members, with sessions, CSRF tokens and a way out."""

import json
import os
from email import message_from_bytes
from urllib.parse import parse_qsl, quote

from tests.support.web import links, response

SECRET = "c0ffee9d41b7"
PASSWORD = f'{SECRET} &"é/+<!'
FIELDS = "<input name=user><input type=password name=pw><input type=checkbox name=stay checked>"


def fields_of(hit):
    kind = hit.headers.get("content-type", "")
    if "json" in kind:
        return json.loads(hit.body)
    if "multipart" in kind:
        parts = message_from_bytes(f"Content-Type: {kind}\r\n\r\n".encode() + hit.body).get_payload()
        return {
            p.get_param("name", header="content-disposition"): p.get_payload(decode=True).decode()
            for p in parts
        }
    return dict(parse_qsl(hit.body.decode() or hit.target.partition("?")[2]))


class Club:
    """A stranger is sent to /login, or with `inline` is shown the form in place of the page."""

    def __init__(self, site, *, inline=False, lasts=None, pages=4, way_out=True):
        self.site, self.inline, self.lasts = site, inline, lasts
        self.passwords = {"reader": PASSWORD}
        self.attempts, self.sessions, self.tokens = [], {}, set()
        self.pages = [f"/room/{n}" for n in range(pages)]
        self.menu = '<a href="/logout">bye</a> <a href="/leave?t=81">Sign out</a>' if way_out else ""
        self.form = lambda token: f"<form method=POST action=/enter>{FIELDS}{token}<button>Go</button></form>"
        self.welcome = lambda cookie: response("", status=302, headers=["Location: /", cookie])
        site.routes |= dict.fromkeys(("/", *self.pages), self.for_members)
        site.fallback = self._other

    def seed(self, **settings):
        return {"url": self.site.url(), "username": "reader", "password": PASSWORD, **settings}

    def ask_in_two_steps(self, *, by_script=False):
        first = "<form method=post action=/subscribe><input name=email></form>"
        first += "<form method=post action=/login/who><input name=user><button>Next</button></form>"
        scripted = f"<body><script>document.body.innerHTML = {json.dumps(first)}</script>"
        self.form = lambda token: scripted if by_script else first

        def second(hit):
            self.tokens.add(token := _cookies(hit)["csrf"])
            fields = FIELDS.replace("name=user", f"type=hidden name=user value={fields_of(hit)['user']}")
            form = (
                f"<form method=post action=/enter>{fields}<input type=hidden name=csrf value={token}></form>"
            )
            return response(f"<meta charset=utf-8>{form}")

        self.site.routes["/login/who"] = second

    def admit(self):
        self.sessions[session := os.urandom(8).hex()] = 0
        return session

    def knows(self, hit):
        session = _cookies(hit).get("session")
        if session in self.sessions and hit.target in self.pages:
            self.sessions[session] += 1
        return session in self.sessions and (self.lasts is None or self.sessions[session] <= self.lasts)

    def for_members(self, hit):
        if self.knows(hit):
            return response(self.site.html(hit.target, f"members only {links(*self.pages)} {self.menu}"))
        if self.inline:
            return self.login_page()
        return response("", status=302, headers=[f"Location: /login?next={quote(hit.target)}"])

    def login_page(self, complaint=""):
        self.tokens.add(token := os.urandom(8).hex())
        form = self.form(f"<input type=hidden name=csrf value={token}>")
        return response(
            f"<meta charset=utf-8>{complaint}{form}", headers=[f"Set-Cookie: csrf={token}; Path=/"]
        )

    def _other(self, hit):
        path = hit.target.partition("?")[0]
        if path == "/login":
            return self.login_page()
        if path in ("/logout", "/leave"):
            self.sessions.clear()
        if path != "/enter":
            return response("not here", "text/plain", 404)
        self.attempts.append(given := fields_of(hit))
        genuine = given.get("csrf") in self.tokens and given["csrf"] == _cookies(hit).get("csrf")
        if genuine and given.get("stay") == "on" and self.passwords.get(given["user"]) == given["pw"]:
            return self.welcome(f"Set-Cookie: session={self.admit()}; Path=/")
        return self.login_page(f"Wrong password: {given.get('pw')}")

    def is_archived(self, archive):
        """Each page is there as a member sees it, and never as a stranger does."""
        for path in ("/", *self.pages):
            found = archive.of(self.site.url(path), "response")
            assert found and all(b"members only" in each.block for each in found), (path, found)
        assert not [hit for hit in self.site.hits if hit.target.startswith(("/logout", "/leave"))]
        return True


def _cookies(hit):
    return dict(pair.strip().partition("=")[::2] for pair in hit.headers.get("cookie", "").split(";"))
