"""What readers of the index need to pass over failed attempts, to mask logins' cookies and to mend old keys."""

from alembic import op

from hirsel.shared.runtime.db.migrations.columns import flag, index, text

revision = "0025"
down_revision = "0024"

_IS_LOGIN = "replace(',' || {row}.notes || ',', ',login,', '') <> ',' || {row}.notes || ','"


def _has(column: str, words: str) -> str:
    return f"replace({column}, '{words}', '') <> {column}"


def upgrade() -> None:
    op.add_column("cdx", text("flaw", None))
    op.add_column("cdx", flag("old_key"))
    op.add_column(
        "warcs", text("part_of", None)
    )  # its job and launch, where the database has no row of those
    op.add_column("warcs", flag("needs_mask"))  # it may hold the cookies of a login's session
    op.add_column("captures", flag("before_login"))  # its URL was queued again once the launch had logged in
    if op.get_context().dialect.name == "postgresql":
        op.execute("ALTER TABLE captures ALTER before_login SET STATISTICS 0")

    op.execute(f"UPDATE cdx SET old_key = TRUE WHERE {_has('key', '__wb_method=')} OR length(key) >= 2000")
    index("cdx_old_keys", "cdx (key, filename, start)", "old_key")

    # A password, a cookie file and a behaviour's secret are all sealed. A deleted job leaves only its captures.
    op.execute(
        f"""UPDATE warcs SET needs_mask = TRUE WHERE launch_id IN (
                SELECT launch_id FROM sessions
                UNION SELECT launch_id FROM profiles WHERE {_has("settings", "hirsel-sealed.")}
                UNION SELECT launch_id FROM seeds WHERE userinfo IS NOT NULL
                UNION SELECT launch_id FROM urls WHERE extra IS NOT NULL AND {_has("extra", '"Cookie"')}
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
