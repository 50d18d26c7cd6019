"""Versions of the schema. A released migration is never edited: add the next number instead."""

from pathlib import Path

from hirsel.shared.base.errors import HirselError
from hirsel.shared.runtime.db.drivers import Driver

_FOLDER = Path(__file__).parent


def revisions() -> list[str]:
    """Read from the files' names, so that an up-to-date database costs no import of Alembic."""
    return sorted(path.name[:4] for path in (_FOLDER / "versions").glob("[0-9]*.py"))


def bring_up_to_date(driver: Driver) -> str | None:
    """Returns the revision that it had."""
    from hirsel.shared.runtime.db.migrations import fresh

    current, known = driver.revision(), revisions()
    if current == known[-1] or (current is None and fresh.create(driver)):
        return current
    if current is not None and current not in known:
        raise HirselError(
            f"A newer Hirsel has written to {driver.name} (schema {current}). Upgrade this one."
        )
    upgrade(driver, known[-1])
    return current


def upgrade(driver: Driver, revision: str) -> None:
    from alembic import command
    from alembic.config import Config

    engine = driver.engine()
    try:
        with engine.begin() as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
            command.upgrade(config, revision)
    finally:
        engine.dispose()
