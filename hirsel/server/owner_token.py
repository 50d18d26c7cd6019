"""The owner's API token, which gives full access to the server."""

import re
from pathlib import Path

from hirsel.shared.base.errors import InputError
from hirsel.shared.runtime.secrets import secret_in
from hirsel.shared.runtime.settings import Settings


def owner_token_path(settings: Settings) -> Path:
    return settings.dir / "token"


def load_owner_token(settings: Settings) -> str:
    """HIRSEL_TOKEN if it is set, else the token in the data folder, which is made on first use."""
    if settings.token:
        return settings.token
    path = owner_token_path(settings)
    path.parent.mkdir(parents=True, exist_ok=True)
    token = secret_in(path, create=True)
    path.chmod(0o600)
    if not re.fullmatch(r"[!-~]{1,1000}", token):
        raise InputError(f"{path} does not hold a token. Delete it, and a new one will be made.")
    return token
