"""Stores every large change as a sweep, and puts seeds' times on their launch's clock, which stops in a pause."""

from alembic import op

from hirsel.shared.runtime.db.migrations.columns import (
    add_columns,
    flag,
    index,
    integer,
    keep_no_statistics,
    numbered_table,
    text,
)

revision = "0038"
down_revision = "0037"


def upgrade() -> None:
    numbered_table("sweeps", integer("launch_id"), flag("adds_work"), text("state"))
    index("sweeps_by_launch", "sweeps (launch_id, id)")
    keep_no_statistics("sweeps")
    # Between them these do all that a backlog could hold.
    for fields in (f'"kind": "queue", "last_batch": {2**62}', '"kind": "stop"'):
        op.execute(
            f"""INSERT INTO sweeps (launch_id, state) SELECT id, '{{{fields}, "launch_id": ' || id || '}}'
                FROM launches WHERE backlog_due_at IS NOT NULL"""
        )
    op.drop_table("seeds_to_clear")
    add_columns("deleted_launches", text("job_id", None))

    idle = "(SELECT idle_seconds FROM launches WHERE id = seeds.launch_id)"
    op.execute(
        f"""UPDATE seeds SET started_at = started_at - {idle}, deadline = deadline - {idle}
            WHERE launch_id IN (SELECT id FROM launches WHERE idle_seconds <> 0) AND started_at IS NOT NULL"""
    )
    op.drop_index("seeds_by_deadline")
    index("seeds_by_deadline", "seeds (launch_id, deadline)", "deadline IS NOT NULL AND stopped_by IS NULL")
    op.drop_index("seeds_claimed")
    index("seeds_claimed", "seeds (launch_id, claimed_until)", "claimed_until IS NOT NULL")
    index("urls_deferred_by_origin", "urls (origin_id)", "state = 'deferred'")
    index("origins_blocked", "origins (id)", "robots_error IS NOT NULL AND robots_cause = 'blocked'")
    index("stopped_pages_by_branch", "stopped_pages (launch_id, seed_id, family)")
