"""The rule for whether the public may see a capture."""

from enum import Enum, auto
from typing import NamedTuple


class Publicity(Enum):
    """Readers may be told that a capture is WITHHELD. To them, every other refusal is a capture that was never made."""

    PUBLIC = auto()
    WITHHELD = auto()  # it would be public, but for an access rule
    UNPUBLISHED = auto()
    WITH_LOGIN = auto()
    UNAVAILABLE = auto()  # deleted, infected, not yet indexed, or a revisit of a record that is gone


class CaptureFacts(NamedTuple):
    is_published: bool
    is_available: bool
    with_login: bool  # also true where that cannot be ruled out
    is_withheld: bool


class RevisitFacts(NamedTuple):
    original: CaptureFacts
    has_same_bytes: bool  # Hirsel fetched the payload again, and it matched; false for a 304 or an import
    is_imported_elsewhere: bool = False  # a file names it as a revisit of another job's capture


def publicity_of(capture: CaptureFacts, revisit: RevisitFacts | None = None) -> Publicity:
    """A revisit's original need not be published: it only supplies bytes that the site also gave to the revisit.

    A 304 proves less. The site may give members and strangers one ETag, so its original must have had no login.
    An imported file proves nothing, so it cannot bring out what another job keeps private.
    """
    if not capture.is_published or (
        revisit and revisit.is_imported_elsewhere and not revisit.original.is_published
    ):
        return Publicity.UNPUBLISHED
    if not capture.is_available or (revisit and not revisit.original.is_available):
        return Publicity.UNAVAILABLE
    if capture.with_login or (revisit and revisit.original.with_login and not revisit.has_same_bytes):
        return Publicity.WITH_LOGIN
    if capture.is_withheld or (revisit and revisit.original.is_withheld):
        return Publicity.WITHHELD
    return Publicity.PUBLIC
