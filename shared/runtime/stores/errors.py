"""The ways in which a store lets its user down."""

from hirsel.shared.base.errors import HirselError, TransientError


class StoreAway(TransientError):
    """It does not answer, is not mounted, is full or refuses us. Nothing is known about its files."""


class NoSuchStore(StoreAway):
    """Its top folder or bucket has not been made, or is not mounted."""


class InColdStorage(StoreAway):
    """The file is there, but must be recalled before it can be read, as from Glacier."""


class NotStored(HirselError):
    """The store is there, and the file is not."""


class Mismatch(HirselError):
    """Bytes differ from what they should be. Nothing was replaced or deleted."""


class Conflict(Mismatch):
    """The name is taken by other content, so trying again cannot help."""
