"""Opens a WARC wherever it is: the local file, else its copy in a store, else the node that wrote it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from hirsel.shared.archive.remote_records import NodeFault, open_remote_range
from hirsel.shared.archive.warcs import Located, locate, named
from hirsel.shared.base.errors import HirselError
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.stores import NotStored, StoreAway, open_store
from hirsel.shared.web.warc.files import is_viral
from hirsel.shared.web.warc.ranges import ByteRange, OpenRange, open_stretch


class Unreachable(HirselError):
    """A WARC cannot be read from here. If it is `gone`, waiting will not help: nobody has it."""

    def __init__(self, message: str, *, gone: bool) -> None:
        super().__init__(message)
        self.gone = gone


class OnAnotherNode(Unreachable):
    """The WARC is only on another node, and `ask_others` was false."""


class Quarantined(Unreachable):
    """The WARC holds infected captures."""


@contextmanager
def open_warc(
    services: Services,
    warc: Located,
    wanted: ByteRange,
    *,
    committed: int | None = None,
    ask_others: bool = True,
    viral_too: bool = False,
) -> Iterator[OpenRange]:
    """Opens a byte range, up to `committed`. Raises BadRange or Unreachable; reading may raise Unreachable too."""
    if is_viral(warc.name) and not viral_too:
        raise Quarantined(f"{warc.name} holds infected captures, which are never given out.", gone=True)
    try:
        with ExitStack() as held:
            yield _here(held, services, warc, wanted, committed) or _away(
                held, services, warc, wanted, ask_others
            )
    except NodeFault as fault:
        raise Unreachable(str(fault), gone=fault.gone) from fault
    except (StoreAway, NotStored) as fault:
        raise Unreachable(f"{warc.name} has moved. {fault}", gone=isinstance(fault, NotStored)) from fault


def _here(
    held: ExitStack, services: Services, warc: Located, wanted: ByteRange, committed: int | None
) -> OpenRange | None:
    path = locate(services.settings, warc)
    try:
        return held.enter_context(open_stretch(path, wanted, committed)) if path else None
    except FileNotFoundError:  # it has just moved
        return None


def _away(
    held: ExitStack, services: Services, warc: Located, wanted: ByteRange, ask_others: bool
) -> OpenRange:
    settings = services.settings
    with services.db.read() as tx:  # read only now: a copy is recorded before the local file is deleted
        known = named(tx, warc.name)

    def from_its_node() -> OpenRange:
        return held.enter_context(open_remote_range(services.db, warc.node, warc.name, wanted))

    if known and known.store and known.store_key:
        try:
            return held.enter_context(open_store(known.store, settings).open(known.store_key, wanted))
        except (StoreAway, NotStored) as fault:
            if warc.node == settings.node or not ask_others:
                raise
            try:
                return from_its_node()  # that node may still have the file, or reach the store
            except NodeFault:
                raise fault from None
    if warc.node == settings.node:
        raise Unreachable(f"{warc.folder}/{warc.name} is missing from {warc.node}.".lstrip("/"), gone=True)
    if not ask_others:
        raise OnAnotherNode(f"{warc.name} is on {warc.node}, and this is {settings.node}.", gone=False)
    return from_its_node()
