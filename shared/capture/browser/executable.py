"""Finding Chromium, without starting it."""

from pathlib import Path
from shutil import which

from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.runtime.settings import Settings

NO_BROWSER = "no browser was found. Chromium must be installed on the server"
NAME_BROWSER = Remedy(Action.CHECK_SETTING, "HIRSEL_CHROMIUM")
_NAMES = (
    "chromium",
    "chromium-browser",
    "google-chrome-stable",
    "google-chrome",
    "chrome",
    "chromium-headless-shell",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)


def find_chromium(settings: Settings) -> Path | None:
    named = settings.browser.chromium
    names = (str(Path(named).expanduser()),) if named else _NAMES
    return next((Path(path) for name in names if (path := which(name))), None)
