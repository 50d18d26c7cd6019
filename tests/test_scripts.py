"""The operators' scripts, started by a Python that Hirsel is not installed in."""

import shutil
import subprocess
import sys
import venv

import pytest

from tests.support.running import ROOT

SCRIPTS = sorted(path.name for path in (ROOT / "agents").glob("*.py") if path.read_text().startswith("#!"))


@pytest.fixture
def checkout(tmp_path):
    for folder in ("hirsel", "agents", "shared"):
        shutil.copytree(ROOT / folder, tmp_path / folder, symlinks=True)
    venv.create(tmp_path / "bare", symlinks=True)
    return tmp_path


def help_of(checkout, script):
    command = [checkout / "bare/bin/python", checkout / "agents" / script, "--help"]
    return subprocess.run(command, env={}, capture_output=True, text=True, timeout=60)


def test_a_script_finds_its_environment_or_says_how_to_make_one(checkout):
    assert "inject.py" in SCRIPTS
    for script in SCRIPTS:
        done = help_of(checkout, script)
        assert done.returncode == 1 and "Traceback" not in done.stderr
        assert "lacks Hirsel's libraries" in done.stderr and f"`make setup` in {checkout}" in done.stderr
    (checkout / ".venv").symlink_to(sys.prefix)
    done = help_of(checkout, "inject.py")
    assert (done.returncode, done.stdout[:16]) == (0, "usage: inject.py"), done.stderr
    (checkout / ".venv").unlink()
    venv.create(checkout / ".venv", symlinks=True)  # as after an install that failed
    assert "`make setup`" in help_of(checkout, "inject.py").stderr
