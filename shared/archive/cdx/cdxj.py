"""CDXJ lines, and sorting any number of them in bounded memory."""

import heapq
import json
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import BinaryIO

from hirsel.shared.archive.cdx.store import Line
from hirsel.shared.web.warc.request_keys import RecordedRequest

RUN_BYTES = 8 * 2**20
MAX_RUNS = 100  # sorted runs to merge at a time, which bounds the open files


def cdxj(line: Line, request: RecordedRequest | None = None) -> bytes:
    fields = {
        "url": line.url,
        "mime": line.mime or "unk",
        "status": line.status,
        "digest": line.digest and line.digest.removeprefix("sha1:"),
        "length": line.length,
        "offset": line.start,
        "filename": line.filename,
    }
    if request and request.method != "GET":
        fields |= {"method": request.method, "requestBody": request.query}
    known = {name: str(value) for name, value in fields.items() if value is not None}
    return f"{line.key} {line.timestamp} {json.dumps(known)}\n".encode()


class SortedLines(AbstractContextManager["SortedLines"]):
    """An external sort: add lines in any order, then iterate once. Spills to anonymous temporary files."""

    def __init__(self, folder: Path | None = None) -> None:
        self.count = 0
        self._folder = folder
        self._lines: list[bytes] = []
        self._bytes = 0
        self._levels: list[list[BinaryIO]] = []

    def __exit__(self, *error: object) -> None:
        for runs in self._levels:
            for run in runs:
                run.close()

    def add(self, line: bytes) -> None:
        self.count += 1
        self._lines.append(line)
        self._bytes += len(line)
        if self._bytes >= RUN_BYTES:
            self._keep_run(iter(sorted(self._lines)), level=0)
            self._lines, self._bytes = [], 0

    def __iter__(self) -> Iterator[bytes]:
        return iter(heapq.merge(sorted(self._lines), *(run for runs in self._levels for run in runs)))

    def _keep_run(self, lines: Iterator[bytes], level: int) -> None:
        run = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115  # closed on exit
        run.writelines(lines)
        run.seek(0)
        if level == len(self._levels):
            self._levels.append([])
        runs = self._levels[level]
        runs.append(run)
        if len(runs) == MAX_RUNS:
            self._keep_run(iter(heapq.merge(*runs)), level + 1)
            while runs:
                runs.pop().close()
