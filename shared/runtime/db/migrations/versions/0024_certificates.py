"""The certificates that a stored login trusts, and finding the captures that came over unverified TLS."""

from alembic import op

from hirsel.shared.runtime.db.migrations.columns import index, text

revision = "0024"
down_revision = "0023"


def upgrade() -> None:
    op.add_column("domain_logins", text("certificates", None))  # a JSON list
    index("captures_unverified", "captures (launch_id)", "replace(notes, 'tls:', '') <> notes")
