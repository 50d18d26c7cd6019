"""The key by which ReplayWeb.page chooses the blocks of a WACZ's index to load.

It is not pywb's. It keeps escapes, a last slash, doubled slashes and session ids, and it sorts whole parameters.
"""

import re

from ada_url import URL

from hirsel.shared.web.warc.request_keys import RecordedRequest

_WWW = re.compile(r"^(https?://)www[0-9]*\.")


def viewer_key(url: str, request: RecordedRequest | None = None) -> str:
    if request and request.method != "GET":
        url += f"{'&' if '?' in url else '?'}__wb_method={request.method}&{request.query}"
    if not url.startswith(("http:", "https:")):
        return url
    try:
        parsed = URL(_WWW.sub(r"\1", url).lower())
    except ValueError:
        return url
    host = ",".join(parsed.hostname.split(".")[::-1]) + (f":{parsed.port}" if parsed.port else "")
    parameters = sorted(parsed.search[1:].split("&"))
    return f"{host}){parsed.pathname}" + (f"?{'&'.join(parameters)}" if parsed.search else "")
