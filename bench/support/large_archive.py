"""A large archive of made-up pages, in real WARCs. Their paragraphs are drawn from the manuals."""

import hashlib
import random
import uuid
from datetime import UTC, datetime, timedelta
from functools import cache

from isal import igzip

from bench.support.manuals import FOLDERS
from hirsel.shared.archive import access_rules, warcs
from hirsel.shared.curation.collections import publication
from hirsel.shared.frontier.launch import memberships, new_launches
from hirsel.shared.frontier.urls import hash64
from hirsel.shared.rules.job_model import JobSpec, Seed, SeedSettings
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.http.exchange import sha1_label
from hirsel.shared.web.text.markup import text_of_markup
from hirsel.shared.web.text.page_text import blocks_of

PAGES_OF_A_SITE = 5000
COLLECTIONS = 10  # every other one is published
YEARS = range(2018, 2027)
_MENU = "".join(f"<li><a href=/{word}>{word}</a>" for word in ("Home", "News", "About", "Events", "Contact"))


@cache
def paragraphs() -> list[str]:
    found: set[str] = set()
    for folder in FOLDERS.values():
        for path in sorted(folder.rglob("*.html")):
            content = text_of_markup("http://manual.test/", path.read_text(errors="replace")).content
            found.update(
                block for block in blocks_of(content) if 100 < len(block) < 1000 and "<" not in block
            )
    return sorted(found)


def site_name(site: int) -> str:
    return f"site{site}.example"


def collection_name(site: int) -> str:
    return f"collection-{site % COLLECTIONS}"


def rare_word(site: int, page: int) -> str:
    return f"ref{site}x{page}"


def add_site(services: Services, site: int) -> None:
    """One job. Every fourth is crawled again a year later, when a tenth of its pages have changed."""
    began = datetime(YEARS[site % (len(YEARS) - 1)], 1 + site % 12, 1, tzinfo=UTC)
    originals = _add_launch(services, site, began, {})
    if site % 4 == 0:
        unchanged = {page: row for page, row in originals.items() if page % 10}
        _add_launch(services, site, began + timedelta(days=365), unchanged)
    with services.db.write(durable=False) as tx:
        collection_id = memberships.ensure(tx, collection_name(site))
        memberships.add(tx, collection_id, site_name(site))
        if site % 2 == 0:
            publication.publish(tx, collection_id)
        access_rules.add_rule(tx, access_rules.read_rule(f"{site_name(site)}/section3/*"))


def _add_launch(
    services: Services, site: int, began: datetime, unchanged: dict[int, tuple[int, str]]
) -> dict[int, tuple[int, str]]:
    """Returns each page's capture and digest."""
    front, name = f"https://{site_name(site)}/", f"{site_name(site)}-{began.year}.warc.gz"
    job = JobSpec(id=site_name(site), name=site_name(site), seeds=(Seed(front, front, SeedSettings()),))
    with services.db.write(durable=False) as tx:
        launch = new_launches.start_or_join(tx, job)[0]
        seed_id = tx.value("SELECT id FROM seeds WHERE launch_id = :id", id=launch.id)
        warc_id = warcs.register(tx, services.settings, launch.id, launch.folder, name)
    path = services.settings.dir / launch.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    chance, rows, digests = random.Random(name), [], []
    with path.open("wb") as warc:
        for page in range(PAGES_OF_A_SITE):
            url, moment = f"{front}section{page % 20}/page{page}.html", began + timedelta(seconds=page)
            body = b"" if page in unchanged else _page(chance, site, page)
            original_id, digest = unchanged.get(page) or (None, sha1_label(hashlib.sha1(body).digest()))
            date, record_id = f"{moment:%Y-%m-%dT%H:%M:%SZ}", f"<{uuid.uuid4().urn}>"
            start, length = warc.tell(), warc.write(_record(url, date, record_id, digest, body))
            digests.append(digest)
            rows.append(
                {"launch_id": launch.id, "seed_id": seed_id, "url_key": hash64(url), "url": url, "path": "L"}
                | {
                    "logged_at": moment.timestamp(),
                    "status": 200,
                    "notes": "",
                    "mime": "text/html",
                    "via": front,
                }
                | {"warc_id": warc_id, "start": start, "length": length, "record_id": record_id, "date": date}
                | {"digest": digest, "original_id": original_id, "url_id": launch.id * PAGES_OF_A_SITE + page}
            )
    with services.db.write(durable=False) as tx:
        ids = tx.insert("captures", rows)
        warcs.close(tx, warc_id, path.stat().st_size)
        sql = "UPDATE launches SET state = 'finished', logged = TRUE, started_at = :at, ended_at = :at WHERE id = :id"
        tx.run(sql, at=began.timestamp(), id=launch.id)
    return dict(enumerate(zip(ids, digests, strict=True)))


def _page(chance: random.Random, site: int, page: int) -> bytes:
    texts = chance.choices(paragraphs(), k=chance.randint(2, 10))
    return (
        f"<!doctype html><meta charset=utf-8><title>{texts[0][:50]}</title><nav><ul>{_MENU}</ul></nav>"
        f"<main><p>{'<p>'.join(texts)}<p>{rare_word(site, page)}</main>"
        f"<footer>All rights reserved by the owners of {site_name(site)}</footer>"
    ).encode()


def _record(url: str, date: str, record_id: str, digest: str, body: bytes) -> bytes:
    block = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n" + body
    header = (
        f"WARC/1.1\r\nWARC-Type: {'response' if body else 'revisit'}\r\nWARC-Record-ID: {record_id}\r\n"
        f"WARC-Date: {date}\r\nWARC-Target-URI: {url}\r\nWARC-Payload-Digest: {digest}\r\n"
        f"Content-Type: application/http;msgtype=response\r\nContent-Length: {len(block)}\r\n\r\n"
    )
    return bytes(igzip.compress(header.encode() + block + b"\r\n\r\n", 1))
