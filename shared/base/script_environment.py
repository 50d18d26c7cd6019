"""Lets any Python start a script in agents/. So this file must use no third-party library and no new syntax."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

_ROOT = Path(__file__).resolve().parents[2]
_OLDEST_PYTHON = (3, 11)
_LIBRARIES = ("msgspec", "ada_url", "urlcanon", "cronsim", "pika", "psycopg", "yaml", "requests")


def enter() -> None:
    """Returns if this Python can run Hirsel. Otherwise restarts the script in .venv, or exits with advice."""
    if sys.version_info[:2] < _OLDEST_PYTHON:
        lack = "is older than Python {}.{}".format(*_OLDEST_PYTHON)
    else:
        missing = [name for name in _LIBRARIES if find_spec(name) is None]
        if not missing:
            return
        lack = "lacks Hirsel's libraries ({})".format(", ".join(missing))
    python = _ROOT / ".venv" / "bin" / "python"
    if os.access(python, os.X_OK) and Path(sys.executable) != python:
        os.execv(python, [str(python), *sys.argv])
    sys.exit(
        f"{Path(sys.argv[0]).name} cannot run: {sys.executable} {lack}."
        f" Run `make setup` in {_ROOT}, or use the Python that Hirsel is installed in."
    )
