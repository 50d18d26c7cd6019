"""Which back end is measured. `python -m bench NAME --cluster` names a fresh cluster in the environment."""

import random
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hirsel.shared.runtime.settings import Settings, load_settings


def on_cluster() -> bool:
    return load_settings().database_url is not None


@contextmanager
def empty_database() -> Iterator[Settings]:
    """SQLite, or on a cluster a temporary schema in PostgreSQL."""
    with tempfile.TemporaryDirectory() as folder:
        url = load_settings().database_url
        if url is None:
            yield Settings(dir=Path(folder))
            return
        import psycopg

        schema = f"bench_{random.getrandbits(32)}"
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute(f"CREATE SCHEMA {schema}")
            try:
                own = f"{url}{'&' if '?' in url else '?'}options=-csearch_path%3D{schema}"
                yield Settings(dir=Path(folder), database_url=own)
            finally:
                connection.execute(f"DROP SCHEMA {schema} CASCADE")
