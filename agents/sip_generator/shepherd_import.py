"""Imports a package that Shepherd's own packager has put into the store."""

import re
from datetime import UTC, datetime
from zipfile import BadZipFile, ZipFile

from hirsel.shared.base.errors import InputError
from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.frontier.launch.new_launches import file_name_for
from hirsel.shared.preservation import arks, packages, stages
from hirsel.shared.preservation.packages import Package
from hirsel.shared.runtime.messages import Cipd
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.stores import Mismatch, Store, open_store

_FILE_NAME = re.compile(r"\w[\w.~+=@,-]{0,240}", re.ASCII)


def adopt_cipd(services: Services, cipd: Cipd) -> Package:
    """Imports the package that a CIPD message describes. Its files keep their paths and ARKs."""
    wanted, name, stream = services.settings.preservation, cipd.package_id, cipd.crawl_stream
    if not wanted.store:
        raise InputError(
            "Another packager's CIPD needs its store.",
            Remedy(Action.SET_SETTING, "HIRSEL_STORE, and requeue this"),
        )
    numbered = re.fullmatch(rf"{re.escape(stream)}-cp(\d{{5,9}})-\d{{14}}", name, re.ASCII)
    if not numbered or file_name_for(stream) != stream or cipd.logs != [f"{name}.zip"]:
        raise InputError(
            f"There is no package called {name[:200]!r}, and a new one must be named like "
            "STREAM-cp00001-20260102030405, with one ZIP of that name."
        )
    started_at, store = _time_of(cipd.start_date), open_store(wanted.store, services.settings)
    kinds = dict.fromkeys(cipd.warcs, "warc") | dict.fromkeys(cipd.viral, "viral") | {cipd.logs[0]: "log"}
    for file in kinds:
        if not (_FILE_NAME.fullmatch(file) and file in cipd.arks and cipd.hdfs.get(file, " ").isprintable()):
            raise InputError(f"{file[:300]!r} needs a plain name, an ARK and a path.")
        arks.name_in(cipd.arks[file])
    found = {file: store.digest(store.key_of(cipd.hdfs.get(file, file))) for file in kinds}
    for sha512, file in _manifest_in(store, found[cipd.logs[0]].key):
        if file in found and found[file].sha512 != sha512:
            raise Mismatch(f"{found[file].key} in {store.address} does not match the manifest in its ZIP.")
    minted = {cipd.arks[file] for file in kinds}
    with services.db.write() as tx:
        if known := packages.where(tx, "name = :name", name=name):
            return known[0]
        sql = "SELECT 1 FROM package_files WHERE ark IN :arks OR kind IN ('warc', 'viral') AND name IN :names"
        if len(minted) < len(kinds) or tx.value(sql, arks=minted, names=list(kinds)):
            raise InputError(f"{name} has an ARK twice, or an ARK or a WARC that another package has.")
        package = packages.create(
            tx,
            name=name,
            stream=stream,
            number=int(numbered[1]),
            job_id=stream,
            folder="",
            store=store.address,
            stage=stages.PACKAGING,
            started_at=started_at,
        )
        for file, (key, size, sha512) in found.items():
            columns = {"path": key, "ark": cipd.arks[file], "size": size, "sha512": sha512}
            packages.add_file(tx, package, kinds[file], file, **columns, stored=True, cleared=True)
    return package


def _time_of(text: str) -> float:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise InputError(f"The startDate {text[:100]!r} is not a time.") from None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _manifest_in(store: Store, key: str) -> list[tuple[str, str]]:
    """The hashes and file names in the ZIP's manifest, which was made before the transfer."""
    try:
        with store.as_file(key) as file, ZipFile(file) as archive:
            listed = [name for name in archive.namelist() if name.rpartition("/")[2] == "manifest.sha512"]
            text = archive.open(listed[0]).read(2**26) if listed else b""
    except BadZipFile as error:
        raise Mismatch(f"{key} in {store.address} is not a sound ZIP: {error}.") from error
    return re.findall(r"^([0-9a-f]{128})\s+\*?(?:\S*/)?(\S+)", text.decode(errors="replace"), re.MULTILINE)
