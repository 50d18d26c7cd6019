from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from hirsel.shared.base.errors import HirselError
from hirsel.shared.frontier import seeds
from hirsel.shared.frontier.profiles import settings_in
from hirsel.shared.frontier.urls import read_extra
from hirsel.shared.jobs.load import job_from_data
from hirsel.shared.runtime.db.database import driver_for, open_database
from hirsel.shared.runtime.db.migrations import fresh, revisions, upgrade
from hirsel.shared.runtime.encrypted_settings import decrypted
from hirsel.shared.runtime.secrets import Keyring, WrongKey


def test_the_first_schema_is_brought_up_to_date_with_its_rows(settings):
    driver = driver_for(settings)
    upgrade(driver, Keyring(settings), revisions()[0])
    with closing(driver.connect()) as old:
        old.begin(write=True, durable=True)
        old.execute("INSERT INTO jobs (id, name, tags, created_at) VALUES ('old', 'Old', '[]', 0)", {})
        old.commit(set())
    with closing(open_database(settings)) as db, db.read() as tx:
        assert tx.column("SELECT name FROM jobs") == ["Old"]
    assert driver.revision() == revisions()[-1]


@pytest.mark.parametrize("dialect", fresh.DIALECTS)
def test_the_sql_for_a_new_database_is_that_of_the_migrations(dialect):
    assert fresh.script_path(dialect).read_text() == fresh.script_for(dialect), "run: make schemas"


@pytest.mark.parametrize(
    ("revision", "why"), [("9999", "newer Hirsel"), ("0018", "before the first release")]
)
def test_a_database_that_no_migration_leads_on_from_is_refused(settings, revision, why):
    with closing(open_database(settings)) as db, db.write() as tx:
        tx.run("UPDATE alembic_version SET version_num = :revision", revision=revision)
    with pytest.raises(HirselError, match=why):
        open_database(settings)


SECRETS = {
    "password": "hunter1",
    "cookies": "a.test\tFALSE\t/\tFALSE\t0\tsession\thunter2\n",
    "behavior_parameters": {"pin": "hunter3"},
    "proxy": "b:hunter4@localhost:1",
    "policy": {"proxy_rules": [{"proxy_url": "socks5://c:hunter5@localhost:2"}]},
}


def leave_secrets_in_clear(settings):
    """Makes a database as the first release could leave it, and returns its profiles."""
    given = [{"url": "http://a.test/", "username": "ada", key: value} for key, value in SECRETS.items()]
    profiles = [
        seeds.to_json(job_from_data({"seeds": [seed]}, "job").job.seeds[0].settings) for seed in given
    ]
    driver = driver_for(settings)
    upgrade(driver, Keyring(settings), "0019")
    with closing(driver.connect()) as old:
        old.begin(write=True, durable=True)
        old.insert("profiles", [{"launch_id": 1, "settings": each} for each in profiles])
        seed = {"launch_id": 1, "profile_id": 1, "url": "u", "url_key": 1, "given": "u"}
        old.insert("seeds", [seed | {"userinfo": "a:hunter6"}])
        numbers = (
            "launch_id",
            "seed_id",
            "origin_id",
            "key",
            "tier",
            "priority",
            "rank",
            "cost",
            "hops",
            "hops_off",
        )
        url = dict.fromkeys(numbers, 1) | {"path": "", "url": "u", "state": "queued"}
        extra = '{"repeats":2,"headers":{"Cookie":"hunter7","Authorization":"hunter8","Accept":"*/*"}}'
        old.insert("urls", [url | {"extra": extra}])
        old.commit(set())
    return profiles


def test_an_upgrade_encrypts_the_secrets_that_were_left_in_clear(settings):
    profiles = leave_secrets_in_clear(settings)
    with closing(open_database(settings)) as db, db.read() as tx:
        assert "hunter" not in repr(
            [tx.all(f"SELECT * FROM {name}") for name in ("profiles", "seeds", "urls")]
        )
        stored = tx.column("SELECT settings FROM profiles ORDER BY id")
        assert [seeds.to_json(decrypted(tx.keyring, settings_in(tx, each))) for each in stored] == profiles
        assert tx.keyring.decrypt(tx.value("SELECT userinfo FROM seeds")) == "a:hunter6"
        extra = read_extra(tx.value("SELECT extra FROM urls"))
        assert (extra.repeats, extra.headers["Accept"]) == (2, "*/*")
        assert list(map(tx.keyring.decrypt, extra.headers.values())) == ["hunter7", "hunter8", "*/*"]


def test_an_upgrade_that_cannot_encrypt_changes_nothing(embedded_settings):
    leave_secrets_in_clear(embedded_settings)
    (embedded_settings.dir / "secret.key").mkdir()
    with pytest.raises(WrongKey):
        open_database(embedded_settings)
    assert driver_for(embedded_settings).revision() == "0019"
    (embedded_settings.dir / "secret.key").rmdir()
    with closing(open_database(embedded_settings)) as db, db.read() as tx:
        assert "hunter" not in tx.value("SELECT userinfo FROM seeds")


def test_commands_that_start_together_migrate_once(hirsel):
    hirsel.settings.dir.joinpath("state.sqlite").touch()
    with ThreadPoolExecutor(3) as threads:
        outputs = list(threads.map(lambda _: hirsel.run("job", "list").stdout, range(3)))
    assert all(output.startswith("JOB") for output in outputs)
