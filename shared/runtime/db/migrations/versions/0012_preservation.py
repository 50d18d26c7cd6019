"""Packages and their files. Neither is deleted with its job."""

from alembic import op

from hirsel.shared.runtime.db.migrations.columns import flag, index, integer, numbered_table, real, text

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.add_column("launches", real("checkpointed_at", None))
    numbered_table(
        "packages",
        text("name"),
        text("stream"),
        integer("number"),
        text("job_id"),
        integer("launch_id", None),  # null for Heritrix's
        integer("launch_number", None),
        text("folder"),
        text("store"),
        text("stores", ""),  # once there are several, one a line: the first is the one that its files name
        text("stage"),  # see shared.preservation.stages
        integer("log_after", 0),  # these two bound its log's lines that are in no WARC, by capture
        integer("log_until", 0),
        real("started_at"),
        real("created_at"),
        real("updated_at"),
        real("dropped_at", None),  # since when a valid bag has been in the repository's hands
        real("merged_at", None),
        real("due_at", 0.0),
        real("issued_at", None),
        text("holder", None),
        real("held_until", 0.0),
        text("node", None),  # the machine that has its Heritrix job, or later its local repository
        text("access_nodes", ""),
        text("waiting", None),
        flag("awaited"),
        text("stopped", None),
        flag("parked"),
        text("notes", ""),
        flag("delete_local"),
        flag("accept_losses"),
    )
    index("packages_by_name", "packages (name)", unique=True)
    index("packages_by_job", "packages (job_id, id)")
    index("packages_by_launch", "packages (launch_id)")
    index("packages_going", "packages (id)", "stage <> 'done'")
    numbered_table(
        "package_files",
        integer("package_id"),
        text("name"),
        text("kind"),
        text("path"),
        integer("warc_id", None),
        text("source", None),
        text("ark", None),
        integer("size", None),
        text("sha512", None),
        flag("stored"),
        flag("cleared"),
        text("scanner", None),
        real("scanned_at", None),
    )
    index("package_files_by_package", "package_files (package_id, name)", unique=True)
    index("package_files_by_name", "package_files (name)", "kind IN ('warc', 'viral')", unique=True)
    index("package_files_by_warc", "package_files (warc_id)", "warc_id IS NOT NULL", unique=True)
    index("package_files_by_ark", "package_files (ark)", "ark IS NOT NULL", unique=True)
    index("package_files_local", "package_files (package_id)", "kind IN ('warc', 'viral') AND NOT cleared")
