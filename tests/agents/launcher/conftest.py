import json
import os

import pytest

from hirsel.agents.launcher import main
from hirsel.shared.curation.schedules.missed import missed_launches
from hirsel.shared.runtime.services import open_services
from tests.support.in_process import hirsel, laptop

__all__ = ["hirsel", "laptop"]


class Launcher:
    """The launcher in this process, over a folder of its own. No agents run, so nothing is fetched."""

    def __init__(self, settings, folder, capsys, monkeypatch):
        self.settings, self.folder, self._capsys = settings, folder, capsys
        folder.mkdir()
        for name in [name for name in os.environ if name.startswith("HIRSEL_")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("HIRSEL_DIR", str(settings.dir))
        monkeypatch.setenv("HIRSEL_REQUIRE_AGENTS", "no")
        monkeypatch.setenv("HIRSEL_AMQP_URL", settings.amqp_url or "")
        monkeypatch.setenv("HIRSEL_DATABASE_URL", settings.database_url or "")

    def job(self, file, schedule=None, **settings):
        path = self.folder / f"{file}.yaml"
        path.write_text(json.dumps({"seeds": ["http://127.0.0.1:9/"], "schedule": schedule, **settings}))
        return path

    def run(self, *words, status=0):
        found = main(list(map(str, words)))
        printed = self._capsys.readouterr()
        assert found == status, printed
        return printed.out + printed.err

    def at(self, time, *words, status=0):
        return self.run(self.folder, "--timestamp", time, *words, status=status)

    def sql(self, statement, **parameters):
        with open_services(self.settings) as services, services.db.write() as tx:
            return [tuple(row) for row in tx.all(statement, **parameters)]

    def launches(self):
        return self.sql("SELECT job_id, state FROM launches ORDER BY job_id, number")

    def missed(self, since=0):
        with open_services(self.settings) as services, services.db.read() as tx:
            return missed_launches(tx, since)


@pytest.fixture
def launcher(embedded_settings, tmp_path, capsys, monkeypatch):
    return Launcher(embedded_settings, tmp_path / "jobs", capsys, monkeypatch)


@pytest.fixture
def either_launcher(settings, tmp_path, capsys, monkeypatch):
    return Launcher(settings, tmp_path / "jobs", capsys, monkeypatch)
