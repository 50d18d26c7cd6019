"""A rendered page's own records (DOM, text, screenshot, thumbnail), and the links that the browser found."""

from pathlib import Path
from urllib.parse import quote

from hirsel.shared.base import clock
from hirsel.shared.capture.browser.driver import Seen
from hirsel.shared.capture.browser.pictures import thumbnail
from hirsel.shared.capture.fetcher.recorder import PendingRecord
from hirsel.shared.frontier.lease.claims import Lease, Task
from hirsel.shared.frontier.lease.render_orders import Order
from hirsel.shared.frontier.record.outcomes import Outcome
from hirsel.shared.frontier.urls import Extra
from hirsel.shared.web.http import Exchange
from hirsel.shared.web.http.spool import Spool
from hirsel.shared.web.links import Hop, find_links
from hirsel.shared.web.urls import resolve
from hirsel.shared.web.warc.records import pack_resource

_AS_HTML = [("content-type", "text/html; charset=utf-8")]


def records_of(lease: Lease, order: Order, seen: Seen, spool: Path) -> dict[str, PendingRecord]:
    """Record URLs follow brozzler for the images, and Browsertrix for the DOM and text."""
    contents = {
        "dom": ("urn:dom", "text/html; charset=utf-8", seen.dom.encode(errors="replace")),
        "text": ("urn:text", "text/plain; charset=utf-8", seen.text.encode(errors="replace")),
    }
    if seen.screenshot:
        contents["screenshot"] = "screenshot", "image/jpeg", seen.screenshot
        contents["thumbnail"] = "thumbnail", "image/jpeg", thumbnail(seen.screenshot)
    for selector, picture in seen.pictures.items():
        contents[f"element {selector}"] = f"urn:element:{quote(selector, safe='')}", "image/jpeg", picture
    return {
        name: resource(lease, order, f"{prefix}:{order.url}", content_type, content, spool)
        for name, (prefix, content_type, content) in contents.items()
    }


def resource(
    lease: Lease, order: Order, url: str, content_type: str, content: bytes, spool: Path
) -> PendingRecord:
    """A resource record. It is written, indexed and logged like a response, but has no URL in the frontier."""
    packed, digest = pack_resource(url, content_type, content, spool)
    described = Exchange(
        url=url,
        started=clock.now(),
        seconds=0.0,
        address=None,
        request=b"",
        masked=(),
        status=200,
        headers=[("content-type", content_type)],
        head=b"",
        body=Spool(spool),
        payload_size=len(content),
        payload_digest=digest,
        truncated=None,
        stalled=False,
        unwanted=False,
        notes=[],
    )
    described.body.write(content)
    task = Task(0, url, order.seed, f"{order.way.path}I", order.url, 0, Extra())
    outcome = Outcome(lease_id=lease.id, task=task, state="fetched", status=200, notes=["rendered"])
    return PendingRecord(lease, outcome, described, packed=packed)


def links_in(seen: Seen, url: str) -> dict[str, Hop]:
    links = {link: Hop.LINK for each in seen.links if (link := resolve(each))}
    for base, markup in seen.frames:
        found = find_links(resolve(base) or url, 200, _AS_HTML, [markup.encode(errors="replace")])
        for link, hop in found.links.items():
            if links.get(link) is not Hop.EMBED:
                links[link] = Hop.LINK if hop is Hop.REDIRECT else hop  # a frame's refresh moves no page
    if shown := resolve(seen.url):
        links.setdefault(shown, Hop.LINK)  # a script may have changed the page's URL
    if target := resolve(seen.moved_to or ""):
        links[target] = Hop.REDIRECT
    links.pop(url, None)
    return links
