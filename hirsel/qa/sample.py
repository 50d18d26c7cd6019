"""Which pages of a launch to replay."""

from collections import defaultdict
from collections.abc import Collection
from itertools import chain, zip_longest
from typing import Any, NamedTuple

from hirsel.qa.model import Options
from hirsel.shared.archive.access_rules import load_rules
from hirsel.shared.archive.cdx.store import timestamp_of
from hirsel.shared.base.errors import InputError
from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.base.words import counted
from hirsel.shared.frontier.admit.admission import find
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.pruned import require_frontier
from hirsel.shared.rules.order import last_hop
from hirsel.shared.rules.scope import LinkPath
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.traps.shapes import family
from hirsel.shared.web.urls import resolve

_POOL_FACTOR = 50
_FROM = """FROM urls u JOIN captures c ON c.id = u.capture_id
           WHERE u.launch_id = :launch AND u.state = 'fetched' AND c.kind = 'html' AND c.virus IS NULL
             AND (c.status BETWEEN 200 AND 299 OR c.status = 304)"""
_SELECT = f"""SELECT u.id, u.seed_id, u.hops, u.hops_off, u.cost, u.path, c.url, c.title, c.date,
                     c.id AS capture_id {_FROM}"""
_NOT_A_FRAME = "AND RTRIM(u.path, 'R') NOT LIKE :embed"  # frames are replayed within their pages


class SampledPage(NamedTuple):
    url_id: int
    capture_id: int
    seed_id: int
    url: str
    title: str | None
    timestamp: str
    way: LinkPath


class Sample(NamedTuple):
    pages: list[SampledPage]
    out_of: int
    described: str


def choose(tx: Tx, launch: Launch, options: Options) -> Sample:
    """Picks the pages to replay. The same launch gives the same sample, so two checks can be compared."""
    require_frontier(tx, launch.id, "it can no longer be checked. It can still be replayed")
    among = {"launch": launch.id, "embed": "%E"}
    total = tx.value(f"SELECT count(*) {_FROM} {_NOT_A_FRAME}", **among)
    if options.urls:
        named = load(tx, launch.id, {_named(tx, launch, url) for url in options.urls})
        pages = _open(tx, named)
        withheld = f"; {len(named) - len(pages):,} withheld" if len(pages) < len(named) else ""
        return Sample(pages, total, f"{counted(len(named), 'page')} named, of {total:,}{withheld}")
    size = options.pages or total
    # Keys are hashes, so their order is as good as a shuffle.
    sql = f"{_SELECT} {_NOT_A_FRAME} ORDER BY RTRIM(u.path, 'R') <> '', u.key LIMIT :most"
    pool = [_page(row) for row in tx.all(sql, most=size * _POOL_FACTOR, **among)]
    pages = _spread(_open(tx, pool), size)
    # An earlier patch may have added pages, and so pushed the one to patch out of the sample.
    to_patch = {_named(tx, launch, url) for url in options.patch_only} - {page.url_id for page in pages}
    pages += _open(tx, load(tx, launch.id, to_patch))
    if len(pages) == total:
        return Sample(pages, total, f"all of {counted(total, 'page')}")
    if size >= total:
        return Sample(pages, total, f"{len(pages):,} of {counted(total, 'page')}; the rest are withheld")
    described = f"a sample of {len(pages):,} from {total:,} pages: seeds, then each family of URLs in turn"
    return Sample(pages, total, described)


def load(tx: Tx, launch_id: int, url_ids: Collection[int]) -> list[SampledPage]:
    rows = tx.all(f"{_SELECT} AND u.id IN :ids ORDER BY u.id", launch=launch_id, ids=url_ids)
    return [_page(row) for row in rows]


def _page(row: Any) -> SampledPage:
    way, timestamp = LinkPath(row.hops, row.hops_off, row.cost, row.path), timestamp_of(row.date)
    return SampledPage(row.id, row.capture_id, row.seed_id, row.url, row.title, timestamp, way)


def _open(tx: Tx, pages: list[SampledPage]) -> list[SampledPage]:
    rules = load_rules(tx)
    return [page for page in pages if not rules.withholds(page.url, page.timestamp)]


def _named(tx: Tx, launch: Launch, given: str) -> int:
    url = resolve(given)
    row = find(tx, launch.id, url) if url else None
    if not (row and load(tx, launch.id, [row.id])):
        raise InputError(
            f"{given} is not a page that run {launch.number} of {launch.job_id} captured.",
            Remedy(Action.ASK_WHY, job=launch.job_id),
        )
    return row.id


def _spread(pool: list[SampledPage], size: int) -> list[SampledPage]:
    """Gives seeds up to half of the sample, and spreads the rest, since similar pages lack the same things."""
    seeds = [page for page in pool if not last_hop(page.way.path)]
    families = defaultdict(list)
    for page in pool:
        if last_hop(page.way.path):
            families[family(page.url)].append(page)
    others = filter(None, chain.from_iterable(zip_longest(*families.values())))
    half = (size + 1) // 2
    return sorted([*seeds[:half], *others, *seeds[half:]][:size])
