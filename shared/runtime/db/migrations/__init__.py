"""Versions of the schema. A released migration is never edited: add the next number instead."""

from pathlib import Path

from hirsel.shared.base.errors import HirselError
from hirsel.shared.runtime.db.drivers import Driver
from hirsel.shared.runtime.secrets import Keyring

_FOLDER = Path(__file__).parent


def revisions() -> list[str]:
    """Read from the files' names, so that an up-to-date database costs no import of Alembic."""
    return sorted(path.name[:4] for path in (_FOLDER / "versions").glob("[0-9]*.py"))


def why_unusable(revision: str | None, database: str) -> tuple[str, str] | None:
    """The cause and the remedy, if no migration leads on from this revision."""
    known = revisions()
    if revision is None or revision in known:
        return None
    if revision < known[0]:
        return (
            f"A Hirsel from before the first release has written to {database} (schema {revision}).",
            f"Open it once with the first release, which brings it to schema {known[0]}, or start afresh.",
        )
    return f"A newer Hirsel has written to {database} (schema {revision}).", "Upgrade this one."


def bring_up_to_date(driver: Driver, keyring: Keyring) -> None:
    from hirsel.shared.runtime.db.migrations import fresh

    current, latest = driver.revision(), revisions()[-1]
    if current == latest or (current is None and fresh.create(driver)):
        return
    if why := why_unusable(current, driver.name):
        raise HirselError(" ".join(why))
    upgrade(driver, keyring, latest)


def upgrade(driver: Driver, keyring: Keyring, revision: str) -> None:
    from alembic import command
    from alembic.config import Config

    engine = driver.engine()
    try:
        with engine.begin() as connection:
            config = Config(attributes={"connection": connection, "keyring": keyring})
            config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
            command.upgrade(config, revision)
    finally:
        engine.dispose()
