"""Gathering what a run left behind."""

import json
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from zipfile import ZipFile

from bench.chaos.clients import JobFollower
from bench.chaos.cluster import Cluster
from bench.chaos.nodes import TOKEN, Node
from bench.chaos.plans import Sort
from bench.chaos.rows import broken_rules
from bench.chaos.sites import Answer, Sites
from hirsel import Client


class Line(NamedTuple):
    """What an index says of a record."""

    warc: str
    offset: int
    length: int
    url: str
    digest: str


class Copy(NamedTuple):
    """What something that follows the captures has, and what it should have. Order does not count."""

    got: list[object]
    wanted: list[object]


@dataclass
class Evidence:
    served: set[Answer]
    optional: set[str]  # URLs
    files: dict[Path, bytes]  # each copy of each WARC, on the nodes and in the store
    store: Path
    sips: dict[str, bytes]
    indexes: dict[str, list[Line]]
    copies: dict[str, dict[str, Copy]]  # by check, then by whose it is
    broken_rules: dict[str, list[str]]  # by check
    rests: list[tuple[float, str]]
    parked: list[tuple[str, bytes]]
    troubles: list[str]  # that would have needed a person
    faults_asked: int
    landed: list[Sort]

    def warcs(self) -> dict[str, bytes]:
        return {path.name: data for path, data in self.files.items()}


def gather(
    sites: Sites,
    cluster: Cluster,
    followers: list[JobFollower],
    faults_asked: int,
    landed: list[Sort],
    unfinished: list[str],
) -> Evidence:
    """Stops the nodes."""
    searched = _searched(sites, cluster, cluster.nodes[0])
    with Client(cluster.nodes[0].server_url, TOKEN) as client:
        client.request("GET", "/metrics")  # which brings the installation's totals up to date
    for node in cluster.nodes:
        node.stop()
    with cluster.connect() as connection:
        rules = broken_rules(connection, sites.max_items)
    folders = (cluster.store, *(node.data for node in cluster.nodes))
    return Evidence(
        served=sites.answers(),
        optional=sites.optional(),
        files={path: path.read_bytes() for folder in folders for path in folder.rglob("*.warc.gz*")},
        store=cluster.store,
        sips={path.name: path.read_bytes() for path in cluster.store.glob("sips/*/*.tar.gz")},
        indexes=_indexes(cluster),
        copies={
            "subscribers": {each.name: _synced(cluster, each) for each in followers},
            "logs": _logs(cluster),
            "search": {"the search index": searched},
        },
        broken_rules=rules,
        rests=sites.rests(),
        parked=cluster.parked(),
        troubles=[
            *unfinished,
            *(death for node in cluster.nodes for death in node.deaths),
            *(error for each in followers for error in each.errors),
        ],
        faults_asked=faults_asked,
        landed=landed,
    )


def _indexes(cluster: Cluster) -> dict[str, list[Line]]:
    digest = "replace(digest, 'sha1:', '')"
    tables = {
        "the table cdx": f"SELECT filename, start, length, url, {digest} FROM cdx",
        "the table captures": f"""SELECT name, start, length, url, {digest}
                                  FROM captures JOIN warcs ON warcs.id = warc_id""",
    }
    indexes = {name: [Line(*row) for row in cluster.query(sql)] for name, sql in tables.items()}
    return indexes | {node.name: _lines_of_cdx(node.data / "access" / "index.cdx") for node in cluster.nodes}


def _lines_of_cdx(path: Path) -> list[Line]:
    rows = [line.split() for line in path.read_text().splitlines()] if path.exists() else []
    return [Line(row[10], int(row[9]), int(row[8]), row[2], row[5]) for row in rows if row[0] != "CDX"]


def _synced(cluster: Cluster, follower: JobFollower) -> Copy:
    sql = f"SELECT c.id, url FROM captures c JOIN launches l ON l.id = launch_id WHERE job_id = '{follower.job}'"
    return Copy(list(follower.seen), cluster.query(sql))


def _logs(cluster: Cluster) -> dict[str, Copy]:
    """One node's copy of a log must be whole, and the others' may end early. The packages share it out."""
    logs, everything = {}, []
    for launch, folder in cluster.query("SELECT id, folder FROM launches"):
        wanted = cluster.query(
            f"""SELECT url, status, name, start FROM captures c LEFT JOIN warcs w ON w.id = warc_id
                WHERE c.launch_id = {launch} ORDER BY c.id"""
        )
        everything += wanted
        paths = (node.data / folder / "crawl.log" for node in cluster.nodes)
        copies = {path: _entries(path.read_bytes()) for path in paths if path.exists()}
        logs[f"the longest log of {folder}"] = Copy(max(copies.values(), key=len, default=[]), wanted)
        logs |= {str(path): Copy(got, wanted[: len(got)]) for path, got in copies.items()}
    packaged = []
    for path in cluster.store.rglob("*.zip"):
        with ZipFile(path) as bundle:
            packaged += _entries(bundle.read("crawl.log"))
    return logs | {"the packages' logs": Copy(packaged, everything)}


def _entries(log: bytes) -> list[object]:
    """Of its whole lines: a node may have been stopped while it wrote one."""
    entries: list[object] = []
    for line in log.decode().split("\n")[:-1]:
        _, status, _, url, *_, last = line.split(maxsplit=12)
        details = json.loads(last)
        entries.append((url, int(status), details.get("warcFilename"), details.get("warcFileOffset")))
    return entries


def _searched(sites: Sites, cluster: Cluster, node: Node) -> Copy:
    """The captures of pages that were not rendered."""
    node.run("search", "link")  # which first waits for the index to reach the last capture
    (path,) = node.data.glob("search/v*/ledger.sqlite")
    with closing(sqlite3.connect(path)) as ledger:
        indexed = {number for (number,) in ledger.execute("SELECT id FROM sightings")}
    pages = cluster.query("SELECT id, url FROM captures WHERE status = 200 AND mime = 'text/html'")
    wanted = [page for page in pages if not any(app.url() in page[1] for app in sites.apps)]
    return Copy([page for page in wanted if page[0] in indexed], wanted)
