"""h3cc's crawler interface, implemented on Hirsel's own database."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from hirsel.shared.base.errors import InputError
from hirsel.shared.base.words import counted
from hirsel.shared.curation.reports.why import explain
from hirsel.shared.frontier import profiles, seeds
from hirsel.shared.frontier.admit.w3act_targets import SeedRule
from hirsel.shared.frontier.blocks import blocks_on
from hirsel.shared.frontier.captures import OF_URL, of_url
from hirsel.shared.frontier.launch import backlog, launches
from hirsel.shared.frontier.launch.launches import UNFINISHED, Launch
from hirsel.shared.frontier.seeds import SeedRow
from hirsel.shared.frontier.urls import key_of
from hirsel.shared.interop.heritrix import pages, w3act_sync
from hirsel.shared.interop.heritrix.crawler import Pending, to_xml
from hirsel.shared.rules.conditions import spell
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.urls import canonical, split

EVERYTHING = "frequent"  # Shepherd's one job, which here stands for the latest launch of every job

_WAITING = """SELECT o.host, u.tier, u.priority, u.id, u.path, u.url, u.state
              FROM urls u JOIN origins o ON o.id = u.origin_id
              WHERE u.launch_id IN :ids AND u.state IN ('queued', 'leased', 'deferred')"""
# The order in which they are leased.
_ORDER = """ORDER BY o.host, u.state <> 'leased', u.state = 'deferred', u.tier, u.priority DESC, u.rank, u.cost,
                     u.links DESC, u.id LIMIT :most"""
_INSTEAD = {"launch": "Run `hirsel crawl` or `hirsel launch`."}


class Local:
    def __init__(self, services: Services, job: str) -> None:
        self._services = services
        self._db = services.db
        self._job = job

    def engine_xml(self) -> bytes:
        with self._db.read() as tx:
            return to_xml("engine", pages.engine_page(_latest_of_all(tx)))

    def job_xml(self) -> bytes:
        with self._db.read() as tx:
            return to_xml("job", pages.job_page(tx, self._job, self._launches(tx)))

    def configuration(self) -> str:
        """The files that the launches were made from, whose secrets are masked."""
        with self._db.read() as tx:
            sql = "SELECT name, content FROM inputs WHERE launch_id IN :ids ORDER BY launch_id, name"
            rows = tx.all(sql, ids=self._ids(tx))
        return "\n".join(f"# {row.name}\n{bytes(row.content).decode(errors='replace')}" for row in rows)

    def act(self, action: str, checkpoint: str | None = None) -> None:
        if action == "checkpoint":
            self._checkpoint()
            return
        acts = {"pause": launches.pause, "unpause": launches.resume, "terminate": launches.cancel}
        if action not in acts:
            remedy = _INSTEAD.get(action, "Its jobs need no building or tearing down.")
            raise InputError(
                f"Only a Heritrix can be told to {action}; name one with -H. For Hirsel: {remedy}"
            )
        with self._db.write() as tx:
            if action == "terminate" and not launches.find_latest(tx, self._job):
                raise InputError("Name the job to terminate with -j. `hirsel job list` shows the jobs.")
            going = [launch for launch in self._launches(tx) if launch.state in UNFINISHED]
            if not going:
                raise InputError(f"There is no unfinished launch to {action}.")
            for launch in going:
                acts[action](tx, launch.id)
            launches.finish_those_done(tx)
        for launch in going if action == "terminate" else ():
            backlog.work_off(self._db, launch.id)

    def _checkpoint(self) -> None:
        from hirsel.shared.preservation.requests import start

        with self._db.read() as tx:
            jobs = [launch.job_id for launch in self._launches(tx)]
        if not jobs:
            raise InputError("There is no job to checkpoint.")
        for job_id in jobs:
            start(self._services, job_id)

    def surt_scope(self) -> list[str]:
        with self._db.read() as tx:
            return sorted({surt for _, seed in self._seeds(tx) for surt in _surts(seed)})

    def decide_rules(self) -> list[str]:
        lines = []
        with self._db.read() as tx:
            blocks = {launch_id: blocks_on(tx, launch_id) for launch_id in self._ids(tx)}
            for launch, seed in self._seeds(tx):
                scope, added = seed.settings.scope, blocks[launch.id]
                lines.append(f"{launch.job_id} {seed.url}: {seed.scope(added).describe()}")
                lines += [f"  ACCEPT {spell(rule)}" for rule in scope.accepts]
                lines += [f"  REJECT {spell(rule)}" for rule in (*scope.blocks, *added)]
        return lines

    def metadata(self) -> dict[str, Any]:
        with self._db.read() as tx:
            rows = tx.all("SELECT job_id, name, metadata FROM launches WHERE id IN :ids", ids=self._ids(tx))
        jobs = {row.job_id: {"name": row.name, "metadata": msgspec.json.decode(row.metadata)} for row in rows}
        settings = self._services.settings
        return {"operatorContactUrl": settings.contact, "userAgent": settings.user_agent, "jobs": jobs}

    def pending(self, url: str | None, limit: int) -> list[Pending]:
        on_host = {"host": split(url).host} if url else {}
        with self._db.read() as tx:
            sql = f"{_WAITING} {'AND o.host = :host' if url else ''} {_ORDER}"
            rows = tx.all(sql, ids=self._ids(tx), most=limit, **on_host)
        return [
            Pending(_queue_key(row.host), row.tier, row.priority, row.id, row.path, row.url) for row in rows
        ]

    def url_status(self, url: str, limit: int) -> dict[str, Any]:
        with self._db.read() as tx:
            ids = self._ids(tx)
            keys = {key_of(url, settings) for settings in profiles.of_launches(tx, *ids).values()}
            same = tx.all(f"{_WAITING} AND u.key IN :keys {_ORDER}", ids=ids, keys=keys, most=limit)
            below = tx.all(
                f"{_WAITING} AND o.host = :host AND substr(u.url, 1, length(:url)) = :url {_ORDER}",
                ids=ids,
                host=split(url).host,
                url=url,
                most=limit,
            )
            sql = "SELECT launch_id FROM urls WHERE launch_id IN :ids AND key IN :keys"
            knowing = launches.load(tx, ids if len(ids) == 1 else tx.column(sql, ids=ids, keys=keys))
            return {
                "url": url,
                "queue": _queue_key(split(url).host),
                "frontier-exact-match": [row.url for row in same],
                "frontier-startswith-topten": [row.url for row in below],
                "fetched": _history(tx, url, limit),
                "why": {
                    each.job_id: explain(tx, self._services.settings, each, url) for each in knowing.values()
                },
            }

    def sync(self, rules: Sequence[SeedRule]) -> list[str]:
        with self._db.read() as tx:
            only = self._launches(tx)[0].job_id if self._job != EVERYTHING else None
        changed = w3act_sync.sync(self._db, rules, only)
        return [f"Changed the settings of {counted(changed, 'seed')} in the launches that are going on."]

    def _launches(self, tx: Tx) -> list[Launch]:
        if self._job == EVERYTHING and not launches.find_latest(tx, EVERYTHING):
            return _latest_of_all(tx)
        return [launches.latest(tx, self._job)]

    def _ids(self, tx: Tx) -> list[int]:
        return [launch.id for launch in self._launches(tx)]

    def _seeds(self, tx: Tx) -> Iterator[tuple[Launch, SeedRow]]:
        for launch in self._launches(tx):
            loaded = seeds.load(tx, tx.column("SELECT id FROM seeds WHERE launch_id = :id", id=launch.id))
            yield from ((launch, loaded[seed_id]) for seed_id in sorted(loaded))


def _latest_of_all(tx: Tx) -> list[Launch]:
    latest = launches.load(
        tx, tx.column("SELECT max(id) FROM launches WHERE imported_at IS NULL GROUP BY job_id")
    )
    return sorted(latest.values(), key=lambda launch: launch.job_id)


def _queue_key(host: str) -> str:
    return canonical(f"http://{host}/").surt.partition("(")[2].partition(")")[0]


def _surts(seed: SeedRow) -> Iterator[str]:
    scope = seed.settings.scope
    for url in (seed.url, *(seed.landings or "").split()):
        surt = canonical(url if scope.covers in ("page", "plus1") else url.partition("?")[0]).surt
        authority = surt.partition(")")[0]
        yield {"host": f"{authority})", "subdomains": authority.removesuffix("www,")}.get(scope.covers, surt)
    yield from (rule.surt for rule in scope.accepts if rule.surt)


def _history(tx: Tx, url: str, limit: int) -> list[dict[str, Any]]:
    """The URL's captures in any job, newest first."""
    rows = tx.all(
        f"""SELECT c.date, c.status, c.digest, c.start, w.name FROM captures c JOIN warcs w ON w.id = c.warc_id
           WHERE {OF_URL} ORDER BY c.id DESC LIMIT :most""",
        **of_url(url),
        most=limit,
    )
    names = ("date", "status", "content-digest", "warc-offset", "warc-filename")
    return [dict(zip(names, row, strict=True)) for row in rows]
