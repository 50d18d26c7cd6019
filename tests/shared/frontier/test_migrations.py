from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from hirsel.shared.base.errors import HirselError
from hirsel.shared.runtime.db.database import driver_for, open_database
from hirsel.shared.runtime.db.migrations import fresh, revisions, upgrade


def test_the_first_schema_is_brought_up_to_date_with_its_rows(settings):
    driver = driver_for(settings)
    upgrade(driver, revisions()[0])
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


def test_a_database_from_a_newer_version_is_refused(settings):
    with closing(open_database(settings)) as db, db.write() as tx:
        tx.run("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(HirselError, match="newer Hirsel"):
        open_database(settings)


def test_commands_that_start_together_migrate_once(hirsel):
    hirsel.settings.dir.joinpath("state.sqlite").touch()
    with ThreadPoolExecutor(3) as threads:
        outputs = list(threads.map(lambda _: hirsel.run("job", "list").stdout, range(3)))
    assert all(output.startswith("JOB") for output in outputs)
