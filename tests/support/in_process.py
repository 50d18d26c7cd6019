"""Fixtures that spare a test the start of a new process for each command that runs no agents."""

import io
import os
import subprocess
from contextlib import chdir, redirect_stderr, redirect_stdout
from unittest.mock import patch

import pytest

from hirsel.cli.main import app_for
from hirsel.shared.base.terminal import run_command
from tests.support.running import Hirsel


class InProcess(Hirsel):
    def run(self, *words, status=0, timeout=200):
        if words[0] == "crawl":
            return super().run(*words, status=status, timeout=timeout)
        out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
        with (
            patch.dict(os.environ, self.env, clear=True),
            chdir(self.folder),
            redirect_stdout(out),
            redirect_stderr(err),
        ):
            code = run_command(
                lambda arguments: app_for(arguments)(arguments) or 0, [str(word) for word in words]
            )
        done = subprocess.CompletedProcess(
            words, code, *(each.buffer.getvalue().decode() for each in (out, err))
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done


@pytest.fixture
def hirsel(settings, tmp_path):
    return InProcess(settings, tmp_path)


@pytest.fixture
def laptop(embedded_settings, tmp_path):
    return InProcess(embedded_settings, tmp_path)
