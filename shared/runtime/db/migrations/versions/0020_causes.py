"""Stores each cause as a value beside its sentence, adds what verdicts and masks need, and encrypts stray secrets."""

from dataclasses import replace

import msgspec
import sqlalchemy as sa
from alembic import context, op

from hirsel.shared.rules.job_model import SeedSettings
from hirsel.shared.runtime.db.migrations.columns import (
    add_columns,
    flag,
    index,
    integer,
    keep_no_statistics,
    keyed_table,
    numbered_table,
    real,
    text,
)
from hirsel.shared.runtime.db.migrations.tallies import count, declared_in, drop_triggers, follow
from hirsel.shared.runtime.encrypted_settings import encrypted, encrypted_headers
from hirsel.shared.runtime.secrets import Keyring

revision = "0020"
down_revision = "0019"

_HOP = "substr(rtrim({row}.path, 'R'), length(rtrim({row}.path, 'R')))"
_STOPS = {"a wall of refusals": "wall", "a lost login": "login_lost"}
_IS_LOGIN = "replace(',' || {row}.notes || ',', ',login,', '') <> ',' || {row}.notes || ','"


def _starts(words: str, column: str = "reason") -> str:
    return f"substr({column}, 1, {len(words)}) = '{words}'"


def _has(words: str, column: str = "reason") -> str:
    return f"replace({column}, '{words}', '') <> {column}"


def _of_an_answer(column: str) -> str:
    return f"""WHEN {_has("answered 429", column)} THEN 'too_many_requests'
               WHEN {_has("a challenge page", column)} THEN 'challenge'
               WHEN {_has("the server answered", column)} THEN 'server_error'"""


def upgrade() -> None:
    _add_columns()
    _add_tables()
    _count_by_cause()
    _mark_logins()
    # A flag, since a document may be encrypted, and so cannot be changed here.
    op.execute("UPDATE saved SET predates_wait = TRUE WHERE kind = 'schedule'")
    op.execute(f"UPDATE cdx SET old_key = TRUE WHERE {_has('__wb_method=', 'key')} OR length(key) >= 2000")
    _add_indexes()
    keep_no_statistics("urls", "url_tallies", "blocked_links")
    if op.get_context().dialect.name == "postgresql":
        for table, column in (
            ("origins", "robots_cause"),
            ("renders", "cause"),
            ("captures", "before_login"),
        ):
            op.execute(f"ALTER TABLE {table} ALTER {column} SET STATISTICS 0")
    if not context.is_offline_mode():  # offline, this writes the SQL for an empty database
        _encrypt_secrets(context.config.attributes["keyring"])


def _add_columns() -> None:
    add_columns("urls", text("cause", None), text("role", None))
    add_columns("origins", text("robots_cause", None))
    add_columns(
        "seeds",
        text("outside", None),  # see frontier/admit/left_out.py
        integer("blocked", 0),  # how many of blocked_links are its own
    )
    add_columns(
        "renders",
        text("cause", None),
        text("error_keys", None),  # of the errors that its page threw, as JSON. Null if they were not noted
        text("scripts", None),  # some, or build if they build the page
    )
    add_columns(
        "warcs",
        integer("lost_captures", 0),  # to damage
        text("part_of", None),  # its job and launch, where the database has no row of those
        flag("needs_mask"),  # it may hold the cookies of a login's session
    )
    add_columns(
        "captures",
        flag("before_login"),  # its URL was queued again once the launch had logged in
        text("login_form", None),  # see web/links/login_forms.py
    )
    add_columns("cdx", text("flaw", None), flag("old_key"))
    add_columns(
        "slots",
        text("fate", "missed"),  # where there was trouble
        flag("waiting"),  # for the launch before it
    )
    add_columns("saved", flag("predates_wait"))  # a schedule saved before slots could wait
    add_columns("domain_logins", text("certificates", None))  # those that it trusts, as a JSON list
    add_columns(
        "documents",
        real("claimed_until", 0.0),  # by the agent that is posting it to W3ACT
        real("refused_at", None),  # since when W3ACT has been refusing it
    )


def _add_tables() -> None:
    keyed_table("blocked_links", "launch_id, key", integer("launch_id"), integer("key"))
    numbered_table(  # see frontier/record/refusal_groups.py
        "refusal_groups",
        integer("launch_id"),
        integer("origin_id"),
        integer("section"),
        integer("probe_id", None),
        integer("probes", 0),
        text("others"),
        flag("is_open"),
    )
    index("refusal_groups_by_launch", "refusal_groups (launch_id)")
    index("refusal_groups_by_probe", "refusal_groups (probe_id)", "probe_id IS NOT NULL")
    index("refusal_groups_open", "refusal_groups (origin_id)", "is_open")
    index("refusal_groups_lifted", "refusal_groups (origin_id, section)", "probe_id IS NULL")


def _add_indexes() -> None:
    index("urls_with_cause", "urls (seed_id, cause)", "cause IS NOT NULL")
    index("renders_with_cause", "renders (launch_id)", "cause IS NOT NULL")
    index("captures_unverified", "captures (launch_id)", "replace(notes, 'tls:', '') <> notes")
    index("captures_with_login_form", "captures (launch_id)", "login_form IS NOT NULL")
    index("cdx_old_keys", "cdx (key, filename, start)", "old_key")


def _count_by_cause() -> None:
    old, last_answers = declared_in("0019", "_URLS", "_LAST_ANSWERS")
    drop_triggers(old, last_answers)
    _give_causes()
    keys = {name: term for name, term in old.keys.items() if name != "sort"} | {
        "cause": "COALESCE({row}.cause, '')",
        "role": f"CASE WHEN {_HOP} = 'E' THEN COALESCE({{row}}.role, 'other') ELSE '' END",
    }
    op.drop_table("url_tallies")
    keyed_table(
        "url_tallies",
        ", ".join(keys),
        *map(integer, ("seed_id", "origin_id", "status", "launch_id", "urls")),
        *map(text, ("state", "cause")),
        flag("is_page"),
        text("role"),  # of an embed
        text("reason", None),  # of one of them
    )
    index("url_tallies_by_origin", "url_tallies (launch_id, origin_id)")
    urls = replace(
        old,
        keys=keys,
        columns=f"{old.columns}, cause, role",
        changed=f"{old.changed} OR (old.cause, old.role) IS NOT (new.cause, new.role)",
    )
    count(urls)
    follow(urls, last_answers)


def _give_causes() -> None:
    """This is the last code that reads the sentences, to give the rows that are there their values."""
    op.execute(
        f"""UPDATE urls SET cause = CASE
                WHEN state = 'forbidden' THEN 'robots'
                WHEN status = -5001 THEN 'blocked'
                WHEN {_starts("links may be missing")} THEN CASE
                    WHEN {_has("-limit")} OR {_has("parse-error")} THEN 'links_missed' ELSE 'bad_links' END
                WHEN {_starts("its links could not")} THEN 'links_unread'
                WHEN {_starts("its spider failed")} THEN 'spider_failed'
                WHEN {_starts("its fetcher died")} THEN 'internal_error'
                WHEN reason = 'cut at max_size' THEN 'cut_at_size'
                WHEN {_starts("cut at")} THEN 'cut_at_time'
                WHEN reason = 'it was captured within recrawl_after' THEN 'fresh'
                WHEN reason = 'it looks like a link that logs out' THEN 'logout'
                WHEN reason = 'W3ACT''s scope no longer covers it' THEN 'rescoped'
                WHEN {_has("MIME rules refuse")} OR {_starts("video_capture")} THEN 'unwanted_type'
                {_of_an_answer("reason")}
                WHEN {_has("before the end of the reply")} THEN 'broken_reply'
                WHEN status = -5 THEN 'internal_error'
                WHEN state = 'skipped' THEN 'proxy_refused'
                WHEN status < 0 THEN 'no_answer' END
            WHERE reason IS NOT NULL AND state <> 'left'"""
    )
    op.execute(
        f"""UPDATE origins SET robots_cause = CASE WHEN robots_error = 'the whole site is blocked' THEN 'blocked'
            {_of_an_answer("robots_error")} ELSE 'no_answer' END WHERE robots_error IS NOT NULL"""
    )
    op.execute(
        f"""UPDATE renders SET cause = CASE WHEN state = 'failed' THEN 'render_failed'
                WHEN {_starts("its seed")} THEN 'seed_stopped' WHEN {_has("block")} THEN 'blocked'
                ELSE 'no_browser' END
            WHERE state IN ('failed', 'skipped')"""
    )
    for words, value in _STOPS.items():
        op.execute(f"UPDATE seeds SET stopped_by = '{value}' WHERE stopped_by = '{words}'")


def _mark_logins() -> None:
    # A password, a cookie file and a behaviour's secret are all encrypted. A deleted job leaves only its captures.
    op.execute(
        f"""UPDATE warcs SET needs_mask = TRUE WHERE launch_id IN (
                SELECT launch_id FROM sessions
                UNION SELECT launch_id FROM profiles WHERE {_has("hirsel-sealed.", "settings")}
                UNION SELECT launch_id FROM seeds WHERE userinfo IS NOT NULL
                UNION SELECT launch_id FROM urls WHERE extra IS NOT NULL AND {_has('"Cookie"', "extra")}
                UNION SELECT launch_id FROM captures c WHERE {_IS_LOGIN.format(row="c")})"""
    )
    op.execute(
        f"""UPDATE captures SET before_login = TRUE WHERE id IN (
                SELECT c.id FROM (
                    SELECT l.launch_id, min(l.date) AS date FROM captures l
                    WHERE l.launch_id IN (SELECT launch_id FROM sessions) AND {_IS_LOGIN.format(row="l")}
                    GROUP BY l.launch_id
                ) AS login
                JOIN captures c ON c.launch_id = login.launch_id AND c.date < login.date
                WHERE EXISTS (SELECT 1 FROM captures later
                              WHERE later.url_key = c.url_key AND later.warc_id IS NOT NULL
                                AND later.url_id = c.url_id AND later.date > login.date))"""
    )


def _encrypt_secrets(keyring: Keyring) -> None:
    """`h3cc sync` wrote settings back in clear, and crawl requests stored their headers so."""

    def in_profile(stored: str) -> str:
        settings = msgspec.json.decode(stored, type=SeedSettings)
        return msgspec.json.encode(encrypted(keyring, settings)).decode()

    def in_extra(stored: str) -> str:
        extra = msgspec.json.decode(stored)
        return msgspec.json.encode(extra | {"headers": encrypted_headers(keyring, extra["headers"])}).decode()

    signs = ("@", '"password":"', '"cookies":"', '"behavior_parameters":{"')
    connection = op.get_bind()
    for table, column, where, change in (
        ("profiles", "settings", " OR ".join(_has(sign, "settings") for sign in signs), in_profile),
        ("seeds", "userinfo", "userinfo IS NOT NULL", keyring.encrypt),
        ("urls", "extra", "extra IS NOT NULL AND " + _has('"headers":{', "extra"), in_extra),
    ):
        found = connection.exec_driver_sql(f"SELECT id, {column} FROM {table} WHERE {where}").all()
        if rows := [{"id": row_id, "changed": change(stored)} for row_id, stored in found]:
            connection.execute(sa.text(f"UPDATE {table} SET {column} = :changed WHERE id = :id"), rows)
