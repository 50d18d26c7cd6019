"""Tokens, who changed what, and the policies and schedules that were made through the API."""

from alembic import op

from hirsel.shared.runtime.db.migrations.columns import flag, index, keyed_table, numbered_table, real, text

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    keyed_table("api_tokens", "name", text("name"), text("digest"), flag("may_write"), real("added_at"))
    index("api_tokens_by_digest", "api_tokens (digest)", unique=True)
    numbered_table(
        "api_changes",
        real("made_at"),
        text("holder"),
        text("action"),
        text("method"),
        text("path"),
        text("job_id", None),
        text("detail", None),
    )
    index("api_changes_by_job", "api_changes (job_id, id)")
    index("api_changes_by_holder", "api_changes (holder, id)")
    op.add_column("changes", text("holder", None))
    keyed_table(
        "saved",
        "kind, key",
        text("kind"),  # policy or schedule
        text("key"),
        text("name"),
        text("document"),  # JSON, secrets included
        text("holder"),
        real("changed_at"),
    )
    index("urls_shared", "urls (launch_id, state)", "extra IS NOT NULL")
