"""Adds the comparisons of launches, and alerts that go to a schedule's own webhook or to an email address."""

from hirsel.shared.runtime.db.migrations.columns import (
    add_columns,
    index,
    integer,
    keep_no_statistics,
    keyed_table,
    numbered_table,
    real,
    text,
)

revision = "0032"
down_revision = "0031"


def upgrade() -> None:
    numbered_table(
        "comparisons",
        integer("launch_id"),
        integer("earlier_id"),
        text("stamp"),
        real("started_at"),
        real("seen_at"),
        integer("pages_done", 0),
        integer("pages_to_do", 0),
        text("result", None),  # null until it is finished
    )
    index("comparisons_by_launch", "comparisons (launch_id, earlier_id)")
    numbered_table(
        "compared_pages",
        integer("launch_id"),
        integer("comparison_id"),
        integer("key"),
        text("url"),
        integer("before_id", None),
        integer("after_id", None),
        text("fate"),
        text("title", None),
        text("finding", None),
    )
    index("compared_pages_by_key", "compared_pages (comparison_id, key)", unique=True)
    index("compared_pages_by_fate", "compared_pages (comparison_id, fate, id)")
    index("compared_pages_by_launch", "compared_pages (launch_id)")
    keep_no_statistics("compared_pages")
    keyed_table("owed_notices", "launch_id", integer("launch_id"), real("told_of_end", 0.0))
    add_columns(
        "alerts",
        text("channel", "operator"),
        text("address", None),  # a webhook's is encrypted
        text("ranges", None),
        text("job_id", None),
        text("failure", None),
    )
