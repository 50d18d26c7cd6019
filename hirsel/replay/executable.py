"""Finding the Python that has pywb. Its pinned libraries conflict with ours, so it is never imported here."""

import shutil
from pathlib import Path

from hirsel.shared.base.errors import InputError
from hirsel.shared.runtime.settings import Settings

MADE_BY_MAKE = Path(__file__).parents[2] / ".tools" / "pywb" / "bin" / "wayback"
NOT_INSTALLED = "Replay is off, as pywb is not installed. Run `make replay`, or set HIRSEL_PYWB."


def find_pywb(settings: Settings) -> Path | None:
    """The Python interpreter that has pywb, found through its `wayback` command."""
    if settings.pywb:
        named = settings.pywb / "bin" / "wayback" if settings.pywb.is_dir() else settings.pywb
        if python := _interpreter_of(named):
            return python
        raise InputError(
            f"HIRSEL_PYWB: {named} is not pywb's `wayback` command. Name that, or its environment."
        )
    on_path = shutil.which("wayback")
    return _interpreter_of(MADE_BY_MAKE) or (_interpreter_of(Path(on_path)) if on_path else None)


def _interpreter_of(command: Path) -> Path | None:
    try:
        with command.open("rb") as file:
            script = file.read(4096).decode(errors="replace")
    except OSError:
        return None
    if not script.startswith("#!") or "pywb" not in script:  # other programs are called wayback too
        return None
    # The first line names a shell where the path to Python is long or has spaces.
    candidates = (Path(script[2:].partition("\n")[0].strip()), command.resolve().with_name("python"))
    return next((path for path in candidates if path.name.startswith("python") and path.is_file()), None)
