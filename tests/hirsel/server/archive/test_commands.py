"""`hirsel serve` and `hirsel access`, as a user runs them."""

import json
import os
import signal
import socket
import stat
import sys
from dataclasses import replace

import pytest

from hirsel.replay import executable
from hirsel.server.owner_token import load_owner_token
from hirsel.shared.base.errors import InputError
from tests.hirsel.server.archive.support import client_of, serve_command
from tests.support.waiting import eventually


def test_serve_crawls_what_is_submitted_and_lists_it(laptop, web):
    settings, site = laptop.settings, web.site()
    site.page("/")
    laptop.env["HIRSEL_RECORDS_URL"] = "http://127.0.0.1:1/behind-a-proxy/"
    with serve_command(laptop, "--no-replay") as (process, said):
        token_file = settings.dir / "token"
        assert stat.S_IMODE(token_file.stat().st_mode) == 0o600
        assert said["Index"].startswith("http://127.0.0.1:")
        assert laptop.query("SELECT url FROM nodes")[0].url == "http://127.0.0.1:1/behind-a-proxy"

        laptop.run("crawl", "--detach", laptop.job([site.url()]))
        token = token_file.read_text().strip()
        with client_of(said["Index"].removesuffix("/cdx"), token) as client:
            assert site.url() in eventually(lambda: client.get("/cdx", params={"url": site.url()}).text)

        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 0
    assert token not in "".join(laptop.output_of(process))
    assert load_owner_token(settings) == token
    assert not laptop.query("SELECT url FROM nodes")


def test_serve_stops_cleanly_even_while_it_starts(laptop):
    with laptop.started("serve", "--port", "0", "--no-replay") as process:
        eventually((laptop.settings.dir / "token").exists, 60)  # made just before the agents start
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0
        with pytest.raises(ProcessLookupError):
            os.killpg(process.pid, 0)


def test_rules_and_keys_take_effect_in_a_running_server(laptop, shelf):
    shelf.add("http://a.test/page", "20200101000000", b"HTTP/1.1 200 OK\r\n\r\n")
    laptop.env["HIRSEL_TOKEN"] = "given"
    with serve_command(laptop, "--no-agents", "--no-replay") as (_, said):
        key = laptop.run("access", "grant", "room").stdout.strip()
        with client_of(said["Index"].removesuffix("/cdx"), key) as client:
            assert client.get("/cdx?url=a.test/page", auth=("any", "given")).text
            laptop.run("access", "withhold", "a.test/*", "--to", "2020", "--reason", "asked\x1b[2J")
            assert not client.get("/cdx?url=a.test/page").text
            assert "asked\\x1b" in laptop.run("access", "list", "a.test/page").stdout
            assert json.loads(laptop.run("access", "list", "--json").stdout)["keys"] == ["room"]
            laptop.run("access", "release", "1")
            assert client.get("/cdx?url=a.test/page").text
            laptop.run("access", "revoke", "room")
            assert client.get("/cdx?url=a.test/page").status_code == 401
    assert not (laptop.settings.dir / "token").exists()


def test_serve_names_what_keeps_it_from_starting(laptop):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in laptop.run("serve", "--port", taken.getsockname()[1], status=1).stderr
    assert "address range" in laptop.run("serve", "--replay-allow", "everyone", status=2).stderr


def test_serve_goes_on_without_pywb(laptop):
    script = (
        "from hirsel.cli.main import main; from hirsel.replay import executable;"
        " executable.MADE_BY_MAKE /= 'no'; main()"
    )
    laptop.env["PATH"] = ""
    with laptop.program(sys.executable, "-c", script, "serve", "--port", "0", "--no-agents") as process:
        eventually(lambda: "Ready" in laptop.output_of(process)[0], 60)
    assert "make replay" in laptop.output_of(process)[1]


def test_pywb_is_found_by_its_setting_or_on_the_path(embedded_settings, tmp_path, monkeypatch):
    folder = tmp_path / "an environment" / "bin"
    folder.mkdir(parents=True)
    (folder / "python").touch()
    (folder / "wayback").touch(0o755)
    monkeypatch.setattr(executable, "MADE_BY_MAKE", tmp_path / "absent")
    monkeypatch.setenv("PATH", str(folder))
    named = replace(embedded_settings, pywb=folder.parent)

    (folder / "wayback").write_text("#!/bin/sh\nanother program")
    assert executable.find_pywb(embedded_settings) is None
    with pytest.raises(InputError, match="HIRSEL_PYWB"):
        executable.find_pywb(named)

    (folder / "wayback").write_text("#!/bin/sh\nfrom pywb.apps.cli import wayback")
    assert executable.find_pywb(embedded_settings) == executable.find_pywb(named) == folder / "python"
