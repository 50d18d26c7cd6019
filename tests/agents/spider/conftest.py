import os
import shutil
import subprocess
from pathlib import Path
from sys import executable

import pytest
from uv import find_uv_bin

from hirsel.shared.runtime.spider_kinds import installed
from tests.support.in_process import hirsel, laptop

__all__ = ["hirsel", "laptop"]


@pytest.fixture(scope="session")
def flock_spiders(tmp_path_factory):
    """The folder into which the sample package has been built and installed, with no network."""
    folder = tmp_path_factory.mktemp("spiders")
    source = shutil.copytree(Path(__file__).parent / "flock_spiders", folder / "source")
    offline = ["--offline", "--no-index", "--no-cache", "--no-build-isolation", "--no-deps"]
    install = [find_uv_bin(), "pip", "install", "--python", executable, "--target", folder / "installed"]
    subprocess.run([*install, *offline, source], check=True)
    shutil.rmtree(source)
    return folder / "installed"


@pytest.fixture
def equip(flock_spiders, monkeypatch):
    """Gives an installation the sample package, for commands in this process and in others."""

    def equip(hirsel):
        hirsel.env["PYTHONPATH"] += f"{os.pathsep}{flock_spiders}"

    monkeypatch.syspath_prepend(flock_spiders)
    installed.cache_clear()
    yield equip
    installed.cache_clear()
