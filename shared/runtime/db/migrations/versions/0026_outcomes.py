"""Stores how long each launch has stood idle, and how each change through the API ended."""

from alembic import op

from hirsel.shared.runtime.db.migrations.columns import add_columns, real, text

revision = "0026"
down_revision = "0025"


def upgrade() -> None:
    add_columns("launches", real("idle_seconds", 0))
    add_columns("api_changes", text("outcome", "done"))
    op.execute(
        "UPDATE api_changes SET outcome = 'failed' WHERE detail = 'It failed, perhaps part of the way through.'"
    )
