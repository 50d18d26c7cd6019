"""A URL that recrawl_after passes over names the earlier capture that stands for it, whose links are followed."""

from alembic import op

from hirsel.shared.runtime.db.migrations.columns import index, integer

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.add_column("captures", integer("fresh_id", None))
    index("captures_by_fresh", "captures (fresh_id)", "fresh_id IS NOT NULL")
    if op.get_context().dialect.name == "postgresql":
        op.execute("ALTER TABLE captures ALTER fresh_id SET STATISTICS 0")
