"""Stored logins, CAPTCHA solvers, and each launch's logins."""

from hirsel.shared.runtime.db.migrations.columns import flag, integer, keyed_table, text

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    keyed_table("domain_logins", "domain", text("domain"), text("login_url"), text("login_test", None))
    keyed_table(
        "domain_users",
        "domain, username",
        text("domain"),
        text("username"),
        text("password"),  # sealed
        flag("working", True),
    )
    keyed_table("captcha_solvers", "id", text("id"), text("name"), text("options"), text("api_key"))
    keyed_table(
        "sessions",
        "launch_id, site",
        integer("launch_id"),
        text("site"),
        text("session"),
        integer("held_by", None),  # the lease whose worker is logging in
    )
