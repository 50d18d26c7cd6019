"""Runs of refusals on seeds' own sites, and events for the webhook."""

from hirsel.shared.runtime.db.migrations.columns import (
    index,
    integer,
    keyed_table,
    numbered_table,
    real,
    text,
)

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    keyed_table("refusal_runs", "seed_id", integer("seed_id"), text("run"))  # see shared.rules.walls
    keyed_table("judged_launches", "launch_id", integer("launch_id"), real("ended_at"))
    numbered_table(
        "alerts",
        text("key", None),  # null once the trouble has passed, so that its return is a new event
        text("body"),
        real("raised_at"),
        real("due_at", None),  # null once it has been delivered
        integer("attempts", 0),
    )
    index("alerts_by_key", "alerts (key)", unique=True)
    index("alerts_due", "alerts (due_at)", "due_at IS NOT NULL")
