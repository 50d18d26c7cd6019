"""Only shared/frontier/ changes the frontier's rows, so that their rules can be read in one place."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
TABLES = (
    "urls|origins|tokens|leases|seeds|launches|captures|renders|omissions"
    "|templates|videos|parses|documents|sessions"
)
WRITE = re.compile(
    rf"""\b(?:INTO|UPDATE|DELETE\s+FROM)\s+(?:{TABLES})\b
       | \.(?:insert|insert_new|update)\(\s*"(?:{TABLES})" """,
    re.VERBOSE,
)


@pytest.mark.parametrize(
    ("code", "writes"),
    [
        ('tx.run("UPDATE urls SET tries = 0")', True),
        ('tx.run("""DELETE FROM\n    leases""")', True),
        ('tx.run("INSERT INTO seeds VALUES (1)")', True),
        ('tx.insert(\n    "renders", rows)', True),
        ('tx.all("SELECT id FROM urls")', False),
        ('tx.run("DELETE FROM api_tokens")', False),
    ],
)
def test_a_write_is_recognised(code, writes):
    assert bool(WRITE.search(code)) == writes


def test_nothing_else_writes_the_frontiers_rows():
    # The locks are taken with an upsert that leaves every row as it was.
    allowed = [
        ROOT / "shared" / name
        for name in ("frontier", "runtime/db/migrations", "runtime/db/postgres/row_locks.py")
    ]
    sources = {
        path.relative_to(ROOT): path.read_text()
        for folder in ("hirsel", "agents", "shared")
        for path in (ROOT / folder).rglob("*.py")
        if not any(map(path.resolve().is_relative_to, allowed))
    }
    assert len(sources) > 100
    assert [f"{path}: {write}" for path, code in sources.items() for write in WRITE.findall(code)] == []
