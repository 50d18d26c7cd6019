"""A collection's sites: its seeds, each once for all launches of its job, with their descriptions."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
from msgspec import Struct

from hirsel.shared.curation.collections.membership import IS_PUBLISHED, WAS_PUBLISHED, member_seeds
from hirsel.shared.frontier import login_sites
from hirsel.shared.frontier.launch.memberships import WHOLE_JOB
from hirsel.shared.frontier.urls import hash64
from hirsel.shared.rules.dublin_core import Description, description_in, tidied
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.urls import split

_AT_URL = f"m.seed_key IN ({WHOLE_JOB}, :url_key) AND ms.url_key = :url_key AND ms.url = :url"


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


class _DescribedSeed(NamedTuple):
    id: int
    metadata: str | None
    inherited: str
    edited: str | None


class SiteName(NamedTuple):
    url: str
    job_id: str
    url_key: int


class _SiteRow(NamedTuple):
    url: str
    job_id: str
    url_key: int
    seed_id: int
    with_job: int
    is_published: int
    is_waiting: int


def sites_of(
    tx: Tx, collection_id: str, *, offset: int = 0, limit: int = 100, waiting: bool = False
) -> list[CollectionSite]:
    """For staff, in the order of their URLs. With `waiting`, only those that the next publishing would add."""
    listed = _waiting() if waiting else _names(published=False)
    names = _page_of(tx, listed, collection=collection_id, offset=offset, limit=limit)
    return sites_named(tx, collection_id, names, published=False)


def published_names(tx: Tx, collection_id: str, start: str, offset: int, limit: int) -> list[SiteName]:
    """In the order of their URLs, from `start` on. It passes over every launch before the last publishing."""
    listed = _names(published=True, also="ms.url >= :start")
    return _page_of(tx, listed, collection=collection_id, start=start, offset=offset, limit=limit)


def published_name(tx: Tx, collection_id: str, url: str) -> list[SiteName]:
    """One at most, though several jobs may have the URL."""
    listed = _names(published=True, also=_AT_URL)
    return _page_of(tx, listed, collection=collection_id, url=url, url_key=hash64(url), offset=0, limit=1)


def _page_of(tx: Tx, listed: str, **values: object) -> list[SiteName]:
    return tx.rows(SiteName, f"{listed} ORDER BY url, job_id LIMIT :limit OFFSET :offset", **values)


def sites_named(
    tx: Tx, collection_id: str, names: Sequence[SiteName], *, published: bool
) -> list[CollectionSite]:
    """In the same order, without any that the collection does not have."""
    found = tx.rows_for_each(
        _SiteRow,
        _sites(published=published, also=f"m.job_id = :job_id AND {_AT_URL}"),
        [name._asdict() | {"collection": collection_id} for name in names],
    )
    by_name = {row[:3]: row for row in found}
    rows = [by_name[name] for name in names if name in by_name]
    described = descriptions_of(tx, [row.seed_id for row in rows])
    launch_ids = dict(tx.all("SELECT id, launch_id FROM seeds WHERE id IN :ids", ids=described))
    job_names = dict(tx.all("SELECT id, name FROM jobs WHERE id IN :ids", ids={row.job_id for row in rows}))
    hosts = {row.url: split(row.url).host for row in rows}
    logins = login_sites.among(tx, set(launch_ids.values()), hosts.values())
    return [
        CollectionSite(
            row.job_id,
            job_names[row.job_id],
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


def count_sites(tx: Tx, collection_id: str, *, published: bool) -> int:
    return int(
        tx.value(f"SELECT count(*) FROM ({_names(published=published)}) AS sites", collection=collection_id)
    )


def count_waiting(tx: Tx, collection_id: str, job_id: str | None = None) -> int:
    """The sites that the next publishing would add: all, or those of one job."""
    waiting = _waiting("TRUE" if job_id is None else "m.job_id = :job")
    return int(tx.value(f"SELECT count(*) FROM ({waiting}) AS waiting", collection=collection_id, job=job_id))


def count_with_login(tx: Tx, collection_id: str) -> int:
    """The published sites whose latest launch sent them credentials."""
    of_job = "m.job_id IN (SELECT l.job_id FROM login_sites n JOIN launches l ON l.id = n.launch_id)"
    rows = tx.all(
        f"""SELECT s.launch_id, s.url FROM ({_sites(published=True, also=of_job)}) AS sites
            JOIN seeds s ON s.id = sites.seed_id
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


def _names(*, published: bool, also: str = "TRUE") -> str:
    wanted = f"{WAS_PUBLISHED} AND {also}" if published else also
    seeds = member_seeds("ms.url, ml.job_id, ms.url_key", one_collection=True, published=False, also=wanted)
    return f"SELECT DISTINCT url, job_id, url_key FROM ({seeds}) AS members"


def _sites(*, published: bool, also: str) -> str:
    """Whether a seed is published takes a search of its job's launches. So the newest answers for all like it."""
    alike = member_seeds(
        """m.id AS member, ms.id, ms.url, ml.imported_at IS NULL AS is_crawl, ms.id <= k.last_seed AS was_there,
           (SELECT reach FROM profiles WHERE id = ms.profile_id) AS reach""",
        one_collection=True,
        published=False,
        also=also,
    )
    members = f"""SELECT ms.url, ml.job_id, ms.url_key, ms.id, k.published_at,
                         CASE WHEN m.seed_key = {WHOLE_JOB} THEN 1 ELSE 0 END AS with_job,
                         CASE WHEN {IS_PUBLISHED} THEN 1 ELSE 0 END AS is_published
                  FROM (SELECT member, max(id) AS id FROM ({alike}) AS alike
                        GROUP BY member, url, is_crawl, was_there, reach) AS newest
                  JOIN seeds ms ON ms.id = newest.id JOIN launches ml ON ml.id = ms.launch_id
                  JOIN collection_members m ON m.id = newest.member JOIN collections k ON k.id = m.collection_id
                  WHERE {IS_PUBLISHED if published else "TRUE"}"""
    # A seed can be a member twice, by itself and with its job. Either may have published it.
    seeds = f"""SELECT url, job_id, url_key, id, max(with_job) AS with_job, max(is_published) AS is_published,
                       count(published_at) AS is_open
                FROM ({members}) AS members GROUP BY url, job_id, url_key, id"""
    return f"""SELECT url, job_id, url_key, max(id) AS seed_id, max(with_job) AS with_job,
                      max(is_published) AS is_published,
                      max(CASE WHEN is_open > 0 AND is_published = 0 THEN 1 ELSE 0 END) AS is_waiting
               FROM ({seeds}) AS launched GROUP BY url, job_id, url_key"""


def _waiting(also: str = "TRUE") -> str:
    # If no member has joined since the publishing, only a newer seed can be waiting.
    may_wait = f"""{also} AND k.published_at IS NOT NULL AND ms.id > COALESCE((
        SELECT c.last_seed FROM collections c WHERE c.id = :collection AND NOT EXISTS (
            SELECT 1 FROM collection_members WHERE collection_id = c.id AND id > c.last_member)), 0)"""
    sites = _sites(published=False, also=may_wait)
    return f"SELECT url, job_id, url_key FROM ({sites}) AS sites WHERE is_waiting = 1"
