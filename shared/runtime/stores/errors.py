"""The errors that stores raise."""

from hirsel.shared.base.errors import HirselError, TransientError


class StoreAway(TransientError):
    """The store is unreachable, unmounted or full, or refuses access. Nothing is known about its files."""


class NoSuchStore(StoreAway):
    """The store's top folder or bucket has not been created, or is not mounted."""


class InColdStorage(StoreAway):
    """The file is there, but must be recalled before it can be read, as from Glacier."""


class NotStored(HirselError):
    """The store is there, and the file is not."""


class Mismatch(HirselError):
    """A file's content is not what was expected. Nothing was replaced or deleted."""


class StoreConflict(Mismatch):
    """The name is taken by other content, so trying again cannot help."""
