"""Lets one page have links stopped by several branches, and adds what is known of a seed's views."""

from alembic import op

from hirsel.shared.runtime.db.migrations.columns import (
    add_columns,
    blob,
    flag,
    index,
    integer,
    keep_no_statistics,
    keyed_table,
    text,
)

revision = "0021"
down_revision = "0020"

_COLUMNS = "launch_id, url_id, seed_id, family, links"


def upgrade() -> None:
    add_columns("branches", flag("is_view"))
    add_columns("seeds", text("homes", None), integer("stale_pages", 0))
    index("seeds_stale", "seeds (launch_id)", "stale_pages >= 100")  # see frontier/staleness.py
    op.execute(f"CREATE TABLE stopped_before AS SELECT {_COLUMNS} FROM stopped_pages")
    op.drop_table("stopped_pages")
    keyed_table(
        "stopped_pages",
        "launch_id, url_id, family",
        integer("launch_id"),
        integer("url_id"),
        integer("seed_id"),
        text("family"),
        blob("links"),  # the hashes of the URLs that were not followed
    )
    op.execute(f"INSERT INTO stopped_pages ({_COLUMNS}) SELECT {_COLUMNS} FROM stopped_before")
    op.drop_table("stopped_before")
    keep_no_statistics("branches", "seeds", "stopped_pages")
