"""Which record holds a capture's text: its own, its original's, or what a browser made of it."""

from collections.abc import Collection
from typing import Literal, NamedTuple

from msgspec import Struct

from hirsel.shared.archive.records import RecordLocation
from hirsel.shared.frontier.captures import OF_URL, of_url
from hirsel.shared.frontier.urls import hash64
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.text.payloads import may_have_text

# A browser's records of a page have these before its URL. The last two are all that Browsertrix writes.
RENDERED_PREFIXES = ("urn:dom:", "urn:textFinal:", "urn:text:")


class TextSource(Struct, frozen=True):
    url: str  # of the page
    place: RecordLocation
    digest: str | None
    form: Literal["response", "dom", "plain"] = "response"
    title: str | None = None  # as the crawl noted it
    is_cut: bool = False


class _Payload(NamedTuple):
    id: int
    url: str
    launch_id: int
    mime: str | None
    digest: str | None
    title: str | None
    truncated: str | None
    node: str
    root: str
    folder: str
    name: str
    start: int
    length: int

    @property
    def place(self) -> RecordLocation:
        return RecordLocation(self.node, self.root, self.folder, self.name, self.start, self.length)


class _Neighbour(NamedTuple):
    id: int
    url: str
    launch_id: int


def text_sources(tx: Tx, capture_ids: Collection[int], *, rendered: bool = True) -> dict[int, TextSource]:
    """By capture id, for those that may be HTML or PDF and have a record that may be read."""
    pages = [each for each in _payloads(tx, capture_ids) if may_have_text(each.mime or "", each.url)]
    renders = _renders_of(tx, pages) if rendered else {}
    sources = {}
    for page in pages:
        if render := renders.get(page.id):
            form: Literal["dom", "plain"] = "dom" if render.url.startswith("urn:dom:") else "plain"
            sources[page.id] = TextSource(page.url, render.place, render.digest, form, page.title)
        else:
            sources[page.id] = TextSource(
                page.url, page.place, page.digest, "response", page.title, bool(page.truncated)
            )
    return sources


def page_of_render(tx: Tx, render_id: int, url: str, launch_id: int) -> int | None:
    """The capture that a browser's record was made from: its launch's last of that URL before the record."""
    page_url = url.split(":", 2)[2]
    return tx.value(  # type: ignore[no-any-return]
        f"""SELECT id FROM captures c WHERE {OF_URL} AND id < :id
           AND launch_id + 0 = :launch AND request_key IS NULL ORDER BY id DESC LIMIT 1""",
        **of_url(page_url),
        id=render_id,
        launch=launch_id,
    )


def _payloads(tx: Tx, capture_ids: Collection[int]) -> list[_Payload]:
    return tx.rows(
        _Payload,
        """SELECT c.id, c.url, c.launch_id, p.mime, p.digest, COALESCE(c.title, p.title) AS title, p.truncated,
                  w.node, w.root, w.folder, w.name, p.start, p.length
           FROM captures c JOIN captures p ON p.id = COALESCE(c.original_id, c.id) JOIN warcs w ON w.id = p.warc_id
           WHERE c.id IN :ids AND c.virus IS NULL AND p.virus IS NULL""",
        ids=capture_ids,
    )


def _renders_of(tx: Tx, pages: Collection[_Payload]) -> dict[int, _Payload]:
    """The best record of each page's render. It is found by its URL, since `renders` goes with a deleted job."""
    if not pages:
        return {}
    urls = {prefix + page.url for page in pages for prefix in RENDERED_PREFIXES}
    records = tx.rows(
        _Neighbour,
        """SELECT id, url, launch_id FROM captures WHERE url_key IN :keys AND warc_id IS NOT NULL AND id > :first
           AND launch_id + 0 IN :launches""",
        keys=set(map(hash64, urls)),
        first=min(page.id for page in pages),
        launches={page.launch_id for page in pages},
    )
    best: dict[int, int] = {}
    for record in sorted(records, key=lambda each: (_rank(each.url), -each.id)):
        if record.url in urls and (page_id := page_of_render(tx, record.id, record.url, record.launch_id)):
            best.setdefault(page_id, record.id)
    payloads = {each.id: each for each in _payloads(tx, best.values())} if best else {}
    return {page_id: payloads[each] for page_id, each in best.items() if each in payloads}


def _rank(url: str) -> int:
    return next(n for n, prefix in enumerate((*RENDERED_PREFIXES, "")) if url.startswith(prefix))
