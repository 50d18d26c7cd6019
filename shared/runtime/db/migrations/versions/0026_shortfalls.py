"""What the verdict `partial` needs beyond the tallies."""

from alembic import op

from hirsel.shared.runtime.db.migrations.columns import index, integer, keyed_table, text

revision = "0026"
down_revision = "0025"


def upgrade() -> None:
    op.add_column("seeds", text("outside", None))  # see shared.state.left_out
    op.add_column("seeds", integer("blocked", 0))  # how many of blocked_links are its own
    keyed_table("blocked_links", "launch_id, key", integer("launch_id"), integer("key"))
    op.add_column("renders", text("scripts", None))  # some, or build if they build the page
    index("renders_with_cause", "renders (launch_id)", "cause IS NOT NULL")
    index("urls_with_cause", "urls (seed_id, cause)", "cause IS NOT NULL")
    # A link that is no URL lies past no limit.
    op.execute(
        """UPDATE urls SET cause = 'bad_links' WHERE cause = 'links_missed'
           AND replace(replace(reason, '-limit', ''), 'parse-error', '') = reason"""
    )
    if op.get_context().dialect.name == "postgresql":  # as in 0018
        op.execute("ALTER TABLE blocked_links ALTER launch_id SET STATISTICS 0, ALTER key SET STATISTICS 0")
