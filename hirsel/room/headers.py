"""The response headers that keep an archived page away from the banner, the console and the live web.

The banner and the page under it have one origin, since the room has one port. So the banner's script sets
`document.domain`, after which only a document that does the same can touch it. An archived page cannot: it is
sandboxed, and no sandbox allows that. Nor can it open a window, or lead the tab away to a page of its own making.
"""

import re
from collections.abc import Iterable

EVERY_ANSWER = {
    "Cache-Control": "no-store",  # so that unpublishing and withholding take effect at once
    "Origin-Agent-Cluster": "?0",  # or Chromium ignores document.domain. The first answer in a tab decides
    "Cross-Origin-Resource-Policy": "same-origin",
}
_OWN_POLICY = (
    "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; "
    "frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors "
)
_OWN = {"X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer"}
OWN_PAGE = _OWN | {
    "Content-Security-Policy": f"{_OWN_POLICY}'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
}
OWN_FRAME = _OWN | {"Content-Security-Policy": f"{_OWN_POLICY}'self'"}
INERT = _OWN | {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox"}

_SANDBOX = "sandbox allow-same-origin allow-forms allow-downloads"
_WITH_SCRIPTS = "allow-scripts allow-modals allow-pointer-lock allow-top-navigation-to-custom-protocols"
# Without scripts the banner cannot follow the reader, so a link loads a new one.
_WITHOUT_SCRIPTS = "allow-top-navigation-by-user-activation"

_DROPPED = re.compile(
    # They give the date of a revisit's original, which may be private.
    r"x-archive-orig-.*|memento-datetime"
    # They would give orders to a proxy or a cache in front of the room.
    r"|x-accel-.*|x-sendfile.*|x-lighttpd-.*|x-reproxy-.*|surrogate-.*|edge-control|.*cache-control"
    # They would act on the room's origin, or ask for a password in its name.
    r"|clear-site-data|service-worker-allowed|.*-authenticate|origin-agent-cluster|document-isolation-policy"
    r"|cross-origin-.*|access-control-.*|use-as-dictionary|origin-trial"
    # They belong to the connection with pywb.
    r"|connection|keep-alive|transfer-encoding|date",
    re.IGNORECASE,
)

RawHeaders = list[tuple[bytes, bytes]]


def for_archived(headers: Iterable[tuple[bytes, bytes]], content_type: str, *, scripts: bool) -> RawHeaders:
    """pywb's headers as a reader gets them. Its own policy stays, and keeps the page's requests in the room."""
    kept = [
        (name.lower(), value) for name, value in headers if not _DROPPED.fullmatch(name.decode("latin-1"))
    ]
    policy = "frame-ancestors 'self'"
    if content_type == "application/pdf":  # browsers show none in a sandbox, and it cannot script the page
        kept = [each for each in kept if each[0] != b"x-content-type-options"]
        kept.append((b"x-content-type-options", b"nosniff"))
    else:
        policy += f"; {_SANDBOX} {_WITH_SCRIPTS if scripts else _WITHOUT_SCRIPTS}"
    return [*kept, (b"content-security-policy", policy.encode())]
