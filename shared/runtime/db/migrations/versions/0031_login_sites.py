"""Notes the sites to which each launch sent credentials.

Earlier versions kept too little to say which sites, so a launch with any sign of credentials is noted for all.
"""

from collections.abc import Iterator
from typing import Any

import msgspec
import sqlalchemy as sa
from alembic import context, op

from hirsel.shared.rules.credential_signs import (
    headers_have_credentials,
    settings_have_credentials,
    url_has_credentials,
)
from hirsel.shared.rules.job_model import SeedSettings
from hirsel.shared.runtime.db.migrations.columns import integer, keyed_table, text

revision = "0031"
down_revision = "0030"


def upgrade() -> None:
    keyed_table("login_sites", "launch_id, site", integer("launch_id"), text("site"))
    if not context.is_offline_mode() and (launches := set(_launches_with_credentials())):
        insert = sa.text("INSERT INTO login_sites (launch_id, site) VALUES (:id, '*')")
        op.get_bind().execute(insert, [{"id": each} for each in launches])


def _launches_with_credentials() -> Iterator[int]:
    # A proxy's password also set needs_mask. Pruning deletes the headers of URLs that came from outside.
    certain = f"""SELECT launch_id FROM sessions
        UNION SELECT launch_id FROM seeds WHERE userinfo IS NOT NULL
        UNION SELECT launch_id FROM cookies WHERE {_has("cookie", "hirsel-sealed.")}
        UNION SELECT launch_id FROM warcs w WHERE needs_mask AND launch_id IN (SELECT id FROM launches)
              AND NOT EXISTS (SELECT 1 FROM profiles WHERE launch_id = w.launch_id
                              AND {_has("settings", "://hirsel-sealed.")})
        UNION SELECT l.id FROM prunings p JOIN launches l ON l.id = p.launch_id WHERE l.job_id = 'injected'
              OR EXISTS (SELECT 1 FROM seeds WHERE launch_id = l.id AND source IS NOT NULL)"""
    yield from (launch for (launch,) in _rows(certain))
    for launch, settings in _rows("SELECT launch_id, settings FROM profiles"):
        if settings_have_credentials(msgspec.json.decode(settings, type=SeedSettings)):
            yield launch
    for launch, url in _rows(f"SELECT launch_id, url FROM seeds WHERE {_has('url', '=')}"):
        if url_has_credentials(url):
            yield launch
    with_headers = _has("extra", '"headers":{')
    for launch, extra in _rows(
        f"SELECT launch_id, extra FROM urls WHERE extra IS NOT NULL AND {with_headers}"
    ):
        if headers_have_credentials(msgspec.json.decode(extra).get("headers", ())):
            yield launch


def _rows(sql: str) -> Iterator[Any]:
    return iter(op.get_bind().exec_driver_sql(sql))


def _has(column: str, part: str) -> str:
    return f"replace({column}, '{part}', '') <> {column}"
