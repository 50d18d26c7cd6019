"""What every command and script does with unreadable arguments, damaged state and closed pipes."""

import os
import subprocess
import sys
from importlib import import_module

import pytest

from hirsel.shared.base.errors import InputError
from hirsel.shared.runtime.settings import load_settings


@pytest.mark.parametrize("script", ["inject", "mq_peek", "launcher", "h3cc", "w3act"])
def test_an_argument_that_is_not_utf8_is_refused(script, tmp_path, capsys):
    main = import_module(f"hirsel.agents.{script}").main
    assert main(["http://me:hunter2@site.test/caf\udce9\x1b", "--dir", str(tmp_path)]) == 2
    assert "'http://xxxxx@site.test/caf\\xe9\\x1b' is not UTF-8" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_data_folder_that_is_not_utf8_is_refused():
    with pytest.raises(InputError, match="not UTF-8"):
        load_settings(environ={"HIRSEL_DIR": "caf\udce9"})


def hirsel(*words, stdout=subprocess.PIPE, **variables):
    command = [sys.executable, "-m", "hirsel", *words]
    return subprocess.run(
        command, stdout=stdout, stderr=subprocess.PIPE, env=variables, text=True, timeout=60
    )


def test_a_damaged_database_is_named(tmp_path):
    (tmp_path / "state.sqlite").write_bytes(b"not a database" * 100)
    done = hirsel("job", "list", "--dir", tmp_path)
    assert done.returncode == 1 and "state.sqlite" in done.stderr and "Traceback" not in done.stderr


def test_a_terminal_without_the_characters_gets_escapes(tmp_path):
    (tmp_path / "job.yaml").write_text("id: café\nseeds: [http://site.test/]\n", "utf-8")
    done = hirsel("check", tmp_path / "job.yaml", PYTHONIOENCODING="ascii")
    assert done.returncode == 0 and "caf\\xe9" in done.stdout


def test_a_closed_pipe_ends_a_command_quietly(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as closed:
        done = hirsel(
            "inject", "http://site.test/", "--dir", tmp_path, stdout=closed, HIRSEL_REQUIRE_AGENTS="no"
        )
    assert (done.returncode, done.stderr) == (1, "")
