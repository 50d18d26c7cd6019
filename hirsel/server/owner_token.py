"""The owner's API token, which gives full access to the server."""

import fcntl
import os
import re
import secrets
from pathlib import Path

from hirsel.shared.base.errors import InputError
from hirsel.shared.runtime.settings import Settings


def owner_token_path(settings: Settings) -> Path:
    return settings.dir / "token"


def load_owner_token(settings: Settings) -> str:
    """HIRSEL_TOKEN if it is set, else the token in the data folder, which is made on first use."""
    if settings.token:
        return settings.token
    path = owner_token_path(settings)
    path.parent.mkdir(parents=True, exist_ok=True)
    with os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+", encoding="latin-1") as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # two servers that start together must agree
        os.fchmod(file.fileno(), 0o600)
        token = file.read(4096).strip()
        if not token:
            token = secrets.token_hex(24)
            print(token, file=file, flush=True)
            os.fsync(file.fileno())
    if not re.fullmatch(r"[!-~]{1,1000}", token):
        raise InputError(f"{path} does not hold a token. Delete it, and a new one will be made.")
    return token
