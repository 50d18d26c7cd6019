"""Marks a launch's block that is being removed, which takes many transactions in a large launch."""

from hirsel.shared.runtime.db.migrations.columns import add_columns, real

revision = "0030"
down_revision = "0029"


def upgrade() -> None:
    # Once set, the block no longer applies. Its launch cannot finish before this time.
    add_columns("blocks", real("lifting_until", None))
