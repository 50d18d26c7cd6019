"""Reads a response for signs of being logged in or out."""

import re
from typing import Literal

from msgspec import Struct
from selectolax.lexbor import LexborHTMLParser

from hirsel.shared.capture.fetcher.decisions import location
from hirsel.shared.capture.logins.forms import Form, login_forms
from hirsel.shared.rules.challenges import challenge_in
from hirsel.shared.rules.login_urls import is_login, is_logout, page_of
from hirsel.shared.web.http import Exchange
from hirsel.shared.web.http.certificates import CertificateProblem
from hirsel.shared.web.links import decoded_body, media_type
from hirsel.shared.web.links.charset import decode
from hirsel.shared.web.urls import resolve, split

Sign = Literal["redirect", "refusal", "form", "link"]

MAX_READ = 4 * 2**20
_FEW_LINKS = 5
_MOST_LINKS = 5000
_IN = re.compile(
    r"\W*((member|user|subscriber)s?\W+)?((log|sign)[- ]?[io]n|anmelden|connexion|inloggen)\W*", re.I
)
_OUT = re.compile(
    r"\W*((log|sign)[- ]?(me )?(out|off)|abmelden|ausloggen|(se )?d[eé]conne(xion|cter)|uitloggen|cerrar sesi[oó]n)"
    r"\W*(\(.{1,40}\))?",
    re.IGNORECASE,
)
_COMPLAINT = re.compile(
    r"\b(invalid|incorrect|wrong|failed|denied|locked|unauthori[sz]ed|not recogni[sz]ed|try again|bad (password|cred)"
    r"|falsch|ungültig|\"(ok|success)\": ?false)",
    re.IGNORECASE,
)
_REFRESH = re.compile(r"\s*\d\s*[;,]\s*url\s*=\s*['\"]?([^'\"]+)", re.IGNORECASE)


class PageView(Struct, kw_only=True):
    url: str
    status: int
    moves_to: str | None = None
    asks_for_basic: bool = False
    is_challenge: bool = False  # a bot challenge, which no login solves
    text: str = ""
    forms: list[Form] = []
    second_steps: list[Form] = []  # forms that ask only for a password
    has_scripts: bool = False
    links: list[str] = []
    frames: list[str] = []
    login_links: list[str] = []
    logout_links: list[str] = []
    can_log_out: bool = False
    cert_problem: CertificateProblem | None = None  # if it came over unverified TLS

    @property
    def complaints(self) -> int:
        return len(_COMPLAINT.findall(self.text))

    def sign(self, form_url: str | None = None) -> Sign | None:
        """Why we might not be logged in. `form_url` is where the site is known to keep its form."""
        if self.is_challenge or self.can_log_out:
            return None
        if there := self.moves_to:
            known = form_url is not None and page_of(there) == page_of(form_url) != page_of(self.url)
            return "redirect" if known or (is_login(there) and not is_login(self.url)) else None
        if self.status in (401, 403):
            return "refusal"
        return "form" if self.forms else "link" if self.login_links else None

    def is_closed(self, form_url: str | None = None) -> bool:
        """Whether the page holds nothing but a demand to log in."""
        sign = self.sign(form_url)
        return sign in ("redirect", "refusal") or (sign == "form" and len(self.links) <= _FEW_LINKS)


def look_at(exchange: Exchange, *, named: bool = False) -> PageView:
    headers, status = exchange.headers, exchange.status
    page = PageView(url=exchange.url, status=status, moves_to=location(exchange.url, status, headers))
    page.cert_problem = exchange.cert_problem
    page.asks_for_basic = status == 401 and any(
        name == "www-authenticate" and re.search(r"(^|,)\s*basic\b", value, re.I) for name, value in headers
    )
    kind = media_type(headers)
    if page.moves_to or not (kind in ("", "text/plain") or kind.endswith(("html", "xhtml+xml", "json"))):
        return page
    data = decoded_body(headers, exchange.payload(), MAX_READ)
    page.is_challenge = bool(challenge_in(status, headers, exchange.payload_size, lambda limit: data[:limit]))
    page.text, charset = decode(headers, data, "html")
    if kind == "" or "html" in kind:
        read_markup(page, charset, named=named)
    return page


def read_markup(page: PageView, charset: str = "utf-8", *, named: bool = False) -> None:
    """Fills in `page` from the markup in `page.text`, which it replaces with the visible text."""
    tree = LexborHTMLParser(page.text)
    written = tree.css_first("base[href]")
    base = (written and resolve(written.attributes["href"] or "", page.url)) or page.url
    forms = login_forms(tree, page.url, base, charset, named=named)
    page.forms = [form for form in forms if form.asks != "password"]
    page.second_steps = [form for form in forms if form.asks == "password"]
    page.has_scripts = tree.css_first("script") is not None
    refresh = tree.css_first("meta[http-equiv=refresh i]")
    if refresh and not page.forms and (found := _REFRESH.match(refresh.attributes.get("content") or "")):
        page.moves_to = resolve(found[1], base)
    for anchor in tree.css("a[href]")[:_MOST_LINKS]:
        reference, words = anchor.attributes["href"] or "", anchor.text().strip()[:80]
        link = resolve(reference, base)
        leads_out = bool(_OUT.fullmatch(words))
        page.can_log_out |= leads_out
        if link is None or link == page.url:
            continue
        page.links.append(link)
        if leads_out or is_logout(link):
            page.logout_links.append(link)
        elif _IN.fullmatch(words) or (is_login(link) and split(link).host == split(page.url).host):
            page.login_links.append(link)
    sources = (frame.attributes["src"] or "" for frame in tree.css("iframe[src], frame[src]"))
    page.frames = [url for source in sources if (url := resolve(source, base))]
    buttons = tree.css("button, input[type=submit i]")[:_MOST_LINKS]
    page.can_log_out |= bool(page.logout_links) or any(
        _OUT.fullmatch((each.text().strip() or each.attributes.get("value") or "")[:80]) for each in buttons
    )
    # A template may show everyone both a login form and a logout link.
    page.can_log_out &= not (page.forms and len(page.links) <= _FEW_LINKS)
    tree.strip_tags(["script", "style", "template"])
    page.text = " ".join(tree.text(separator=" ").split())
