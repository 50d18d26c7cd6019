"""Notes each removal of access rules, so that a server need not count the rules to see that they have changed."""

from hirsel.shared.runtime.db.migrations.columns import numbered_table, real

revision = "0039"
down_revision = "0038"


def upgrade() -> None:
    numbered_table("rule_removals", real("removed_at"))
