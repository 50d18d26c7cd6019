"""Commands that leave work to agents, where none would do it."""

import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from hirsel.shared.frontier.presence import presence
from hirsel.shared.runtime.heartbeats import registry
from hirsel.shared.runtime.services import open_services
from hirsel.shared.runtime.settings import LoginsSettings
from tests.support.running import ROOT
from tests.support.waiting import eventually

SEED = "http://127.0.0.1:9/"
REQUEST = json.dumps({"url": SEED, "appid": "farm", "crawlid": "c"})


@pytest.fixture
def user(laptop, monkeypatch):
    """With the default settings, which the other tests relax."""
    del laptop.env["HIRSEL_REQUIRE_AGENTS"]
    monkeypatch.setattr("hirsel.shared.frontier.handover.STARTING_TIME", 0)
    return laptop


def commands(user):
    return [("launch", user.job([SEED])), ("inject", SEED), ("feed", REQUEST)]


def as_a_cluster(settings):
    return replace(settings, amqp_url="amqp://127.0.0.1:9/", database_url="postgresql://127.0.0.1:9/none")


def test_work_in_a_folder_that_no_agent_serves_is_no_success(user):
    for words in [*commands(user), ("crawl", "--detach", user.job([SEED], "detached"))]:
        done = user.run(*words, status=1)
        assert "No agent is running" in done.stderr and "HIRSEL_DATABASE_URL" in done.stderr
        assert "Sent" not in done.stdout and "with the agents" not in done.stdout
    assert "no other crawler" in user.run("launch", "FC-3-uris-to-crawl", user.job([SEED]), status=1).stderr


def test_with_agents_running_it_is_one(user):
    with presence(user.settings):
        for words in commands(user):
            assert user.run(*words).stderr == ""
    assert "waits for `hirsel serve`" in user.run("inject", SEED).stderr
    user.run("launch", user.job([SEED], "later"), status=1)


def test_an_injected_url_is_fetched_by_agents_that_start_later(user, web):
    site = web.site()
    site.page("/")
    user.run("inject", site.url(), status=1)
    with user.started("serve", "--port", 0, "--no-replay"):
        eventually(lambda: site.asked("/"), 60)


def test_a_checkpoint_needs_agents_that_preserve(user, web, tmp_path):
    site = web.site()
    site.page("/")
    user.crawl([site.url()])
    words = ("preserve", "job", "--store", tmp_path / "store", "--detach")
    assert "No agent is running" in user.run(*words, status=1).stderr
    with presence(user.settings), open_services(user.settings) as services:
        for name, status in (("indexer", 1), ("packager", 0)):
            with services.db.write() as tx:
                registry.check_in(
                    tx, registry.AgentIdentity(name, name, "here", 1), 0, registry.AgentStatus(0, 0, {}, [])
                )
            user.run(*words, status=status)


def test_a_clusters_folder_gets_no_second_installation(user):
    with presence(as_a_cluster(user.settings)):
        for words in [*commands(user), ("crawl", "--detach", user.job([SEED]))]:
            assert "belong to a cluster" in user.run(*words, status=2).stderr
    assert not list(user.settings.dir.glob("*.sqlite"))
    with presence(user.settings):  # the folder is given over to one machine's agents
        user.run("inject", SEED)


def test_a_launcher_without_the_agents_key_stores_no_secret_under_a_weaker_one(user):
    with presence(replace(user.settings, logins=LoginsSettings(secret_key="a long random text"))):
        secret = user.job([SEED], "secret", proxy="http://ann:fleece@127.0.0.1:9")
        assert "HIRSEL_SECRET_KEY" in user.run("launch", secret, user.job([SEED], "plain"), status=1).stderr
        assert [row.job_id for row in user.query("SELECT job_id FROM launches")] == ["plain"]
        assert not (user.settings.dir / "secret.key").exists()
        user.env["HIRSEL_SECRET_KEY"] = "a long random text"
        user.run("launch", secret)


def test_the_crontab_as_shipped_tells_cron_that_its_urls_were_left_out(user):
    text = (ROOT / "crontab").read_text()
    variables = {name: value.strip('"') for name, value in re.findall(r"(?m)^(\w+)=(.*)", text)}
    assert {"HIRSEL_AMQP_URL", "HIRSEL_DATABASE_URL", "HIRSEL_SECRET_KEY"} <= variables.keys()
    variables |= {"HIRSEL": Path(sys.executable).with_name("hirsel"), "HIRSEL_DIR": user.settings.dir}
    variables |= {"HIRSEL_JOBS": user.job([SEED], schedule="every 1 day").parent}
    line = re.search(r"(?m)^\* \* \* \* \* (.*)", text)[1]
    with presence(as_a_cluster(user.settings)):
        done = subprocess.run(line, shell=True, env=user.env | variables, capture_output=True, text=True)
    assert done.returncode == 2 and "HIRSEL_DATABASE_URL" in done.stdout
    assert (user.settings.dir / "launcher.log").read_text() == done.stdout
