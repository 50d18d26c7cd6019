"""A render keeps the keys of the errors that its page threw, as a JSON list. Null where they were not noted."""

from alembic import op

from hirsel.shared.runtime.db.migrations.columns import text

revision = "0023"
down_revision = "0022"


def upgrade() -> None:
    op.add_column("renders", text("error_keys", None))
