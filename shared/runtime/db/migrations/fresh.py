"""The migrations' SQL, written out by `make schemas`, so that a new database costs no import of Alembic."""

import hashlib
import sqlite3
from contextlib import closing
from io import StringIO
from pathlib import Path

from hirsel.shared.runtime.db.drivers import Driver

_FOLDER = Path(__file__).parent
DIALECTS = ("sqlite", "postgresql")


def create(driver: Driver) -> bool:
    """False, with nothing done, if the migrations have changed since their SQL was written."""
    heading, _, script = script_path(driver.dialect).read_text().partition("\n")
    if heading != _heading():
        return False
    connection = driver.connect()
    try:
        connection.begin(write=True, durable=True)
        if driver.revision() is None:  # another process may have had its turn first
            for statement in filter(str.strip, script.split(";\n")):
                connection.execute(statement, {})
        connection.commit(set())
    finally:
        connection.close()
    return True


def script_path(dialect: str) -> Path:
    return _FOLDER / f"fresh_{dialect}.sql"


def script_for(dialect: str) -> str:
    from alembic import command
    from alembic.config import Config

    written = StringIO()
    config = Config(output_buffer=written, attributes={"dialect": dialect})
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    command.upgrade(config, "head", sql=True)
    lines = (line for line in written.getvalue().splitlines() if not line.startswith("--"))
    script = "\n".join(lines)
    statements = _outcome_of(script) if dialect == "sqlite" else script.split(";\n")
    return _heading() + "\n" + "".join(f"{' '.join(each.split())};\n" for each in statements if each.strip())


def _outcome_of(script: str) -> list[str]:
    """Statements that make the final schema directly, since SQLite parses all of it again at each ALTER TABLE."""
    with closing(sqlite3.connect(":memory:")) as made:
        made.executescript(script)
        schema = made.execute("SELECT sql FROM sqlite_master WHERE name NOT LIKE 'sqlite%' ORDER BY rowid")
        rows = (line for line in made.iterdump() if line.startswith("INSERT") and "sqlite_" not in line)
        return [*(sql for (sql,) in schema), *(line.removesuffix(";") for line in rows)]


def _heading() -> str:
    sources = [*sorted(_FOLDER.glob("versions/[0-9]*.py")), _FOLDER / "columns.py", _FOLDER / "tallies.py"]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    return f"-- Written by `make schemas` from the migrations whose digest is {digest[:16]}."


if __name__ == "__main__":
    for name in DIALECTS:
        script_path(name).write_text(script_for(name))
