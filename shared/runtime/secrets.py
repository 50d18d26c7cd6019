"""Encrypts the secrets in the database, with a key that is kept outside it."""

import base64
import fcntl
import hashlib
import logging
import os
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote, urlsplit

from hirsel.shared.base.errors import HirselError
from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.runtime import agent_variables
from hirsel.shared.runtime.settings import Settings

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESSIV

ENCRYPTED_PREFIX = "hirsel-sealed."
KEY_FILE = "secret.key"

_FORM = re.compile(re.escape(ENCRYPTED_PREFIX) + r"([0-9a-f]{8})\.([A-Za-z0-9_-]{60,})")
_BLOCK = 32  # a secret is padded to a multiple of this, so that its length does not show

log = logging.getLogger(__name__)


class WrongKey(HirselError):
    pass


class _Key(NamedTuple):
    id: str
    cipher: "AESSIV"


def is_encrypted(text: str) -> bool:
    return _FORM.fullmatch(text) is not None


class Keyring:
    """Encrypts with the first available key, and decrypts with any.

    Equal secrets give equal ciphertexts (AES-SIV), so settings that hold them can be compared without decrypting.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._given = settings.logins.secret_key
        self._path = settings.dir / KEY_FILE
        # A fallback key: the broker's password is the only secret, besides the database's, that all nodes share.
        clustered = settings.amqp_url and settings.database_url
        self._brokers = unquote(urlsplit(settings.amqp_url).password or "guest") if clustered else None
        self._has_warned = False

    def encrypt(self, text: str) -> str:
        if is_encrypted(text):
            return text
        if not self._given and agent_variables.left_out(self._settings, [agent_variables.SECRET_KEY]):
            # The other keys are weaker: a file beside the database, or a password that may be `guest`.
            raise WrongKey(
                f"A secret cannot be stored: the agents of {self._settings.dir} have HIRSEL_SECRET_KEY, and this"
                " command does not. Set it as they have it. Under cron, do so in the crontab."
            )
        key = _derive(self._given or self._brokers_password() or self._from_file(create=True))
        plain = text.encode() + b"\x80"
        encrypted = key.cipher.encrypt(plain + b"\0" * (-len(plain) % _BLOCK), None)
        return f"{ENCRYPTED_PREFIX}{key.id}.{base64.urlsafe_b64encode(encrypted).decode().rstrip('=')}"

    def decrypt(self, text: str) -> str:
        """Decrypts a stored secret. Text that is not encrypted is returned unchanged."""
        if not (found := _FORM.fullmatch(text)):
            return text
        from cryptography.exceptions import InvalidTag

        for phrase in self._phrases():
            if phrase and (key := _derive(phrase)).id == found[1]:
                try:
                    plain = key.cipher.decrypt(base64.urlsafe_b64decode(found[2] + "=="), None)
                except (InvalidTag, ValueError):
                    raise WrongKey("A stored secret is damaged. Give it again.") from None
                return plain.rstrip(b"\0")[:-1].decode()
        raise WrongKey(self._why_not(), Remedy(Action.CHECK_SETTING, "HIRSEL_SECRET_KEY"))

    def _phrases(self) -> Iterator[str | None]:
        yield from (self._given, self._brokers)
        yield self._from_file()

    def _why_not(self) -> str:
        if self._given:
            cause = "this machine's secret key is not the key that it was stored with"
        elif self._brokers:
            cause = "no secret key is set, and the broker's password is not its key"
        else:
            state = "holds another key" if self._path.exists() else "is missing"
            cause = f"no secret key is set, and {KEY_FILE} in the data folder {state}"
        return (
            f"A stored secret cannot be read: {cause}. Give every machine that key, or give the secret again."
        )

    def _brokers_password(self) -> str | None:
        if self._brokers and not self._has_warned:
            self._has_warned = True
            log.warning(
                "HIRSEL_SECRET_KEY is not set, so secrets are encrypted with the broker's password."
                " Set it to the same long random text on every machine."
            )
        return self._brokers

    def _from_file(self, *, create: bool = False) -> str:
        try:
            return secret_in(self._path, create=create)
        except OSError as error:
            if isinstance(error, FileNotFoundError) and not create:
                return ""
            raise WrongKey(f"Cannot use the key in {self._path}: {error.strerror}.") from None


def secret_in(path: Path, *, create: bool) -> str:
    """The secret in a file that only its owner can read. With `create`, a missing or empty file gets a random one."""
    flags = os.O_RDWR | os.O_CREAT if create else os.O_RDONLY
    with os.fdopen(os.open(path, flags, 0o600), "r+" if create else "r", encoding="latin-1") as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # two commands that start together must agree
        secret = file.read(4096).strip()
        if create and not secret:
            print(secret := os.urandom(32).hex(), file=file, flush=True)
            os.fsync(file.fileno())
        return secret


@lru_cache(16)
def _derive(phrase: str) -> _Key:
    from cryptography.hazmat.primitives.ciphers.aead import AESSIV  # slow to import

    made = hashlib.scrypt(os.fsencode(phrase), salt=b"hirsel secrets 1", n=2**14, r=8, p=1, dklen=68)
    return _Key(made[64:].hex(), AESSIV(made[:64]))
