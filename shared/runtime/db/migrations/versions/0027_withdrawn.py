"""Marks the WARCs of deleted captures, and the packages whose store was named on the command line."""

from hirsel.shared.runtime.db.migrations.columns import add_columns, flag, index

revision = "0027"
down_revision = "0026"


def upgrade() -> None:
    add_columns("warcs", flag("withdrawn"))
    index("warcs_withdrawn", "warcs (id)", "withdrawn")
    add_columns("packages", flag("store_was_named"))
