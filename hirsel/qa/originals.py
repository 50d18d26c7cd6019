"""What a replay is compared with: the page as it was rendered at capture, or else as the archive holds it."""

from contextlib import suppress
from typing import NamedTuple

import httpx

from hirsel.qa.sample import SampledPage
from hirsel.shared.base.errors import HirselError
from hirsel.shared.capture.browser.proxy import Answer, BrowserRequest
from hirsel.shared.curation.reports.rendered_pages import error_keys_of, read_artefact, rendered_pages
from hirsel.shared.frontier import renders, seeds
from hirsel.shared.frontier.lease.claims import may_log_in
from hirsel.shared.rules.steps import Step
from hirsel.shared.runtime.services import Services

_SMALL_PAGE = 100_000  # characters
_NOT_PASSED_BACK = ("content-security-policy", "access-control-")


class RenderedCapture(NamedTuple):
    text: str
    dom: str
    screenshot: bytes
    screenshot_id: int | None
    error_keys: set[int] | None  # hashes of its script errors; None if they were not recorded
    had_behaviour: bool  # a behaviour script may have revealed more than a reader first sees
    steps: list[Step]


def rendered_capture(services: Services, launch_id: int, page: SampledPage) -> RenderedCapture | None:
    """The page as rendered at capture. None if it was not rendered, or its records cannot be read."""
    with services.db.read() as tx:
        found = rendered_pages(tx, launch_id, url=page.url)
        if not (render := next((each for each in reversed(found) if each.state == "rendered"), None)):
            return None
        keys, seed = error_keys_of(tx, render.id), seeds.load(tx, [render.seed_id])[render.seed_id]
        steps = renders.steps_of(tx, render.capture_id)
    with suppress(HirselError):
        text, dom, screenshot = (
            read_artefact(services, each) if each else b""
            for each in (render.text_id, render.dom_id, render.screenshot_id)
        )
        words, markup = (each.decode(errors="replace") for each in (text, dom))
        return RenderedCapture(
            words, markup, screenshot, render.screenshot_id, keys, bool(seed.settings.behavior), steps
        )
    return None


def fragment_of(services: Services, page: SampledPage) -> str:
    """The #fragment of a seed's URL, which it was rendered with. Empty for any other page."""
    if page.way.path.strip("R"):
        return ""
    with services.db.read() as tx:
        given = tx.value("SELECT given FROM seeds WHERE id = :id", id=page.seed_id) or ""
    return "".join(given.partition("#")[1:])


def has_login(services: Services, page: SampledPage) -> bool:
    with services.db.read() as tx:
        return may_log_in(seeds.load(tx, [page.seed_id])[page.seed_id])


async def markup_of(client: httpx.AsyncClient, collection_url: str, page: SampledPage) -> str | None:
    """A small page's HTML as the archive holds it. None if it is large, or was not served."""
    with suppress(httpx.HTTPError, httpx.InvalidURL):
        async with client.stream("GET", f"{collection_url}{page.timestamp}id_/{page.url}") as reply:
            markup = ""
            async for piece in reply.aiter_text():
                if len(markup := markup + piece) > _SMALL_PAGE:
                    return None
            return markup if is_a_record(reply) else None
    return None


class Unrewritten:
    """A proxy handler that answers live URLs with pywb's unrewritten records, subject to the access rules."""

    def __init__(self, client: httpx.AsyncClient, collection_url: str, timestamp: str) -> None:
        self._client, self._prefix = client, f"{collection_url}{timestamp}id_/"

    async def __call__(self, asked: BrowserRequest, answer: Answer) -> None:
        # Replay strips the site's CORS headers, so allow every origin here.
        allowed = [
            ("Access-Control-Allow-Origin", asked.header("origin") or "*"),
            ("Access-Control-Allow-Credentials", "true"),
            ("Access-Control-Allow-Headers", asked.header("access-control-request-headers") or "*"),
            ("Access-Control-Allow-Methods", asked.header("access-control-request-method") or "*"),
        ]
        if asked.method == "OPTIONS":
            answer.whole(204, allowed)
            return
        headers = [(name, value.encode("latin-1")) for name, value in asked.headers if name.lower() != "host"]
        with suppress(httpx.HTTPError, httpx.InvalidURL):
            async with self._client.stream(
                asked.method,
                self._prefix + asked.url,
                headers=[(name.encode(), value) for name, value in headers],
                content=asked.body,
            ) as reply:
                if is_a_record(reply):
                    await pass_on(reply, answer, allowed)


def is_a_record(reply: httpx.Response) -> bool:
    """Whether the reply is an archived record, and not one of pywb's own pages."""
    return "hirsel-captured-at" in reply.headers


async def pass_on(reply: httpx.Response, answer: Answer, more: list[tuple[str, str]]) -> None:
    """Forwards a reply without replay's CSP, which would block live requests before the proxy saw them."""
    pairs = [(name.decode("latin-1"), value.decode("latin-1")) for name, value in reply.headers.raw]
    kept = [pair for pair in pairs if not pair[0].lower().startswith(_NOT_PASSED_BACK)]
    length = reply.headers.get("content-length", "")
    answer.begin(reply.status_code, kept + more, int(length) if length.isdecimal() else None)
    async for piece in reply.aiter_raw():
        answer.send(piece)
        await answer.drain()
        if not answer.is_wanted:
            break
