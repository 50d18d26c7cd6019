"""Whatever goes wrong on the way, the result is that of an unbroken run."""

import os
import re
import shutil
import signal
import sys
import traceback
from dataclasses import replace
from itertools import chain

import pytest

from hirsel.agents.cdx_merger import merge_here
from hirsel.agents.packager.local_files import clear_all
from hirsel.cli.preservation_chain import STEPS
from hirsel.shared.preservation import packages, requests, stages
from hirsel.shared.preservation.agent_loop import work_on
from hirsel.shared.preservation.orders import orders_for
from hirsel.shared.runtime.db.database import Database
from hirsel.shared.runtime.services import open_services
from hirsel.shared.runtime.settings import PreservationSettings
from hirsel.shared.runtime.stores.folder import FolderStore
from tests.shared.preservation.support import DUTY_OF, files_under, local_warcs, outcome, statuses


def with_holdings(hirsel):
    folder = hirsel.settings.dir / "repository"
    hirsel.env["HIRSEL_REPOSITORY"] = str(folder)
    hirsel.settings = replace(hirsel.settings, preservation=PreservationSettings(repository=folder))


@pytest.fixture
def unbroken(crawled, store, tmp_path):
    """Its outcome. The installation is then put back to the checkpoint."""
    with_holdings(crawled)
    with open_services(crawled.settings) as services, services.db.write() as tx:
        requests.checkpoint_job(tx, "first", str(store), delete_local=True)
    shutil.copytree(crawled.settings.dir, tmp_path / "before", ignore=shutil.ignore_patterns("run"))
    crawled.run("preserve", "first")
    expected = outcome(crawled, store)
    assert expected["held"]
    assert not [name for name in expected["local"] if name.startswith("first")]
    for folder in (store, crawled.settings.dir):
        shutil.rmtree(folder)
    (tmp_path / "before").rename(crawled.settings.dir)
    return expected


def die_at_each_new_step(deaths):
    """A step is a commit, or a change to a file, as reached by one path through the code."""
    seen = set(deaths.read_text().splitlines())

    ours = re.compile("/shared/|/hirsel/agents/")

    def step(moment):
        frames = ((frame.f_code.co_filename, line) for frame, line in traceback.walk_stack(sys._getframe()))
        path = [f"{name.rpartition('/')[2]}:{line}" for name, line in frames if ours.search(name)]
        if (place := " ".join([moment, *path])) not in seen and "locks.py" not in place:
            with deaths.open("a") as noted:
                noted.write(place + "\n")
            os.kill(os.getpid(), signal.SIGKILL)

    def fatal(function):
        def call(*arguments, **options):
            if "dir_fd" in options:  # one of the many files of a folder that is being removed
                return function(*arguments, **options)
            result = function(*arguments, **options)
            step(function.__name__)
            return result

        return call

    for name in ("fsync", "rename", "replace", "link", "unlink"):
        setattr(os, name, fatal(getattr(os, name)))
    write = Database.write

    class Writing:
        def __init__(self, db, **options):
            self.inner = write(db, **options)

        def __enter__(self):
            return self.inner.__enter__()

        def __exit__(self, *error):
            step("before commit")
            self.inner.__exit__(*error)
            step("after commit")

    Database.write = lambda db, **options: Writing(db, **options)


def be_each_agent(settings):
    with open_services(settings) as services:
        for _ in stages.STAGES:
            with services.db.read() as tx:
                (package,) = packages.where(tx, "TRUE")
            merge_here(services)
            for order in orders_for(services, package):
                work_on(services, DUTY_OF[stages.AGENT_AT[package.stage]], order.message)
        clear_all(services)


def run_through_every_death(settings, deaths):
    deaths.touch()
    status = None
    while status != 0:
        if not (child := os.fork()):
            try:
                die_at_each_new_step(deaths)
                be_each_agent(settings)
                os._exit(0)
            finally:
                traceback.print_exc()
                os._exit(1)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -signal.SIGKILL)
    steps = [step.__module__.rpartition(".")[2] for step in STEPS.values()]
    assert all(f" {module}.py:" in deaths.read_text() for module in (*steps, "repository", "local_files"))


def test_each_agent_is_killed_at_each_of_its_steps(crawled, store, unbroken, tmp_path):
    run_through_every_death(crawled.settings, tmp_path / "deaths")
    assert outcome(crawled, store) == unbroken


def test_a_corrupted_transfer_stops_the_package_and_deletes_nothing(crawled, store, unbroken, monkeypatch):
    write, before = FolderStore._write, local_warcs(crawled)
    for folder in ("warcs/", "logs/", "sips/", "cdx/"):

        def corrupting(self, key, pieces, size, folder=folder):
            first = next(pieces := iter(pieces))
            write(self, key, chain([bytes([first[0] ^ key.startswith(folder)]), first[1:]], pieces), size)

        with monkeypatch.context() as patch:
            patch.setattr(FolderStore, "_write", corrupting)
            assert "damaged on its way" in crawled.run("preserve", "first", status=1).stderr
        assert statuses(crawled)[0]["state"] == "stopped"
        assert local_warcs(crawled) == before
        assert not [key for key in files_under(store) if key.startswith(folder)]
    crawled.run("preserve", "first")
    assert outcome(crawled, store) == unbroken


def test_the_store_is_away_for_a_while_at_each_stage(crawled, store, unbroken):
    away, waited = store.with_name("away"), []
    with open_services(crawled.settings) as services:

        def step():
            with services.db.read() as tx:
                (package,) = packages.where(tx, "TRUE")
            merge_here(services)
            for order in orders_for(services, package):
                work_on(services, DUTY_OF[stages.AGENT_AT[package.stage]], order.message)
            return package.stage

        while step() != stages.DONE:
            store.rename(away)
            stage = step()
            clear_all(services)
            (package,) = statuses(crawled)
            if stage != stages.DONE:
                assert (package["stage"], package["state"]) == (stage, "waiting")
                assert "cannot be used" in package["waits_for"]
                waited.append(stage)
            assert not store.exists()
            away.rename(store)
        clear_all(services)
    assert waited == list(stages.STAGES[2:-1])
    assert outcome(crawled, store) == unbroken
