"""Heritrix's checkpoints: finding their logs and WARCs in its job folder."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from hirsel.shared.archive import warcs
from hirsel.shared.base.errors import HirselError, InputError, TransientError
from hirsel.shared.base.masks import MASK, mask_credentials
from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.frontier.launch.new_launches import file_name_for
from hirsel.shared.preservation import packages
from hirsel.shared.preservation.packages import WARC_KINDS, Package
from hirsel.shared.runtime.messages import Checkpoint
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.settings import Settings
from hirsel.shared.runtime.stores import open_store
from hirsel.shared.web.warc.files import open_name

CONFIGURATION = "crawler-beans.cxml"

_NAME = re.compile(r"cp(\d{5,9})-(\d{14})", re.ASCII)
_WARC_NAME = re.compile(r"[\w.~+=@,-]{1,240}\.warc(\.gz)?", re.ASCII)
_SECRET = r"[\w.\[\]-]{0,200}(?:pass(?:word|wd|phrase)|pwd|secret|token|api[_-]?key)"
_VALUE = r"""(?:"[^"]+"|'[^']+')"""
_NAMED = rf"""\b(?:name|key)\s*=\s*["']{_SECRET}["']"""
_MASKS = [
    (re.compile(pattern, re.IGNORECASE | re.MULTILINE | re.DOTALL), replacement)
    for pattern, replacement in (
        (rf"({_NAMED}[^<>]*?\bvalue\s*=\s*){_VALUE}", rf'\1"{MASK}"'),
        (rf"(\bvalue\s*=\s*){_VALUE}([^<>]*?{_NAMED})", rf'\1"{MASK}"\2'),
        (rf"({_NAMED}\s*>(?:\s*<value>)?)(?:<!\[CDATA\[.*?\]\]>|\s*[^<\s][^<]*)", rf"\1{MASK}"),
        (rf"(\bp:{_SECRET}\s*=\s*){_VALUE}", rf'\1"{MASK}"'),
        (rf"((?:^|>)[ \t#]*{_SECRET}[ \t]*[=:][ \t]*)[^<\r\n]+", rf"\1{MASK}"),
    )
]


def checkpoints_in(folder: Path) -> list[Path]:
    """The checkpoints in a job's folder, oldest first, or just `folder` if it is a checkpoint."""
    folder = folder.absolute()
    found = [folder] if _NAME.fullmatch(folder.name) else sorted(folder.glob("checkpoints/cp*"))
    if not (found := [path for path in found if _NAME.fullmatch(path.name)]):
        raise InputError(
            f"{folder} holds no checkpoints/cp00001-…. Name a Heritrix job that has checkpointed."
        )
    return found


def adopt_message(services: Services, message: Checkpoint) -> Package:
    wanted, folder = services.settings.preservation, Path(message.checkpoint_dir_absolute_path)
    if not wanted.store:
        raise InputError(
            "A Heritrix checkpoint needs a store.",
            Remedy(Action.SET_SETTING, "HIRSEL_STORE, and requeue this"),
        )
    if folder.name != message.name:
        raise InputError(f"The checkpoint's name, {message.name[:100]!r}, is not that of its folder.")
    store = open_store(wanted.store, services.settings)
    return adopt(services, folder, store.address, delete_local=wanted.delete_local)


def adopt(services: Services, folder: Path, store: str, *, delete_local: bool) -> Package:
    """Finds or creates the package for a checkpoint folder. The job folder's name becomes its stream."""
    job = folder.parent.parent
    if not (found := _NAME.fullmatch(folder.name)) or not folder.is_absolute() or ".." in folder.parts:
        raise InputError(
            f"{str(folder)[:300]!r} is not like /jobs/frequent/checkpoints/cp00001-20260102030405."
        )
    stream = file_name_for(job.name)
    with services.db.write() as tx:
        if known := packages.where(tx, "name = :name", name=f"{stream}-{folder.name}"):
            return known[0]
        if not (job / CONFIGURATION).is_file():
            raise InputError(
                f"{job} has no {CONFIGURATION} on {services.settings.node}, so it is no Heritrix job."
            )
        return packages.create(
            tx,
            name=f"{stream}-{folder.name}",
            stream=stream,
            number=int(found[1]),
            job_id=job.name,
            folder=str(folder),
            store=store,
            started_at=_time_of(found[2]),
            node=services.settings.node,
            delete_local=delete_local,
        )


def gather(services: Services, package: Package) -> None:
    """Adds the WARCs that the checkpoint's crawl log names to the package, and indexes them for replay."""
    from hirsel.shared.archive.cdx.files import add_file

    settings = services.settings
    require_job(settings, package)
    if not (
        log := next((path for path in logs_of(settings, package) if path.name.startswith("crawl.log")), None)
    ):
        raise HirselError(f"There is no crawl.log.{package.checkpoint} in {job_of(package)}, or its runs.")
    started_at, named = _read_log(log)
    present = {path.name.removesuffix(".open"): path for path in _warcs_of(settings, package)}
    names = named
    # Without logExtraInfo the log names no WARC. An empty log has none: one of the same second came after it.
    if not named and started_at:
        names = {name for name, path in present.items() if _began_before(path, package)}
    for name in sorted(_in_no_package(services, names)):
        path = present.get(name)
        if path is None or not _WARC_NAME.fullmatch(name):
            _do_without(services, package, f"The log names {name[:300]!r}, and there is no such WARC.")
            continue
        if path.name != name or open_name(path).exists():
            raise TransientError(f"Heritrix has yet to close {path}.")
        viral = "viral" in (
            path.parent.name,
            path.parent.parent.name if path.parent.name == job_of(package).name else "",
        )
        if not viral and (problem := add_file(services, path).problem):
            raise HirselError(f"{path} {problem}")
        with services.db.write() as tx:
            known = None if viral else warcs.named(tx, name)
            columns = {"warc_id": known and known.id, "source": str(path), "size": path.stat().st_size}
            packages.add_file(tx, package, WARC_KINDS[viral], name, **columns)
    with services.db.write() as tx:
        packages.update(tx, package.id, started_at=started_at or package.started_at)


def untaken(services: Services, package: Package) -> set[str]:
    """The Heritrix job's WARCs that are in no package."""
    found = _warcs_of(services.settings, package)
    return _in_no_package(services, {path.name.removesuffix(".open") for path in found})


def _in_no_package(services: Services, names: set[str]) -> set[str]:
    with services.db.read() as tx:
        sql = "SELECT name FROM package_files WHERE kind IN ('warc', 'viral') AND name IN :names"
        return names - set(tx.column(sql, names=names))


def job_of(package: Package) -> Path:
    return Path(package.folder).parent.parent


def require_job(settings: Settings, package: Package) -> None:
    if not (job_of(package) / CONFIGURATION).is_file():
        raise TransientError(f"{job_of(package)} is not on {settings.node}. It was on {package.node}.")


def logs_of(settings: Settings, package: Package) -> list[Path]:
    """The checkpoint's logs. Heritrix rotates each log at a checkpoint, and adds the checkpoint's name."""
    found = (
        path
        for folder in _folders(settings, package, "logs")
        for path in folder.glob(f"*.{package.checkpoint}")
    )
    return sorted({path.name: path for path in found}.values())


def configuration_of(settings: Settings, package: Package) -> Iterator[tuple[str, bytes]]:
    """The configuration files, with secrets masked. The launch's copy is preferred, as the job's may be edited."""
    job = job_of(package)
    beans = [log.parent.parent / CONFIGURATION for log in logs_of(settings, package)]
    used = next(filter(Path.is_file, beans), job / CONFIGURATION)
    for path in (used, *sorted(job.glob("seeds*.txt")), *sorted(job.glob("*surts*.txt"))):
        text = mask_credentials(path.read_bytes().decode(errors="surrogateescape"))
        for pattern, replacement in _MASKS:
            text = pattern.sub(replacement, text)
        yield path.name, text.encode(errors="surrogateescape")


def _folders(settings: Settings, package: Package, kind: str) -> list[Path]:
    job, output = job_of(package), settings.preservation.heritrix_output
    launches = [path for path in sorted(job.glob(f"*/{kind}")) if not path.parent.is_symlink()]
    return [job / kind, *launches, *([output / kind / job.name] if output else [])]


def _warcs_of(settings: Settings, package: Package) -> Iterator[Path]:
    for kind in ("warcs", "viral"):
        for folder in _folders(settings, package, kind):
            found = folder.rglob("*.warc*")
            yield from (path for path in found if _WARC_NAME.fullmatch(path.name.removesuffix(".open")))


def _began_before(path: Path, package: Package) -> bool:
    stamp = re.search(r"-(\d{14})\d{3}-", path.name)
    checkpoint = package.checkpoint.partition("-")[2]
    return stamp[1] <= checkpoint if stamp else path.stat().st_mtime < _time_of(checkpoint) + 1


def _read_log(log: Path) -> tuple[float | None, set[str]]:
    """The time of the log's first line, and the WARCs that it names."""
    started_at, names = None, set()
    with log.open(errors="replace") as lines:
        for line in lines:
            columns = line.split(None, 12)
            with suppress(ValueError, IndexError, AttributeError):
                started_at = started_at or datetime.fromisoformat(columns[0]).timestamp()
                if name := json.loads(columns[12]).get("warcFilename"):
                    names.add(str(name).removesuffix(".open"))
    return started_at, names


def _time_of(stamp: str) -> float:
    try:
        return datetime.strptime(stamp, "%Y%m%d%H%M%S").replace(tzinfo=UTC).timestamp()
    except ValueError:
        raise InputError(f"{stamp}, in the checkpoint's name, is not a time.") from None


def _do_without(services: Services, package: Package, loss: str) -> None:
    if not package.accept_losses:
        raise HirselError(
            f"{loss} Put it back, or name the folder that Heritrix writes to.", Remedy(Action.ACCEPT_LOSSES)
        )
    with services.db.write() as tx:
        packages.note(tx, package.id, loss)
