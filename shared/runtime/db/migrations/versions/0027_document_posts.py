"""Who may post a document to W3ACT, and since when W3ACT has been refusing it."""

from alembic import op

from hirsel.shared.runtime.db.migrations.columns import real

revision = "0027"
down_revision = "0026"


def upgrade() -> None:
    op.add_column("documents", real("claimed_until", 0.0))
    op.add_column("documents", real("refused_at", None))
