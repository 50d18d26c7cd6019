"""A cause is stored as a value beside its sentence, and URLs are counted by it.

This is the last code that reads those sentences, to give the rows that are there their values.
"""

from dataclasses import replace

from alembic import op

from hirsel.shared.runtime.db.migrations.columns import flag, index, integer, keyed_table, text
from hirsel.shared.runtime.db.migrations.tallies import count, declared_in, drop_triggers, follow

revision = "0020"
down_revision = "0019"

_HOP = "substr(rtrim({row}.path, 'R'), length(rtrim({row}.path, 'R')))"
_STOPS = {"a wall of refusals": "wall", "a lost login": "login_lost"}


def _starts(words: str, column: str = "reason") -> str:
    return f"substr({column}, 1, {len(words)}) = '{words}'"


def _has(words: str, column: str = "reason") -> str:
    return f"replace({column}, '{words}', '') <> {column}"


def _of_an_answer(column: str) -> str:
    return f"""WHEN {_has("answered 429", column)} THEN 'too_many_requests'
               WHEN {_has("a challenge page", column)} THEN 'challenge'
               WHEN {_has("the server answered", column)} THEN 'server_error'"""


def upgrade() -> None:
    old, last_answers = declared_in("0017", "_URLS", "_LAST_ANSWERS")
    drop_triggers(old, last_answers)
    added = (("urls", "cause"), ("urls", "role"), ("origins", "robots_cause"), ("renders", "cause"))
    for table, column in added:
        op.add_column(table, text(column, None))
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
    if op.get_context().dialect.name == "postgresql":  # as in 0018
        for table, column in (*added, *(("url_tallies", name) for name in (*keys, "urls", "reason"))):
            op.execute(f"ALTER TABLE {table} ALTER {column} SET STATISTICS 0")


def _give_causes() -> None:
    op.execute(
        f"""UPDATE urls SET cause = CASE
                WHEN state = 'forbidden' THEN 'robots'
                WHEN status = -5001 THEN 'blocked'
                WHEN {_starts("links may be missing")} THEN 'links_missed'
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
