"""Reads the links of PDFs in a process of its own, so that one file can cost only so much time and memory."""

import io
import logging
import resource
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from multiprocessing.connection import Connection
from typing import Any

from hirsel.shared.runtime.sandbox import Sandbox, cpu_limit
from hirsel.shared.web.links.found import Found, Hop, References

MAX_SECONDS = 10.0  # of CPU time, for one file
MAX_MEMORY = 2**30
MAX_PDF_LINKS = 20_000
_LONGEST = 8192
# A link is under one of the first names, unless it is inside a compressed object.
_SIGNS = (b"/URI", b"/GoToR", b"/ObjStm")

log = logging.getLogger(__name__)


class PdfLinkReader:
    """The process starts when it is first needed, and again after a file has killed it."""

    def __init__(self, seconds: float = MAX_SECONDS) -> None:
        self._sandbox = Sandbox(serve, str(seconds), memory=(resource.RLIMIT_AS, MAX_MEMORY), quiet=True)

    def add_links(self, found: Found, url: str) -> None:
        """Replaces the PDF in `found` with its links."""
        addresses, is_cut = self.references(url, found.pdf)
        references = References()
        for address in addresses:
            references.add(address, Hop.LINK)
        references.resolve_into(found, url)
        found.pdf = b""
        if is_cut:
            found.note("link-limit")

    def references(self, url: str, pdf: bytes) -> tuple[list[str], bool]:
        """The addresses as written, up to any damage or limit, and whether a limit came while it had some."""
        references: list[str] = []
        if not any(sign in pdf for sign in _SIGNS):
            return references, False
        pipe = self._sandbox.started("read PDFs")
        try:
            pipe.send_bytes(pdf)
            while reference := pipe.recv_bytes():
                references.append(reference.decode(errors="replace"))
        except (EOFError, OSError):
            log.warning("Not all links of %r were read: it took too much time or memory.", url)
            self._sandbox.close()
            return references, bool(references)
        return references[:MAX_PDF_LINKS], len(references) > MAX_PDF_LINKS

    def close(self) -> None:
        self._sandbox.close()


def serve(parent: Connection, seconds: str) -> None:
    """Runs in the sandbox."""
    while True:
        pdf = parent.recv_bytes()
        with cpu_limit(float(seconds)):
            for reference in islice(_references(pdf), MAX_PDF_LINKS + 1):
                parent.send_bytes(reference)
        parent.send_bytes(b"")


def _references(pdf: bytes) -> Iterator[bytes]:
    from pypdf import PdfReader

    seen = {b""}
    with suppress(Exception):  # on damage the parser raises a dozen unrelated types
        for page in PdfReader(io.BytesIO(pdf)).pages:
            annotations: Any = page.get("/Annots")
            for annotation in annotations.get_object() or () if annotations else ():
                if (reference := _target_of(annotation)) not in seen and len(reference) <= _LONGEST:
                    seen.add(reference)
                    yield reference


def _target_of(annotation: Any) -> bytes:
    """Where a link annotation leads: to an address, or to another PDF beside this one."""
    with suppress(Exception):  # it is no link, or is damaged
        action = annotation.get_object()["/A"]
        target = action["/F" if action.get("/S") == "/GoToR" else "/URI"]
        target = target["/F"] if isinstance(target, dict) else target
        return bytes(target if isinstance(target, bytes) else target.encode())
    return b""
