"""Keeps what guesses have shown about each origin."""

from hirsel.shared.runtime.db.migrations.columns import add_columns, keep_no_statistics, text

revision = "0024"
down_revision = "0023"


def upgrade() -> None:
    add_columns("origins", text("guesses", None))
    keep_no_statistics("origins")
