"""Counts the captures that a damaged WARC has lost, and groups refused URLs so that a few can speak for the rest."""

from alembic import op

from hirsel.shared.runtime.db.migrations.columns import flag, index, integer, numbered_table, text

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    op.add_column("warcs", integer("lost_captures", 0))
    numbered_table(  # see shared.state.refusal_groups
        "refusal_groups",
        integer("launch_id"),
        integer("origin_id"),
        integer("section"),
        integer("probe_id", None),
        integer("probes", 0),
        text("others"),
        flag("is_open"),
    )
    index("refusal_groups_by_launch", "refusal_groups (launch_id)")
    index("refusal_groups_by_probe", "refusal_groups (probe_id)", "probe_id IS NOT NULL")
    index("refusal_groups_open", "refusal_groups (origin_id)", "is_open")
    index("refusal_groups_lifted", "refusal_groups (origin_id, section)", "probe_id IS NULL")
