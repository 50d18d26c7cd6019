"""Adds what an imported launch keeps: its files, and the revisits whose originals have yet to come."""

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

revision = "0033"
down_revision = "0032"


def upgrade() -> None:
    add_columns("launches", real("imported_at", None))
    index("launches_by_time", "launches (job_id, started_at, number)")
    # Set only where the request does not follow its response and name it, as Hirsel's own do.
    add_columns("captures", integer("request_start", None), integer("request_length", None))
    numbered_table("imported_files", integer("launch_id"), integer("losses"), text("report"))
    index("imported_files_by_launch", "imported_files (launch_id)")
    keyed_table(
        "waiting_revisits",
        "warc_id, start",
        integer("warc_id"),
        integer("start"),
        integer("launch_id"),
        integer("seed_id"),
        integer("url_key"),
        text("capture"),
    )
    index("waiting_revisits_by_launch", "waiting_revisits (launch_id, seed_id)")
    index("waiting_revisits_by_url", "waiting_revisits (url_key)")
    keep_no_statistics("waiting_revisits")
