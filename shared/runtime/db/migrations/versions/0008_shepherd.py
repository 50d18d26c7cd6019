"""What has been written to Shepherd's queues, and W3ACT's settings for seeds that join later."""

from alembic import op

from hirsel.shared.runtime.db.migrations.columns import flag, integer, keyed_table, text

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    for kind in ("seed", "capture", "document"):
        op.add_column("launches", integer(f"last_sent_{kind}", 0))
    keyed_table(
        "target_seeds",
        "url_key",
        integer("url_key"),
        text("covers"),
        integer("max_bytes", None),
        flag("ignore_robots"),
    )
