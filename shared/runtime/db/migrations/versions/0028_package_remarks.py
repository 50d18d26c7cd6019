"""Stores why a package waits or has stopped as a cause and a remedy, so that the console can word the remedy."""

from hirsel.shared.runtime.db.migrations.columns import add_columns, text

revision = "0028"
down_revision = "0027"


def upgrade() -> None:
    add_columns("packages", text("remark", None))
