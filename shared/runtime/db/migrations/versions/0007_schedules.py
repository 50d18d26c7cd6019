"""What the launcher remembers. It outlives a deleted job, whose file would otherwise launch a slot twice."""

from hirsel.shared.runtime.db.migrations.columns import flag, index, keyed_table, real, text

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    keyed_table(
        "schedules",
        "job_id",
        text("job_id"),
        text("place"),  # the folder, the feed or the named file
        text("source"),  # the file, or the feed's target
        text("schedule"),  # Schedule
        real("known_since"),
        real("changed_at"),
        real("next_due", None),
        real("checked_at"),
        flag("retired"),  # its place no longer schedules it
    )
    keyed_table(
        "slots",
        "job_id, at",
        text("job_id"),
        real("at"),
        text("trouble", None),  # why nothing was launched for it
        real("noticed_at"),
    )
    index("slots_in_trouble", "slots (noticed_at)", "trouble IS NOT NULL")
    keyed_table(
        "launcher_errors",
        "place, source",
        text("place"),
        text("source"),
        text("error"),
        real("since"),
        real("seen_at"),
    )
