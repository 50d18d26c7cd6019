"""Which captures are short pages that ask for a password, and which of those look alike."""

from alembic import op

from hirsel.shared.runtime.db.migrations.columns import index, text

revision = "0028"
down_revision = "0027"


def upgrade() -> None:
    op.add_column("captures", text("login_form", None))  # see shared.links.login_forms
    index("captures_with_login_form", "captures (launch_id)", "login_form IS NOT NULL")
