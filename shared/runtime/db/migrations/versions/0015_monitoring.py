"""Running agents, their CPU profiles, nodes' resources, and counts of fetches."""

from alembic import op

from hirsel.shared.runtime.db.migrations.columns import (
    index,
    integer,
    keyed_table,
    numbered_table,
    real,
    text,
)

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    keyed_table(
        "agents",
        "id",
        text("id"),
        text("name"),
        text("node"),
        integer("pid"),
        real("started_at"),
        real("seen_at"),
        text("report"),  # shared.monitoring.registry.Report
    )
    numbered_table("cpu_profiles", text("agent_id"), real("seconds"), real("asked_at"), text("result", None))
    numbered_table("node_samples", text("node"), real("at"), text("resources"))
    index("node_samples_by_node", "node_samples (node, at)")
    index("node_samples_by_age", "node_samples (at)")
    keyed_table(
        "launch_rates",
        "launch_id, step",
        integer("launch_id"),
        integer("step"),  # the time, in steps of shared.monitoring.tallies.STEP
        integer("items"),
        integer("bytes"),
        integer("errors"),
    )
    keyed_table("fetch_totals", "outcome", text("outcome"), integer("items"), integer("bytes"))
    keyed_table("tallied", "capture_id", integer("capture_id"))  # one row: how far those two have got
    op.execute("INSERT INTO tallied (capture_id) SELECT COALESCE(max(id), 0) FROM captures")
