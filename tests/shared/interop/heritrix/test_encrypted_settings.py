"""A sync with W3ACT rewrites a seed's settings, and must not leave their secrets in clear."""

from contextlib import closing

from hirsel.shared.frontier import seeds
from hirsel.shared.frontier.admit.w3act_targets import SeedRule
from hirsel.shared.frontier.launch.new_launches import start_or_join
from hirsel.shared.interop.heritrix.w3act_sync import sync
from hirsel.shared.jobs.load import job_from_data
from hirsel.shared.runtime.db import database

SEED = "http://fold.test/news/"
SECRETS = {
    "password": "hunter1",
    "cookies": "fold.test\tFALSE\t/\tFALSE\t0\tsession\thunter2\n",
    "behavior_parameters": {"pin": "hunter3"},
    "proxy": "b:hunter4@localhost:1",
}


def launch(db, name, **secrets):
    job = job_from_data({"id": name, "seeds": [{"url": SEED, "username": "ada", **secrets}]}, "job").job
    with db.write() as tx:
        start_or_join(tx, job)
    return job.seeds[0].settings


def stored(db):
    with db.read() as tx:
        ids = tx.column("SELECT id FROM seeds")
        return repr(tx.all("SELECT * FROM profiles")), [
            each.settings for each in seeds.load(tx, ids).values()
        ]


def test_a_sync_leaves_secrets_encrypted(embedded_settings):
    with closing(database.open_database(embedded_settings)) as db:
        launch(db, "w3act-7", **SECRETS)
        assert [sync(db, [SeedRule(7, SEED, "subdomains", 600, False)]) for _ in range(2)] == [1, 0]
        rows, (settings,) = stored(db)
    assert "hunter" not in rows
    assert (settings.password, settings.scope.covers) == ("hunter1", "subdomains")
