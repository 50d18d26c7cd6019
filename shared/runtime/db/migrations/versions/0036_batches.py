"""Records what is left to do of a large launch, stop or deletion, which each take many transactions."""

from hirsel.shared.runtime.db.migrations.columns import (
    add_columns,
    blob,
    index,
    integer,
    keep_no_statistics,
    keyed_table,
    numbered_table,
    real,
)

revision = "0036"
down_revision = "0035"


def upgrade() -> None:
    add_columns("launches", real("backlog_due_at", None), integer("seeds_to_come", 0))
    index("launches_with_backlog", "launches (backlog_due_at)", "backlog_due_at IS NOT NULL")
    numbered_table("seed_batches", integer("launch_id"), blob("seeds"))
    index("seed_batches_by_launch", "seed_batches (launch_id, id)")
    numbered_table("seeds_to_clear", integer("launch_id"), integer("seed_id"))
    index("seeds_to_clear_by_launch", "seeds_to_clear (launch_id)")
    keyed_table("deleted_launches", "launch_id", integer("launch_id"), real("due_at"))
    keep_no_statistics("seeds_to_clear")
