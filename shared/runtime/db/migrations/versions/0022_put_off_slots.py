"""A slot may wait for the launch before it, and says what became of it. Saved schedules may predate that choice."""

from alembic import op

from hirsel.shared.runtime.db.migrations.columns import flag, text

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    op.add_column("slots", text("fate", "missed"))  # where there was trouble
    op.add_column("slots", flag("waiting"))
    # A flag, since a document may be sealed, and so cannot be changed here.
    op.add_column("saved", flag("predates_wait"))
    op.execute("UPDATE saved SET predates_wait = TRUE WHERE kind = 'schedule'")
