"""A collection's sites: its seeds, each once for all launches of its job, with their descriptions."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
from msgspec import Struct

from hirsel.shared.curation.collections.membership import IS_PUBLISHED, member_seeds
from hirsel.shared.frontier import login_sites
from hirsel.shared.frontier.launch.memberships import WHOLE_JOB
from hirsel.shared.rules.dublin_core import Description, description_in, tidied
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.urls import split


class CollectionSite(Struct, frozen=True):
    job_id: str
    job_name: str
    url: str
    seed_id: int  # in the latest launch that has it
    description: Description
    with_job: bool  # its whole job is a member
    is_published: bool  # some launch of it is
    is_waiting: bool  # some launch of it is not, though the collection is
    has_login: bool  # its latest launch sent it credentials, which keeps those captures from the public


class SiteCounts(Struct, frozen=True):
    sites: int
    waiting: int


class _DescribedSeed(NamedTuple):
    id: int
    metadata: str | None
    inherited: str
    edited: str | None


def sites_of(
    tx: Tx,
    collection_id: str,
    *,
    published: bool,
    offset: int = 0,
    limit: int = 100,
    waiting: bool = False,
    start: str = "",
) -> list[CollectionSite]:
    """In the order of their URLs, from `start` on. With `waiting`, only those that the next publishing would add."""
    rows = tx.all(
        f"""SELECT * FROM ({_sites(published)}) AS sites
            WHERE url >= :start {"AND is_waiting = 1" if waiting else ""}
            ORDER BY url, job_id LIMIT :most OFFSET :skip""",
        collection=collection_id,
        most=limit,
        skip=offset,
        start=start,
    )
    described = descriptions_of(tx, [row.seed_id for row in rows])
    launch_ids = dict(tx.all("SELECT id, launch_id FROM seeds WHERE id IN :ids", ids=described))
    names = dict(tx.all("SELECT id, name FROM jobs WHERE id IN :ids", ids={row.job_id for row in rows}))
    hosts = {row.url: split(row.url).host for row in rows}
    logins = login_sites.among(tx, set(launch_ids.values()), hosts.values())
    return [
        CollectionSite(
            row.job_id,
            names[row.job_id],
            row.url,
            row.seed_id,
            described[row.seed_id],
            bool(row.with_job),
            bool(row.is_published),
            bool(row.is_waiting),
            login_sites.covers(logins, launch_ids[row.seed_id], hosts[row.url]),
        )
        for row in rows
    ]


def count_sites(tx: Tx, collection_id: str, *, published: bool) -> SiteCounts:
    sql = f"SELECT count(*) AS sites, sum(is_waiting) AS waiting FROM ({_sites(published)}) AS sites"
    sites, waiting = tx.one(sql, collection=collection_id)
    return SiteCounts(sites, int(waiting or 0))


def count_with_login(tx: Tx, collection_id: str) -> int:
    """The published sites whose latest launch sent them credentials."""
    rows = tx.all(
        f"""SELECT s.launch_id, s.url FROM ({_sites(published=True)}) AS sites JOIN seeds s ON s.id = sites.seed_id
            WHERE EXISTS (SELECT 1 FROM login_sites WHERE launch_id = s.launch_id)""",
        collection=collection_id,
    )
    seeds = [(launch_id, split(url).host) for launch_id, url in rows]
    logins = login_sites.among(tx, {launch_id for launch_id, _ in seeds}, (host for _, host in seeds))
    return sum(login_sites.covers(logins, *each) for each in seeds)


def descriptions_of(tx: Tx, seed_ids: Sequence[int]) -> dict[int, Description]:
    """What each seed's metadata says, with the elements that a curator has edited in their place."""
    rows = tx.rows(
        _DescribedSeed,
        """SELECT s.id, s.metadata, l.metadata AS inherited, d.description AS edited
           FROM seeds s JOIN launches l ON l.id = s.launch_id
           LEFT JOIN seed_descriptions d ON d.job_id = l.job_id AND d.seed_key = s.url_key WHERE s.id IN :ids""",
        ids=seed_ids,
    )
    decode = msgspec.json.decode
    return {
        row.id: tidied(
            description_in(decode(row.metadata or "{}"), decode(row.inherited))
            | decode(row.edited or "{}", type=Description)
        )
        for row in rows
    }


def _sites(published: bool) -> str:
    columns = f"""ml.job_id, ms.url, ms.id, k.published_at,
                  CASE WHEN m.seed_key = {WHOLE_JOB} THEN 1 ELSE 0 END AS with_job,
                  CASE WHEN {IS_PUBLISHED} THEN 1 ELSE 0 END AS is_published"""
    # A seed can be a member twice, by itself and with its job. Either may have published it.
    seeds = f"""SELECT job_id, url, id, max(with_job) AS with_job, max(is_published) AS is_published,
                       count(published_at) AS is_open
                FROM ({member_seeds(columns, one_collection=True, published=published)}) AS members
                GROUP BY job_id, url, id"""
    return f"""SELECT job_id, url, max(id) AS seed_id, max(with_job) AS with_job,
                      max(is_published) AS is_published,
                      max(CASE WHEN is_open > 0 AND is_published = 0 THEN 1 ELSE 0 END) AS is_waiting
               FROM ({seeds}) AS launched GROUP BY job_id, url"""
