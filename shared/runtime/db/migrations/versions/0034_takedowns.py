"""Adds takedowns, and the descriptions of packages. Drops a flag that `imported_at` makes needless."""

from alembic import op

from hirsel.shared.runtime.db.migrations.columns import (
    add_columns,
    index,
    integer,
    keyed_table,
    numbered_table,
    real,
    text,
)

revision = "0034"
down_revision = "0033"


def upgrade() -> None:
    numbered_table(
        "takedowns",
        text("url"),
        text("reason"),
        text("holder"),
        real("added_at"),
        text("sites"),  # whose new captures are read before they are indexed
        text("traces"),  # what is looked for in them
        text("gaps"),  # what could not be looked at
    )
    add_columns("access_rules", integer("takedown_id", None), text("holds", None))
    index("access_rules_by_takedown", "access_rules (takedown_id, url, earliest)", "takedown_id IS NOT NULL")
    keyed_table("package_descriptions", "package_id", integer("package_id"), text("description"))
    op.execute("ALTER TABLE launches DROP COLUMN imported")
