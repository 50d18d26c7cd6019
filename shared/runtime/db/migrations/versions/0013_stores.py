"""Where a WARC's stored copy is, and what a virus scanner made of it."""

from alembic import op

from hirsel.shared.runtime.db.migrations.columns import flag, index, text

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.add_column("warcs", text("store", None))  # its address, once the copy has been read back
    op.add_column("warcs", text("store_key", None))
    op.add_column("warcs", text("scanner", None))  # set only if every payload in it was scanned whole
    op.add_column("warcs", flag("viral"))
    op.add_column("captures", text("virus", None))  # the signature that it matched
    index("captures_infected", "captures (launch_id, id)", "virus IS NOT NULL")
    index("warcs_by_store", "warcs (store)", "store IS NOT NULL")
