"""Made-up news sites in WARCs, as another crawler would have written them, and an archive that has taken them in."""

import gzip
import io
import json
import random
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from itertools import accumulate, product
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from hirsel.shared.curation.collections import publication
from hirsel.shared.curation.imports import importer
from hirsel.shared.curation.search.index_updates import catch_up
from hirsel.shared.frontier.launch import memberships
from hirsel.shared.runtime.services import Services

JOB = "job0"
COLLECTION = "news"

_SYLLABLES = "ba ce di fo gu ha ke li mo nu pa re si to vu wa ll nd st ng an er in on é ø".split()  # noqa: SIM905
WORDS = ["".join(parts) for size in (1, 2, 3) for parts in product(_SYLLABLES, repeat=size)]
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
_PAGES_TO_A_PICTURE = 4
_PAGES_TO_A_CHANGE = 10


class ArchiveShape(NamedTuple):
    jobs: int = 1
    launches: int = 2  # of each job
    seeds: int = 4  # of each launch
    pages: int = 100  # of each seed
    paragraphs: int = 8  # of each page
    warcs: int = 1  # of each launch


# Each at its usual size, under the name of what the larger archive has ten times as many of.
SHAPES = {
    "pages": ArchiveShape(),
    "seeds": ArchiveShape(seeds=200, pages=1),
    "launches": ArchiveShape(launches=10, seeds=30, pages=1),
    "jobs": ArchiveShape(jobs=20, seeds=1, pages=4),
    "warcs": ArchiveShape(warcs=50),
    "paragraphs": ArchiveShape(seeds=1, pages=4, paragraphs=1000),
}


def page_url(job: int, seed: int, page: int) -> str:
    return f"https://www.herald{job}x{seed}.example/" + (f"{2000 + page % 20}/story-{page}/" if page else "")


def files_of(folder: Path, job: int, launch: int) -> Path:
    return folder / f"job{job}" / str(launch)


def write_files(folder: Path, shape: ArchiveShape) -> None:
    """Each launch finds a tenth of the pages changed, and has revisits of the rest."""
    for job in range(shape.jobs):
        originals: dict[str, Any] = {}
        for launch in range(shape.launches):
            (into := files_of(folder, job, launch)).mkdir(parents=True)
            began = datetime(2015, 1, 1, tzinfo=UTC) + timedelta(days=launch)
            with ExitStack() as stack:
                files = [
                    stack.enter_context((into / f"{n:04}.warc.gz").open("wb")) for n in range(shape.warcs)
                ]
                for number, (url, reply) in enumerate(_captures(shape, job, launch)):
                    writer = WARCWriter(files[number % shape.warcs])
                    _write(writer, url, reply, began + timedelta(seconds=number), originals)


def take_in(services: Services, folder: Path, shape: ArchiveShape) -> None:
    """Makes the jobs, a published collection of them all, and the search index."""
    for job in range(shape.jobs):
        import_job(services, folder, shape, job, f"job{job}")
        with services.db.write() as tx:
            memberships.add(tx, memberships.ensure(tx, COLLECTION), f"job{job}")
    with services.db.write() as tx:
        publication.publish(tx, COLLECTION)
    catch_up(services)


def import_job(services: Services, folder: Path, shape: ArchiveShape, job: int, job_id: str) -> None:
    for launch in range(shape.launches):
        importer.import_files(services, job_id, importer.sources_at([files_of(folder, job, launch)]))


_Reply = tuple[list[tuple[str, str]], bytes]


def _captures(shape: ArchiveShape, job: int, launch: int) -> Iterator[tuple[str, _Reply | None]]:
    """A URL has no reply if it is unchanged."""
    for seed, page in product(range(shape.seeds), range(shape.pages)):
        url = page_url(job, seed, page)
        has_changed = launch == 0 or (seed + page + launch) % _PAGES_TO_A_CHANGE == 1
        yield url, _page(shape, job, seed, page, launch) if has_changed else None
        if page % _PAGES_TO_A_PICTURE == 0:
            yield f"{url}photo.jpg", None if launch else _picture(url)


def _write(writer: Any, url: str, reply: _Reply | None, at: datetime, originals: dict[str, Any]) -> None:
    date = {"WARC-Date": f"{at:%Y-%m-%dT%H:%M:%SZ}"}
    if reply:
        headers = StatusAndHeaders("200 OK", [("Server", "nginx"), *reply[0]], "HTTP/1.1")
        record = writer.create_warc_record(
            url, "response", io.BytesIO(reply[1]), len(reply[1]), http_headers=headers, warc_headers_dict=date
        )
        originals[url] = record.rec_headers["WARC-Payload-Digest"], date["WARC-Date"], headers
    else:
        digest, first_date, headers = originals[url]
        record = writer.create_revisit_record(url, digest, url, first_date, headers, date)
    _, _, host, path = url.split("/", 3)
    asked = StatusAndHeaders(f"GET /{path} HTTP/1.1", [("Host", host)], is_http_request=True)
    writer.write_request_response_pair(writer.create_warc_record(url, "request", http_headers=asked), record)


def _sentence(chance: random.Random, words: int) -> str:
    return " ".join(chance.choices(WORDS, cum_weights=_ZIPF, k=words)).capitalize()


def _page(shape: ArchiveShape, job: int, seed: int, page: int, launch: int) -> _Reply:
    url = page_url(job, seed, page)
    chance, news = random.Random(url), random.Random(f"{url} {launch}")
    title = _sentence(chance, 6)
    texts = [". ".join(_sentence(chance, 14) for _ in range(4)) for _ in range(shape.paragraphs)]
    texts[len(texts) // 2] = _sentence(news, 30)
    menu, related = (
        "".join(
            f'<li class="menu-item menu-item-{n}">'
            f'<a href="{page_url(job, seed, n % shape.pages)}">{WORDS[n % 999]}</a></li>'
            for n in numbers
        )
        for numbers in (range(25), [page + 1, *(chance.randrange(shape.pages) for _ in range(7))])
    )
    picture = f"{page_url(job, seed, page - page % _PAGES_TO_A_PICTURE)}photo.jpg"
    markup = (
        f'<!DOCTYPE html><html lang="en"><head><meta charset="UTF-8"><title>{title} &#8211; The Herald</title>'
        f'<link rel="canonical" href="{url}"><meta property="og:description" content="{texts[0][:150]}">'
        f"<script>var settings = {json.dumps({'post': page, 'api': '/api/v2/', 'url': url})};</script></head>"
        f'<body class="single"><header><nav><ul>{menu}</ul></nav></header><main><article data-post="{page}">'
        f'<h1>{title}</h1><figure><img src="{picture}" alt="" loading="lazy"></figure>'
        f"<p>{'.</p><p>'.join(texts)}.</p></article></main><aside><ul>{related}</ul></aside>"
        "<footer><p>All rights are reserved by the publishers of The Herald.</p></footer></body></html>"
    )
    headers = [("Content-Type", "text/html; charset=UTF-8"), ("Content-Encoding", "gzip")]
    return headers, gzip.compress(markup.encode(), 1, mtime=0)


def _picture(url: str) -> _Reply:
    file = io.BytesIO()
    Image.frombytes("RGB", (8, 6), random.Random(url).randbytes(144)).resize((320, 240)).save(file, "JPEG")
    return [("Content-Type", "image/jpeg")], file.getvalue()
