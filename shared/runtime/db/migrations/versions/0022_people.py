"""Adds people, their sessions, and the limits on wrong passwords."""

from hirsel.shared.runtime.db.migrations.columns import (
    index,
    integer,
    keyed_table,
    numbered_table,
    real,
    text,
)

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    numbered_table(
        "people",
        text("name"),
        text("name_key", None),  # null once a provider's person has been removed
        text("role", None),
        text("password", None),  # an Argon2 hash
        text("issuer", None),
        text("subject", None),
        text("email", None),
        real("added_at"),
        real("signed_in_at", None),
    )
    index("people_by_name", "people (name_key)", unique=True)
    index("people_by_identity", "people (issuer, subject)", unique=True)
    keyed_table(
        "console_sessions",
        "digest",
        text("digest"),
        integer("person_id"),
        real("added_at"),
        real("expires_at"),
    )
    keyed_table("known_browsers", "digest", text("digest"), integer("person_id"), real("added_at"))
    numbered_table("sign_in_attempts", text("counter"), real("made_at"))
    index("sign_in_attempts_by_counter", "sign_in_attempts (counter, made_at)")
