"""Fingerprints login pages, to detect one form shown at many URLs. A login box beside content does not count."""

from hashlib import blake2b

from selectolax.lexbor import LexborHTMLParser

from hirsel.shared.base.jit_patterns import JitPattern
from hirsel.shared.web.links.charset import PageSource

_PASSWORD_TYPE = JitPattern(rb"""(?<==|=["'\s]|=\s["'])password["'\s/>]""")
_MOST_CHARACTERS = 200_000
_MOST_TAGS = 1500
_MOST_WORDS = 400


def look_of_login_form(page: PageSource) -> str | None:
    """A hash of a short login page's visible words and images, ignoring hidden fields. None for other pages."""
    if not _PASSWORD_TYPE.is_in(page.utf8):
        return None
    if len(html := page.text) > _MOST_CHARACTERS or html.count("<") > _MOST_TAGS:
        return None
    tree = LexborHTMLParser(html)
    if not (body := tree.body) or not body.css_first("input[type=password]"):
        return None
    tree.strip_tags(["script", "style", "noscript"])
    words = body.text(separator=" ").split()
    if len(words) > _MOST_WORDS:
        return None
    shown = [word for word in words if "/" not in word]  # the page may quote the requested URL
    shown += [(node.attributes.get("src") or "").partition("?")[0] for node in body.css("img, iframe, video")]
    return blake2b(" ".join(shown).encode(errors="replace"), digest_size=8).hexdigest()
