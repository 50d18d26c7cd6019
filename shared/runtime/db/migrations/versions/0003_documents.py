"""The catalogue of documents, and the checks that seeds reached the index."""

from hirsel.shared.runtime.db.migrations.columns import (
    flag,
    index,
    integer,
    keyed_table,
    numbered_table,
    real,
    text,
)

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    numbered_table(
        "documents",
        integer("key"),  # of its URL less the scheme
        text("sighting"),  # see shared.documents.catalogue, for the states too
        text("job_id", None),
        text("state"),
        text("reason", None),
        text("facts", None),
        integer("target_id", None),
        real("found_at"),
        real("due_at", None),  # null once nothing is left to do
        real("issued_at", None),
    )
    index("documents_by_key", "documents (key)", unique=True)
    index("documents_by_job", "documents (job_id, found_at)")
    index("documents_due", "documents (due_at)", "due_at IS NOT NULL")
    keyed_table(
        "launch_checks",
        "launch_id",
        integer("launch_id"),
        real("due_at", None),  # null once every seed has its verdict
        real("issued_at", None),
        real("checked_at", 0.0),
    )
    index("launch_checks_due", "launch_checks (due_at)", "due_at IS NOT NULL")
    keyed_table(
        "seed_checks", "launch_id, seed_id", integer("launch_id"), integer("seed_id"), flag("arrived")
    )
