"""Adds a hash of how far a seed's settings reach, so that a crawl with a new scope is not published unasked."""

from hirsel.shared.runtime.db.migrations.columns import add_columns, integer

revision = "0035"
down_revision = "0034"


def upgrade() -> None:
    add_columns("profiles", integer("reach", None))  # earlier rows get theirs when they are published
