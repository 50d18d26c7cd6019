"""Stores the steps taken on each rendered page, and the content that a page has and the archive could not hold."""

from hirsel.shared.runtime.db.migrations.columns import (
    add_columns,
    index,
    integer,
    keep_no_statistics,
    keyed_table,
    text,
)

revision = "0025"
down_revision = "0024"


def upgrade() -> None:
    add_columns("renders", text("steps", None))
    keyed_table(
        "omissions",
        "url_id, cause",
        integer("launch_id"),
        integer("seed_id"),
        integer("url_id"),
        text("url"),
        text("cause"),
        text("detail"),
    )
    index("omissions_by_launch", "omissions (launch_id)")
    keep_no_statistics("omissions")
