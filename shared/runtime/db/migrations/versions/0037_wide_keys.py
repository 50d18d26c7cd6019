"""Widens the keys that stand for a URL from 64 bits to 90, so that no two URLs share one.

An old key is the hash of one of a few forms of its row's URL. Trying each finds the form, whose wider hash is the new
key. A key that no form explains is kept as its digits, which no look-up will ask for.
"""

import json
from base64 import urlsafe_b64encode
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from hashlib import blake2b
from struct import unpack
from typing import Any

import sqlalchemy as sa
from alembic import context, op
from more_itertools import chunked

from hirsel.shared.rules.document_kinds import without_scheme
from hirsel.shared.runtime.db.migrations.columns import (
    add_columns,
    blob,
    index,
    integer,
    keep_no_statistics,
    keyed_table,
    text,
)
from hirsel.shared.web.urls import seen_key

revision = "0037"
down_revision = "0036"

_AT_ONCE = 1000
_LARGE_AT_ONCE = 10  # a profile or a video's parts may take a megabyte
_URL_COLUMNS = "key, url, extra"

Keys = Iterable[tuple[int, str]]  # the old and the new key of each form of a URL


def upgrade() -> None:
    ways = {
        _normalisation(row.settings)
        for rows in _walk("profiles", "settings", most=_LARGE_AT_ONCE)
        for row in rows
    }
    _videos(ways)
    _links_out_of_scope(ways)
    _pruned_urls(ways)
    _rekey("urls", "key", "urls_seen", "launch_id", _URL_COLUMNS, lambda row: _key_of_url(row, ways))
    _rekey("documents", "key", "documents_by_key", "", "key, sighting", _key_of_document)
    _rekey("qa_pages", "url_key", "qa_pages_by_run", "run_id", "url_key, result", _key_of_checked_page)
    op.execute("DELETE FROM comparisons")  # they are made again from the captures if anyone asks
    op.execute("DELETE FROM compared_pages")
    _rekey("compared_pages", "key", "compared_pages_by_key", "comparison_id", "key", str)
    op.execute("DROP INDEX crawl_requests_by_key")  # the request's URL is now compared too
    index("crawl_requests_by_key", "crawl_requests (launch_id, key)")
    keep_no_statistics("urls", "compared_pages")


def _old(form: str) -> int:
    return int.from_bytes(blake2b(form.encode(errors="replace"), digest_size=8).digest(), "big", signed=True)


def _new(form: str) -> str:
    return urlsafe_b64encode(blake2b(form.encode(errors="replace"), digest_size=12).digest())[:15].decode()


def _both(form: str) -> tuple[int, str]:
    return _old(form), _new(form)


def _chosen(old: int, keys: Keys) -> str:
    return next((new for each, new in keys if each == old), str(old))


def _normalisation(profile: str) -> tuple[str, ...]:
    return tuple(
        json.loads(profile).get("policy", {}).get("url_normalization", {}).get("strip_parameters", ())
    )


def _keys_of(url: str, ways: Collection[tuple[str, ...]]) -> Keys:
    """`ways` are the lists of parameters that any seed has had stripped."""
    yield _both(url)
    forms = {seen_key(url, True, stripped) for stripped in ways}
    yield from map(_both, (*forms - {url}, f"guess at {url}", f"undecided {url}"))
    for old, new in map(_both, forms | {url}):
        yield _old(f"page at {old}"), _new(f"page at {new}")


def _key_of_url(row: Any, ways: Collection[tuple[str, ...]]) -> str:
    extra = json.loads(row.extra) if row.extra else {}
    if extra.get("robots_for"):  # its row follows redirects, and keeps its key
        first = [*extra.get("chain", ()), row.url][0]
        return _chosen(row.key, [_both(f"robots.txt of {first.removesuffix('/robots.txt')}")])
    return _chosen(row.key, _keys_of(row.url, ways))


def _key_of_document(row: Any) -> str:
    return _chosen(row.key, [_both(without_scheme(json.loads(row.sighting)["url"]))])


def _key_of_checked_page(row: Any) -> str:
    return _chosen(row.url_key, [_both(json.loads(row.result)["url"])])


def _run(sql: str, parameters: Any = None) -> Any:
    return op.get_bind().execute(sa.text(sql), parameters)


def _walk(
    table: str, columns: str, where: str = "TRUE", order: str = "id", most: int = _AT_ONCE
) -> Iterator[Sequence[Any]]:
    """A table's rows, a few at a time. `order` names columns of integers that have a unique index."""
    if context.is_offline_mode():  # offline, this writes the SQL for an empty database
        return
    width, beyond = len(order.split(", ")), "TRUE"
    select = f"SELECT {order}, {columns} FROM {table} WHERE {where}"
    while rows := _run(f"{select} AND {beyond} ORDER BY {order} LIMIT {most}").all():
        yield rows
        beyond = f"({order}) > ({', '.join(map(str, rows[-1][:width]))})"


def _rekey(table: str, key: str, name: str, within: str, columns: str, new_key: Callable[[Any], str]) -> None:
    """Replaces a column of keys, and the unique index that has this name."""
    op.execute(f"DROP INDEX {name}")
    add_columns(table, text("new_key", ""))
    for rows in _walk(table, columns):
        values = ", ".join(f"({row.id}, '{new_key(row)}')" for row in rows)
        op.get_bind().exec_driver_sql(
            f"""UPDATE {table} SET new_key = given.column2 FROM (VALUES {values}) AS given
                WHERE id = given.column1 AND id BETWEEN {rows[0].id} AND {rows[-1].id}"""
        )
    op.execute(f"ALTER TABLE {table} DROP COLUMN {key}")
    op.execute(f"ALTER TABLE {table} RENAME COLUMN new_key TO {key}")
    index(name, f"{table} ({', '.join(filter(None, (within, key)))})", unique=True)


def _from_frontier(launch_id: int, keys: Sequence[int], ways: Collection[tuple[str, ...]]) -> list[str]:
    """The new keys of a launch's URLs, of which only the old keys were stored."""
    found: dict[int, str] = {}
    for some in chunked(keys, _AT_ONCE):
        which = f"launch_id = {launch_id} AND key IN ({', '.join(map(str, some))})"
        rows = _run(f"SELECT {_URL_COLUMNS} FROM urls WHERE {which}")
        found |= {row.key: _key_of_url(row, ways) for row in rows}
    return [found.get(key, str(key)) for key in keys]


def _make_again(table: str, *columns: sa.Column[Any]) -> None:
    """For a table whose primary key changes. Its rows are left in `rows_before`."""
    op.execute(f"CREATE TABLE rows_before AS SELECT * FROM {table}")
    op.drop_table(table)
    keyed_table(table, "launch_id, key", integer("launch_id"), text("key"), *columns)


def _videos(ways: Collection[tuple[str, ...]]) -> None:
    _make_again(
        "videos", text("url"), text("page", None), blob("parts"), text("problem", None), text("note", None)
    )
    index("rows_before_by_key", "rows_before (launch_id, key)")
    insert = "INSERT INTO videos VALUES (:launch_id, :key, :url, :page, :parts, :problem, :note)"
    for rows in _walk(
        "rows_before", "url, page, parts, problem, note", order="launch_id, key", most=_LARGE_AT_ONCE
    ):
        for row in rows:
            parts = _from_frontier(row.launch_id, unpack(f">{len(row.parts) // 8}q", row.parts), ways)
            key = _chosen(row.key, _keys_of(row.url, ways))
            _run(insert, row._asdict() | {"key": key, "parts": " ".join(parts).encode()})
    op.drop_table("rows_before")


def _links_out_of_scope(ways: Collection[tuple[str, ...]]) -> None:
    for rows in _walk("seeds", "launch_id, outside", "outside IS NOT NULL"):
        for row in rows:
            outside = json.loads(row.outside)
            outside["keys"] = _from_frontier(row.launch_id, outside["keys"], ways)
            _run("UPDATE seeds SET outside = :new WHERE id = :id", {"id": row.id, "new": json.dumps(outside)})
    # Another seed may yet admit the links that have no row, so their page is read again for their keys.
    op.execute(
        """UPDATE captures SET to_extract = TRUE, issued_at = 0 WHERE id IN (
               SELECT u.capture_id FROM launches l JOIN seeds s ON s.launch_id = l.id JOIN urls u ON u.id = s.front_id
               WHERE l.ended_at IS NULL AND s.outside IS NOT NULL) AND kind IS NOT NULL"""
    )


def _pruned_urls(ways: Collection[tuple[str, ...]]) -> None:
    """These rows have no URL, but their launch's crawl log has."""
    _make_again("pruned_urls", text("digest", None))
    op.execute("INSERT INTO pruned_urls SELECT launch_id, CAST(key AS TEXT), digest FROM rows_before")
    op.drop_table("rows_before")
    has_rows = "EXISTS (SELECT 1 FROM pruned_urls WHERE launch_id = launches.id)"
    for launch in (row for rows in _walk("launches", "number", has_rows) for row in rows):
        own = f"launch_id = {launch.id}"
        for rows in _walk("captures", "url", own):
            keys = {f"{old}": new for row in rows for old, new in _keys_of(row.url, ways)}
            listed = ", ".join(f"'{old}'" for old in keys)
            held = op.get_bind().exec_driver_sql(
                f"SELECT key FROM pruned_urls WHERE {own} AND key IN ({listed})"
            )
            if changes := [{"old": old, "new": keys[old]} for (old,) in held]:
                _run(f"UPDATE pruned_urls SET key = :new WHERE {own} AND key = :old", changes)
