"""Hashing passwords with Argon2id. Call these outside a transaction, since each takes a moment."""

import threading
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

from hirsel.shared.base.errors import InputError, TransientError
from hirsel.shared.base.names import key_of

SHORTEST, LONGEST = 10, 1000
PATIENCE = 20.0  # seconds to wait for a turn

_hasher = PasswordHasher()
_turns = threading.BoundedSemaphore(2)  # each hash takes 64 MiB


def hash_of_new(password: str, name: str) -> str:
    if not SHORTEST <= len(password) <= LONGEST:
        raise InputError(
            f"A password needs {SHORTEST} to {LONGEST:,} characters. A few words make a good one."
        )
    if key_of(password) == key_of(name) or len(set(password)) < 4:
        raise InputError("That password is too easy to guess. A few words make a good one.")
    with _turn():
        return _hasher.hash(_encoded(password))


def matches(stored: str | None, password: str) -> bool:
    with _turn():
        if stored is None:
            _hasher.hash(
                _encoded(password)
            )  # as slow as a real check, or timing would show which names exist
            return False
        try:
            return _hasher.verify(stored, _encoded(password))
        except VerifyMismatchError:
            return False


def _encoded(password: str) -> bytes:
    """Normalised, since keyboards compose accented letters in different ways."""
    return unicodedata.normalize("NFKC", password).encode(errors="replace")


@contextmanager
def _turn() -> Iterator[None]:
    if not _turns.acquire(timeout=PATIENCE):
        raise TransientError("Too many people are signing in at once. Try again in a moment.")
    try:
        yield
    finally:
        _turns.release()
