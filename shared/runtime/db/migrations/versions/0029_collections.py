"""Adds collections, their members, curators' descriptions of seeds, and the URLs that seeds share."""

from hirsel.shared.runtime.db.migrations.columns import (
    add_columns,
    flag,
    index,
    integer,
    keep_no_statistics,
    keyed_table,
    numbered_table,
    real,
    text,
)

revision = "0029"
down_revision = "0028"


def upgrade() -> None:
    keyed_table(
        "collections",
        "id",
        text("id"),
        text("description"),
        real("created_at"),
        real("published_at", None),
        # The newest member and seed when it was last published. Later ones wait. Both are 0 while it is private.
        integer("last_member", 0),
        integer("last_seed", 0),
    )
    numbered_table(
        "collection_members",
        text("collection_id"),
        text("job_id"),
        integer("seed_key"),  # a seed's url_key, or 0 for the whole job
    )
    index("collection_members_by_job", "collection_members (job_id, seed_key, collection_id)", unique=True)
    index("collection_members_by_collection", "collection_members (collection_id)")
    keyed_table(
        "seed_descriptions", "job_id, seed_key", text("job_id"), integer("seed_key"), text("description")
    )
    keyed_table("shared_urls", "url_id, seed_id", integer("url_id"), integer("seed_id"), integer("launch_id"))
    index("shared_urls_by_launch", "shared_urls (launch_id)")
    keep_no_statistics("shared_urls")
    add_columns("launches", flag("imported"))
