"""Access rules, read-only keys, and where each node serves its WARC records."""

from hirsel.shared.runtime.db.migrations.columns import index, keyed_table, numbered_table, real, text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    numbered_table(
        "access_rules",
        text("url"),
        text("match_type"),  # exact, prefix, host or domain
        text("earliest"),  # capture times, as 14 digits
        text("latest"),
        real("lapses_at", None),
        text("reason"),
        real("added_at"),
    )
    keyed_table("read_keys", "name", text("name"), text("digest"), real("added_at"))
    index("read_keys_by_digest", "read_keys (digest)", unique=True)
    keyed_table("nodes", "name", text("name"), text("url"), text("key"), real("started_at"))
