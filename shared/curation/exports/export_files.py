"""Writing an export to a file, whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct, structs

from hirsel.shared.archive.cdx.cdxj import SortedLines, cdxj
from hirsel.shared.archive.records import Unreachable
from hirsel.shared.base.errors import HirselError, InputError, cause_of
from hirsel.shared.curation.exports.entries import index_line, json_line
from hirsel.shared.curation.exports.items import Bodies
from hirsel.shared.curation.exports.plan import Plan, planned
from hirsel.shared.curation.exports.selection import Selection
from hirsel.shared.curation.exports.spider_items import results_of
from hirsel.shared.curation.exports.stored import StoredRecords
from hirsel.shared.curation.exports.wacz import write_wacz
from hirsel.shared.curation.exports.wacz_descriptions import wacz_description
from hirsel.shared.runtime.services import Services

FORMATS = (".wacz", ".cdxj", ".jsonl")


class Exported(Struct, frozen=True):
    captures: int
    originals: int  # from outside the selection
    withheld: int
    size: int
    infected: int = 0


def format_of(path: Path) -> str:
    if (suffix := path.suffix.lower()) not in FORMATS:
        raise InputError(f"Cannot tell the format of {path}. End its name in one of: {', '.join(FORMATS)}.")
    return suffix


def export(services: Services, selection: Selection, path: Path, bodies: Bodies = "auto") -> Exported:
    """Writes an export in the format that the path's suffix names. `bodies` applies to result items."""
    suffix, target = format_of(path), Path(os.path.realpath(path))
    try:
        with _replacing(target) as output, planned(services, selection) as plan:
            if suffix == ".jsonl":
                items = _write_items(services, plan, output, bodies)
                return Exported(items, 0, plan.withheld, output.tell(), plan.infected)
            if suffix == ".wacz":
                write_wacz(services, plan, wacz_description(services, selection), output, target.parent)
            else:
                _write_cdxj(services, plan, output, target.parent)
            return Exported(plan.selected, plan.originals, plan.withheld, output.tell(), plan.infected)
    except Unreachable as error:
        remedy = "Put it back, and export again" if error.gone else "Export again once it can be read"
        raise HirselError(f"Nothing was exported: {cause_of(error)} {remedy}.") from error
    except OSError as error:
        where = error.filename or path
        raise HirselError(f"Nothing was exported: {where}: {error.strerror}.") from error


def _write_cdxj(services: Services, plan: Plan, output: BinaryIO, scratch: Path) -> None:
    with SortedLines(scratch) as lines, closing(StoredRecords(services)) as stored:
        for entry in plan.entries():
            if entry.is_superseded:
                continue
            request = stored.companions(entry.capture).request
            line = index_line(entry.stands_in_for or entry.capture, request)
            lines.add(cdxj(structs.replace(line, timestamp=entry.capture.timestamp), request))
        output.writelines(lines)


def _write_items(services: Services, plan: Plan, output: BinaryIO, bodies: Bodies) -> int:
    count = 0
    for capture_ids in plan.selected_ids():
        for item in results_of(services, capture_ids, bodies):
            output.write(json_line(item))
            count += 1
        plan.load(capture_ids)  # fails if the job has gone meanwhile, taking items with it
    return count


@contextmanager
def _replacing(target: Path) -> Iterator[BinaryIO]:
    draft = target.with_name(f".hirsel-export-{secrets.token_hex(6)}.part")
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"{target} is not a regular file. Name another.")
        output = draft.open("xb")
    except OSError as error:
        raise InputError(
            f"Cannot write {target}: {error.strerror}. Name a file in another folder."
        ) from error
    try:
        with output:
            yield output
            output.flush()
            os.fsync(output.fileno())  # or a power cut could leave half a file under the final name
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
