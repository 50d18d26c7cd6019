"""Adding lines to a sorted file of any size. Readers see the old file or the new, never part of one."""

import fcntl
import heapq
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path

from hirsel.shared.base.errors import HirselError
from hirsel.shared.web.warc.files import opened_folder


def merge_into(target: Path, *sources: Iterable[bytes]) -> None:
    """The sources are sorted lines. A line is kept once, so a merge may be repeated."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.partial")
    with opened_folder(target.parent) as folder, ExitStack() as stack:
        fcntl.flock(folder, fcntl.LOCK_EX)
        stack.callback(partial.unlink, missing_ok=True)
        present = stack.enter_context(target.open("rb")) if target.exists() else ()
        merged = heapq.merge(*(_in_order(lines, target) for lines in (present, *sources)))
        with partial.open("wb") as file:
            file.writelines(line for line, _ in groupby(merged))
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
        os.fsync(folder)


def _in_order(lines: Iterable[bytes], target: Path) -> Iterator[bytes]:
    last = b""
    for line in lines:
        line = line if line.endswith(b"\n") else line + b"\n"
        if line < last:
            raise HirselError(
                f"Nothing was merged into {target}: the line {line[:80]!r} is out of order. "
                "Sort its file with `LC_ALL=C sort`."
            )
        yield (last := line)
