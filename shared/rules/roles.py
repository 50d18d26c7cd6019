"""Guesses an embed's role (style sheet, script, image...) from its URL, as a failed fetch has no media type."""

import re
from typing import Literal

Role = Literal[
    "style",
    "library",  # a script whose name suggests that the page depends on it
    "script",
    "image",
    "media",
    "font",
    "query",  # generated: usually an image on the site's own host, and a beacon elsewhere
    "unseen",  # trackers, advertising and icons: the page reads the same without them
    "other",
]

_ENDINGS: dict[Role, str] = {
    "style": "css",
    "script": "js mjs wasm",
    "image": "png jpg jpeg gif webp avif svg bmp tif tiff jxl",
    "media": "mp4 m4v m4s m4a webm mov ogv ogg oga opus mp3 wav flac aac ts m3u8 mpd",
    "font": "woff woff2 ttf otf eot",
    "unseen": "ico webmanifest map",
}
_BY_ENDING = {ending: role for role, endings in _ENDINGS.items() for ending in endings.split()}
_WORDS = re.compile(r"[a-z]+")
_UNSEEN_HOSTS = frozenset(
    """ad ads adserver adservice adnxs adsrvr adsystem adform adobedtm addthis analytics beacon bing chartbeat
    clarity cloudflareinsights cookiebot cookielaw criteo demdex doubleclick facebook googleadservices
    googlesyndication googletagmanager googletagservices hotjar licdn matomo metrics mixpanel newrelic omtrdc
    onetrust outbrain piwik pixel plausible pubmatic quantserve rubiconproject scorecardresearch segment sentry
    sharethis statcounter stats taboola telemetry track tracker tracking""".split()  # noqa: SIM905
)
_UNSEEN_PATH = re.compile(
    r"/(?:analytics|beacon|collect|fbevents|ga|gtag|gtm|matomo|piwik|pixel|track|tracker|tracking|urchin"
    r"|favicons?|apple-touch-icon[\w-]*|browserconfig|manifest)(?:\.min)?(?:\.(?:js|php|gif|png|json|xml))?$"
    r"|/(?:ads|cdn-cgi/rum|gtag|pagead)(?:/|$)"
)
_LIBRARIES = frozenset(
    """angular app bootstrap bundle chunk chunks dist index jquery lib libs main npm react runtime site svelte
    theme vendor vue webpack""".split()  # noqa: SIM905
)
_PLAIN_NAME = re.compile(r"[a-z_.-]{0,20}")


def role_of(url: str) -> Role:
    place, _, query = url[:1000].lower().partition("?")
    path = place[place.find("/", 8) :]
    if _UNSEEN_PATH.search(path):
        return "unseen"
    name = path.rpartition("/")[2]
    ending = name.rpartition(".")[2] if "." in name else ""
    role = _BY_ENDING.get(ending, "other")
    if role == "script" and not _LIBRARIES.isdisjoint(_WORDS.findall(path)):
        return "library"
    if query.startswith("family="):
        return "font"
    if query and (ending == "gif" or (role == "other" and _PLAIN_NAME.fullmatch(name))):
        return "query"
    return role


def is_tracker(host: str) -> bool:
    """Whether the host name suggests a tracker. Use only for third parties: a site itself may be called Stats."""
    return not _UNSEEN_HOSTS.isdisjoint(_WORDS.findall(host.rpartition(".")[0] or host))
