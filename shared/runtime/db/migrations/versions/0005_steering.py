"""Trap detection, the record of changes to a launch, and domain crawls."""

from alembic import op

from hirsel.shared.runtime.db.migrations.columns import (
    blob,
    flag,
    index,
    integer,
    keyed_table,
    numbered_table,
    real,
    text,
)

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    _traps()
    _domains()
    numbered_table("changes", integer("launch_id"), real("made_at"), text("action"), text("detail"))
    index("changes_by_launch", "changes (launch_id, id)")
    op.add_column("seeds", real("ran_for", None))  # seconds on its clock when it was stopped


def _traps() -> None:
    keyed_table(
        "families",
        "launch_id, family, seed_id",
        integer("launch_id"),
        integer("seed_id"),
        text("family"),
        blob("state"),
    )
    keyed_table(
        "branches",
        "launch_id, seed_id, family",
        integer("launch_id"),
        integer("seed_id"),
        text("family"),
        text("reason"),
        text("examples"),
        integer("links"),
        flag("reopened"),
    )
    keyed_table(
        "stopped_pages",
        "launch_id, url_id",
        integer("launch_id"),
        integer("url_id"),
        integer("seed_id"),
        text("family"),
        blob("links"),  # the numbers of the URLs that were not followed
    )


def _domains() -> None:
    keyed_table(
        "domains",
        "launch_id, domain",
        integer("launch_id"),
        text("domain"),
        integer("seed_id"),
        integer("subdomains", 0),
    )
    keyed_table(
        "hosts",
        "launch_id, host",
        integer("launch_id"),
        text("host"),  # less any www
        text("url"),
        text("via", None),
        text("refused_by", None),
    )
    keyed_table(
        "host_counts", "launch_id", integer("launch_id"), integer("admitted", 0), integer("refused", 0)
    )
