"""The real web applications that scripts/install-web-apps.sh has fetched."""

from pathlib import Path

from tests.hirsel.replay.conftest import missing

TOOLS = Path(__file__).resolve().parents[2] / ".tools"


def app_file(path):
    if not (TOOLS / path).exists():
        missing(f"{path} (from scripts/install-web-apps.sh)")
    return (TOOLS / path).read_bytes()
