"""The ZIP of a package's logs and configuration. It is kept for ever, so it holds no secret."""

import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import msgspec

from hirsel.agents.packager.contents import IN_LOG, log_bounds
from hirsel.shared.base.masks import masked
from hirsel.shared.curation.imports.model import files_of
from hirsel.shared.frontier import crawl_log, profiles
from hirsel.shared.frontier.launch.new_launches import inputs_of
from hirsel.shared.frontier.steer.change_log import changes_of
from hirsel.shared.preservation import heritrix_jobs, packages
from hirsel.shared.preservation.packages import Package, iso
from hirsel.shared.rules.setting_differences import difference
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.stores.streams import pieces_of_file

Member = tuple[str, Iterable[bytes]]


def write_zip(services: Services, package: Package, lists: Mapping[str, bytes], path: Path) -> None:
    members = _of_heritrix(services, package) if package.is_heritrix else _of_launch(services, package)
    with services.db.read() as tx:
        if notes := packages.get(tx, package.id).notes:  # notes of losses must outlast the database
            lists = {**lists, "notes.txt": f"{notes}\n".encode()}
    with ZipFile(path, "w") as archive:
        for name, pieces in (*members, *((name, [content]) for name, content in lists.items())):
            entry = ZipInfo(name, time.gmtime(package.created_at)[:6])
            entry.compress_type, entry.external_attr = ZIP_DEFLATED, 0o100644 << 16
            with archive.open(entry, "w", force_zip64=".log" in name) as member:
                for piece in pieces:
                    member.write(piece)


def _of_heritrix(services: Services, package: Package) -> Iterator[Member]:
    heritrix_jobs.require_job(services.settings, package)
    for name, content in heritrix_jobs.configuration_of(services.settings, package):
        yield name, [content]
    for log in heritrix_jobs.logs_of(services.settings, package):
        yield log.name, pieces_of_file(log)


def _of_launch(services: Services, package: Package) -> list[Member]:
    with services.db.read() as tx:
        bounds, inputs = log_bounds(tx, package), inputs_of(tx, package.launch_id or 0)
        described = msgspec.json.format(msgspec.json.encode(masked(_description(tx, package))), indent=1)
    return [
        ("crawl.log", crawl_log.lines_where(services, IN_LOG, bounds)),
        ("launch.json", [described + b"\n"]),
        *((f"inputs/{Path(name).name}", [content]) for name, content in inputs.items()),
    ]


def _description(tx: Tx, package: Package) -> dict[str, object]:
    known: dict[str, object] = {"job": package.job_id, "checkpoint": package.checkpoint}
    launch = tx.one(
        "SELECT name, started_at, settings, metadata FROM launches WHERE id = :id", id=package.launch_id
    )
    if launch is None:
        return known
    stored = list(profiles.of_launches(tx, package.launch_id or 0).values())
    differences = (msgspec.to_builtins(difference(stored[0], each)) for each in stored[1:])
    if files := files_of(tx, package.launch_id or 0):
        known["imported_from"] = msgspec.to_builtins(list(files.values()))
    return known | {
        "name": launch.name,
        "launch": package.launch_number,
        "started": iso(launch.started_at),
        "metadata": msgspec.json.decode(launch.metadata),
        "settings": msgspec.json.decode(launch.settings),
        "seed_settings": [*map(msgspec.to_builtins, stored[:1]), *filter(None, differences)],
        "changes": msgspec.to_builtins(changes_of(tx, package.launch_id or 0)),
    }
