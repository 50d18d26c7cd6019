"""Short ways to declare columns and indexes that mean the same on both back ends."""

from typing import Any

import sqlalchemy as sa
from alembic import op

REQUIRED: Any = object()


def _column(name: str, kind: Any, default: Any) -> sa.Column[Any]:
    """A column is required, or may be null (default None), or has a default."""
    if default is REQUIRED or default is None:
        return sa.Column(name, kind, nullable=default is None)
    return sa.Column(name, kind, nullable=False, server_default=sa.literal(default))


def integer(name: str, default: Any = REQUIRED) -> sa.Column[Any]:
    return _column(name, sa.BigInteger, default)


def real(name: str, default: Any = REQUIRED) -> sa.Column[Any]:
    return _column(name, sa.Double, default)


def text(name: str, default: Any = REQUIRED) -> sa.Column[Any]:
    # Compared by bytes, as SQLite does: CDX keys and prefix ranges depend on it.
    return _column(name, sa.Text().with_variant(sa.Text(collation="C"), "postgresql"), default)


def flag(name: str, default: bool = False) -> sa.Column[Any]:
    return _column(name, sa.Boolean, default)


def blob(name: str) -> sa.Column[Any]:
    return _column(name, sa.LargeBinary, REQUIRED)


def numbered_table(name: str, *columns: sa.Column[Any]) -> None:
    """Its ids are never used twice, so a stale message cannot name a new row."""
    number = sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True)
    op.create_table(name, number, *columns, sqlite_autoincrement=True)


def keyed_table(name: str, key: str, *columns: sa.Column[Any]) -> None:
    op.create_table(name, *columns, sa.PrimaryKeyConstraint(*key.split(", ")))


def add_columns(table: str, *columns: sa.Column[Any]) -> None:
    for column in columns:
        op.add_column(table, column)


def keep_no_statistics(*tables: str) -> None:
    """Makes PostgreSQL plan by the indexes, for the columns that these tables have now.

    Statistics would describe launches that have ended. A new launch, and any state that rows only pass through, would
    then seem to have one row, and the planner would read all of a launch to find one URL.
    """
    if op.get_context().dialect.name != "postgresql":
        return
    for table in tables:
        changes = f"""SELECT string_agg('ALTER ' || quote_ident(attname) || ' SET STATISTICS 0', ', ')
                      FROM pg_attribute WHERE attrelid = CAST('{table}' AS regclass) AND attnum > 0
                      AND NOT attisdropped"""
        op.execute(f"DO $$ BEGIN EXECUTE 'ALTER TABLE {table} ' || ({changes}); END $$")


def index(name: str, on: str, where: str = "", *, unique: bool = False) -> None:
    op.execute(
        f"CREATE {'UNIQUE ' if unique else ''}INDEX {name} ON {on}{f' WHERE {where}' if where else ''}"
    )
