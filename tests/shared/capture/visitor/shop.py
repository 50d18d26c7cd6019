"""A site in several languages, which remembers a reader's choice in a cookie or in a session."""

import os
import re

from tests.support.web import links, prose, response

ARTICLES = [f"/article/{n}" for n in range(5)]


def cookies_of(hit):
    return dict(pair.strip().partition("=")[::2] for pair in hit.headers.get("cookie", "").split(";"))


class Shop:
    """`choose` is the link that chooses Welsh. Each article links only to the next, so most come after it."""

    def __init__(
        self, site, choose, *, lands_on=None, cookie="lang=cy", in_session=False, needs_session=False
    ):
        self.site, self.choose, self.lands_on = site, choose, lands_on
        self.cookie, self.in_session, self.needs_session = cookie, in_session, needs_session
        self.sessions, self.on_articles = {}, ""
        site.fallback = self.answer

    def answer(self, hit):
        if hit.target in ("/robots.txt", "/favicon.ico", "/sitemap.xml"):
            return response("", status=404)
        sent, headers = cookies_of(hit), []
        if (session := sent.get("visit")) not in self.sessions and self.in_session:
            if self.needs_session and hit.target != "/":
                return response("Start at the front page.")
            self.sessions[session := f"a1{os.urandom(8).hex()}"] = False
            headers.append(f"Set-Cookie: visit={session}; Path=/")
        name, _, value = self.cookie.partition("=")
        is_choosing = hit.target == self.choose
        if is_choosing and self.in_session:
            self.sessions[session] = True
        elif is_choosing:
            headers.append(f"Set-Cookie: {self.cookie}; Path=/; Max-Age=99999")
        if is_choosing and self.lands_on:
            return response("", status=302, headers=[f"Location: {self.lands_on}", *headers])
        is_welsh = is_choosing or sent.get(name) == value or self.sessions.get(session)
        return response(self.page(hit.target, is_welsh), headers=headers)

    def page(self, path, is_welsh):
        order = ["/", *ARTICLES]
        onward = order[order.index(path) + 1 :][:1] if path in order else ARTICLES[2:4]
        extra = self.on_articles if path in ARTICLES else ""
        return f"<html lang={'cy' if is_welsh else 'en'}><p>{prose(path)}</p>{links(self.choose, *onward)}{extra}"

    def languages(self, archive, *paths):
        records = [each for path in paths for each in archive.of(self.site.url(path), "response")]
        return [b"".join(re.findall(rb"<html lang=(\w+)", each.block)).decode() for each in records]
