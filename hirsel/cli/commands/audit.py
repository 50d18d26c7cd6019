"""`hirsel audit`: rehash a store against its manifests."""

import sys
from collections.abc import Iterator
from shlex import quote
from typing import TYPE_CHECKING

from hirsel.cli.commands.common import NO_STORE, Dir, Json, StoreOption, say, say_json
from hirsel.shared.base.errors import HirselError, InputError

if TYPE_CHECKING:
    from hirsel.shared.runtime.stores.audit import Audit


def audit(store: StoreOption = None, as_json: Json = False, folder: Dir = None) -> None:
    """Rehash a store against its manifests. It names what is missing, changed or unknown."""
    from hirsel.shared.archive.stored_warcs import recorded_hashes
    from hirsel.shared.runtime.settings import load_settings
    from hirsel.shared.runtime.stores import audit, open_store

    settings = load_settings(folder)
    if (address := settings.preservation.store if store is None else store) is None:
        raise InputError(NO_STORE)
    opened = open_store(address, settings)
    result = audit.audit(opened, recorded_hashes(settings, opened), _show_progress)
    if as_json:
        say_json(result)
    else:
        for line in _lines(result):
            say(line.replace("\n", "\\n"))
    if not result.ok:
        counts = {kind: len(found) for kind, found in result.findings.items()}
        counts["revisits without an original"] = len(result.orphaned_revisits)
        tally = ", ".join(f"{kind}: {count:,}" for kind, count in counts.items() if count)
        raise HirselError(f"The store fails its audit ({tally}).{_remedy(result)}")


def _remedy(result: "Audit") -> str:
    if not (result.missing or result.changed or result.unreadable):
        return ""
    return f" To mend a job's files from good copies, run: hirsel preserve JOB --store {quote(result.store)}"


def _show_progress(done: int, total: int) -> None:
    if sys.stderr.isatty():
        text = f"Read {done:,} of {total:,} files" if done < total else ""
        print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)


def _lines(result: "Audit") -> Iterator[str]:
    from hirsel.shared.base.words import counted, in_bytes

    for kind, findings in (*result.findings.items(), ("flawed", result.flawed)):
        yield from (f"{kind:10} {each.path}: {each.reason}" for each in findings)
    for each in result.orphaned_revisits:
        yield f"{'orphaned':10} {each.warc} at offset {each.offset}: the original of the revisit of {each.url} is gone"
    yield from (
        f"{'unfinished':10} {key}: a copy being written, which is no damage" for key in result.unfinished
    )
    verdict = " Nothing has changed since it was stored." if result.flawed else " All is well."
    yield (
        f"Rehashed {counted(result.files, 'file')} ({in_bytes(result.bytes)}) against "
        f"{counted(result.manifests, 'manifest')}, and traced {counted(result.revisits, 'revisit')}."
        + (verdict if result.ok else "")
    )
