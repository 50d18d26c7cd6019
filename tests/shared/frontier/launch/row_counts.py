"""Counts the rows that each transaction changes."""

import re
from collections import Counter
from contextlib import contextmanager

import pytest

from hirsel.shared.runtime.db.database import Tx

_CHANGES = re.compile(r"\s*(UPDATE|DELETE|INSERT)\b")
_STORED_LIST = "seed_batches"  # a row for each batch of seeds, which must be committed with their launch


@contextmanager
def rows_changed():
    """Yields a count for each statement or table in each transaction. The tallies' triggers are left out."""
    counts = Counter()

    def count(name, how_many):
        real = getattr(Tx, name)

        def method(tx, first, /, *arguments, **parameters):
            result = real(tx, first, *arguments, **parameters)
            counts[tx, first] += how_many(first, arguments, result)
            return result

        patch.setattr(Tx, name, method)

    with pytest.MonkeyPatch.context() as patch:
        count("run", lambda sql, _, changed: changed)
        count("each", lambda sql, given, _: len(given[0]))
        for name in ("all", "column"):
            count(name, lambda sql, _, rows: len(rows) if _CHANGES.match(sql) else 0)
        for name in ("insert", "insert_new"):
            count(name, lambda table, given, _: 0 if table == _STORED_LIST else len(given[0]))
        count("update", lambda table, given, _: len(given[1]))
        yield counts
