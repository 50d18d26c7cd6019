"""A package's WARCs where they were written: on this machine, or on another."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hirsel.shared.archive import warcs
from hirsel.shared.archive.remote_records import NodeFault, open_remote_range
from hirsel.shared.base.errors import HirselError, TransientError
from hirsel.shared.preservation.locks import scratch_for
from hirsel.shared.preservation.packages import File, Package
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.warc.ranges import ByteRange


class WarcMissing(HirselError):
    """A WARC is not where it was written."""


def local_copy(services: Services, file: File) -> Path | None:
    if file.source:
        return Path(file.source) if Path(file.source).exists() else None
    with services.db.read() as tx:
        row = warcs.named(tx, file.name)
    return warcs.locate(services.settings, row) if row else None


@contextmanager
def readable(services: Services, package: Package, file: File) -> Iterator[Path]:
    """The WARC itself, or a copy fetched from the machine that has it."""
    if path := local_copy(services, file):
        yield path
        return
    with services.db.read() as tx:
        row = warcs.named(tx, file.name)
    if file.source and package.node != services.settings.node:
        raise TransientError(f"{file.source} is not on {services.settings.node}.")
    if file.source or row is None or row.node == services.settings.node:
        raise WarcMissing(f"{file.name} is missing from {services.settings.node}.")
    copy = scratch_for(services.settings, package.id) / f"fetched-{file.id}"
    try:
        with (
            open_remote_range(services.db, row.node, row.name, ByteRange(0, None)) as whole,
            copy.open("wb") as to,
        ):
            shutil.copyfileobj(whole.stream, to, 2**20)
        yield copy
    except NodeFault as fault:
        if fault.gone:
            raise WarcMissing(str(fault)) from fault
        raise
    finally:
        copy.unlink(missing_ok=True)
