"""Records which key environment variables a data folder's agents were started with. No value is stored.

cron and new shells lack those variables, so a command run there would silently work on a different installation.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from hirsel.shared.runtime.settings import Settings

AMQP_URL, DATABASE_URL, SECRET_KEY = "HIRSEL_AMQP_URL", "HIRSEL_DATABASE_URL", "HIRSEL_SECRET_KEY"


def note(settings: Settings) -> None:
    with suppress(OSError):  # a full disk must not keep agents from starting
        _folder(settings).mkdir(parents=True, exist_ok=True)
        for name, value in _values(settings).items():
            if value:
                (_folder(settings) / name).touch()
            else:
                (_folder(settings) / name).unlink(missing_ok=True)


def left_out(settings: Settings, names: Iterable[str]) -> list[str]:
    """Which of `names` the agents last started here had set, but this process lacks."""
    values = _values(settings)
    return [name for name in names if not values[name] and (_folder(settings) / name).exists()]


def _values(settings: Settings) -> dict[str, str | None]:
    return {
        AMQP_URL: settings.amqp_url,
        DATABASE_URL: settings.database_url,
        SECRET_KEY: settings.logins.secret_key,
    }


def _folder(settings: Settings) -> Path:
    return settings.dir / "run" / "agents-have"
