"""The files that deploy a cluster agree with the code. No container is run."""

import json
import re
import shlex
from configparser import ConfigParser
from fnmatch import fnmatch

import pytest
import yaml

from hirsel.cli.commands.node import CONFIGURATION
from hirsel.shared.runtime.agents import AGENTS, OF_THE_SERVER
from hirsel.shared.runtime.settings import NAMES, load_settings
from tests.support.in_process import laptop  # noqa: F401
from tests.support.running import ROOT

DOCKERFILE = (ROOT / "Dockerfile").read_text()
COMPOSE = (ROOT / "compose.yaml").read_text()
SERVICES = yaml.safe_load(COMPOSE)["services"]
NODES = [service for service in SERVICES.values() if "build" in service]


@pytest.fixture
def programs(laptop):  # noqa: F811
    def run_by(*words):
        parsed = ConfigParser(interpolation=None)
        parsed.read_string(laptop.run(*words, "--print").stdout)
        return {name[8:]: parsed[name] for name in parsed if name.startswith("program:")}

    return run_by


def test_the_shipped_configuration_is_what_the_command_prints(laptop):  # noqa: F811
    assert laptop.run("node", "--print").stdout == (ROOT / "supervisord.conf").read_text(), (
        "Run: hirsel node --print > supervisord.conf"
    )


def test_a_node_runs_what_it_is_told(programs):
    chosen = programs(
        "node", "crawl_fetcher=5", "crawling", "spider=0", "server", "--port", 9000, "--no-replay"
    )
    assert chosen["crawl-fetcher"]["numprocs"] == "5"
    assert chosen["server"]["command"] == "hirsel serve --no-agents --host 127.0.0.1 --port 9000 --no-replay"
    assert "indexer" in chosen and not {"spider", "render", "packager"} & set(chosen)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("crawler", "neither a group"),
        ("crawling=2", "only an agent"),
        ("indexer=-1", "from 0 to 64"),
        ("indexer=0", "nothing to run"),
        ("browser --port 9000", "Add `server`"),
        ("server --host example.org", "Give an address"),
        ("server --replay-allow all", "not an address range"),
    ],
)
def test_a_mistake_starts_nothing(laptop, words, cause):  # noqa: F811
    assert cause in laptop.run("node", *words.split(), "--print", status=2).stderr


def test_the_image_and_the_services_each_run_every_agent_once(programs):
    command = json.loads(re.search(r"(?m)^CMD (.*)", DOCKERFILE)[1])
    composed = [name for node in NODES for name in programs(*shlex.split(node["command"])[1:])]
    assert (
        sorted(composed) == sorted(programs(*command[1:])) == sorted({*AGENTS, "server"} - {*OF_THE_SERVER})
    )
    assert f'"{CONFIGURATION}"' in DOCKERFILE


def test_the_image_has_the_files_that_its_scripts_read():
    copied = [source for line in re.findall(r"(?m)^COPY (.*)", DOCKERFILE) for source in line.split()[:-1]]
    let_in = re.findall(r"(?m)^!(.*)", (ROOT / ".dockerignore").read_text())
    assert all(
        (ROOT / source).exists() and any(fnmatch(source, each) for each in let_in) for source in copied
    )
    scripts = re.findall(r"sh (scripts/\S+)", DOCKERFILE)
    read = re.findall(
        r"requirements[\w-]*\.txt|pyproject\.toml", "".join((ROOT / each).read_text() for each in scripts)
    )
    assert scripts and {*scripts, *read} <= set(copied)


def test_settings_are_real_and_secrets_have_no_default():
    assert {name.lower() for name in re.findall(r"HIRSEL_(\w+)", COMPOSE + DOCKERFILE)} <= set(NAMES)
    secrets = re.findall(r"\$\{\w*(?:PASSWORD|KEY|TOKEN)(..)", COMPOSE)
    assert set(secrets) == {":?"}
    for node in NODES:
        filled = {
            name: re.sub(r"\$\{\w+:(?:-(.*?)|\?.*?)\}", lambda found: found[1] or "0f3a", value)
            for name, value in node["environment"].items()
        }
        settings = load_settings(None, filled)
        assert settings.amqp_url and settings.database_url and settings.token and settings.logins.secret_key
    ports = [port for service in SERVICES.values() for port in service.get("ports", ())]
    assert ports and all(port.startswith("127.0.0.1:") for port in ports)


def test_images_are_pinned_and_rabbitmq_is_the_one_that_is_tested():
    tags = dict(service["image"].split(":") for service in SERVICES.values() if "build" not in service)
    assert all(re.fullmatch(r"\d+(\.\d+)+", tag) for tag in tags.values()), tags
    assert f"\nrabbitmq={tags['rabbitmq']}\n" in (ROOT / "scripts/install-peers.sh").read_text()


def test_the_reading_room_s_options_reach_the_server(laptop):  # noqa: F811
    for options in ("--room-host 0.0.0.0 --room-port 9100", "--no-room"):
        assert options in laptop.run("node", "server", *options.split(), "--print").stdout
