"""PostgreSQL keeps no statistics on the columns of a crawl's tables.

They would describe launches that have ended. A new launch, and any state that rows only pass through, would then seem
to have one row, and the planner would read all of a launch to find one URL. Without them, plans follow the indexes.
"""

from alembic import op

revision = "0018"
down_revision = "0017"

_TABLES = (
    *("seeds", "origins", "tokens", "leases", "urls", "captures", "renders", "parses"),
    *("families", "cookies", "hosts", "domains", "url_tallies", "answer_tallies"),
)


def upgrade() -> None:
    if op.get_context().dialect.name != "postgresql":
        return
    for table in _TABLES:
        changes = f"""SELECT string_agg('ALTER ' || quote_ident(attname) || ' SET STATISTICS 0', ', ')
                      FROM pg_attribute WHERE attrelid = CAST('{table}' AS regclass) AND attnum > 0
                      AND NOT attisdropped"""
        op.execute(f"DO $$ BEGIN EXECUTE 'ALTER TABLE {table} ' || ({changes}); END $$")
