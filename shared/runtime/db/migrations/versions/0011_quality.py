"""Videos, and the results of checking replay."""

from hirsel.shared.runtime.db.migrations.columns import (
    blob,
    index,
    integer,
    keyed_table,
    numbered_table,
    real,
    text,
)

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    keyed_table(
        "videos",
        "launch_id, key",
        integer("launch_id"),
        integer("key"),
        text("url"),
        text("page", None),
        blob("parts"),  # the keys of the URLs that its manifest names
        text("problem", None),
        text("note", None),
    )
    numbered_table(
        "qa_runs",
        integer("launch_id"),
        text("state"),  # running, finished, failed or cancelled
        text("options"),
        text("tally"),
        real("started_at"),
        real("seen_at"),
        real("ended_at", None),
    )
    index("qa_runs_by_launch", "qa_runs (launch_id)")
    numbered_table(
        "qa_pages",
        integer("launch_id"),
        integer("run_id"),
        integer("url_key"),
        text("result"),
        blob("screenshot"),  # empty if there is none
    )
    index("qa_pages_by_run", "qa_pages (run_id, url_key)", unique=True)
    index("qa_pages_by_launch", "qa_pages (launch_id)")
