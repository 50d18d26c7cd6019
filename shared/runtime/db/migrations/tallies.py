"""Declaring a table of sums that the database keeps in step with other tables, whoever writes to them.

On SQLite, a migration that rebuilds one of those tables drops its triggers, and must declare them again.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from alembic import op

_SIDES = {"INSERT": {"new": 1}, "UPDATE": {"old": -1, "new": 1}, "DELETE": {"old": -1}}


@dataclass(frozen=True)
class TallyTrigger:
    """What each row of `source` adds to `table`. In the expressions, the row is `{row}`."""

    table: str
    source: str
    keys: Mapping[str, str]
    sums: Mapping[str, str]
    where: str
    least: Mapping[str, str] = field(default_factory=dict)  # the least seen since the first sum was last 0
    events: Sequence[str] = ("INSERT",)
    columns: str = ""  # those whose UPDATE may matter
    changed: str = ""  # whether it did, in terms of `old` and `new`

    def terms(self, row: str, sign: int) -> dict[str, str]:
        sums = {name: f"{sign} * ({term})" for name, term in self.sums.items()}
        least = self.least if sign > 0 else dict.fromkeys(self.least, "CAST(NULL AS TEXT)")
        return {name: term.format(row=row) for name, term in {**self.keys, **sums, **least}.items()}

    def adding(self, rows: str) -> str:
        table, first = self.table, next(iter(self.sums))
        changes = [f"{name} = {table}.{name} + excluded.{name}" for name in self.sums] + [
            f"""{name} = CASE WHEN {table}.{first} = 0 OR {table}.{name} IS NULL
                OR excluded.{name} < {table}.{name} THEN excluded.{name} ELSE {table}.{name} END"""
            for name in self.least
        ]
        return f"""INSERT INTO {table} ({", ".join([*self.keys, *self.sums, *self.least])}) {rows}
                   ON CONFLICT ({", ".join(self.keys)}) DO UPDATE SET {", ".join(changes)}"""

    def adding_tables(self, signs: Mapping[str, int]) -> str:
        parts = " UNION ALL ".join(
            f"""SELECT {", ".join(f"{term} AS {name}" for name, term in self.terms("r", sign).items())}
                FROM {table} AS r WHERE {self.where.format(row="r")}"""
            for table, sign in signs.items()
        )
        keys, sums = ", ".join(self.keys), [f"sum({name})" for name in self.sums]
        totals = ", ".join([*sums, *(f"min({name})" for name in self.least)])
        return self.adding(
            f"SELECT {keys}, {totals} FROM ({parts}) AS parts GROUP BY {keys} HAVING {sums[0]} <> 0"
        )


def count(tally: TallyTrigger) -> None:
    """Counts the rows that are there."""
    op.execute(tally.adding_tables({tally.source: 1}))


def declared_in(revision: str, *names: str) -> list[TallyTrigger]:
    """An earlier migration's tallies."""
    script = op.get_context().script
    assert script is not None
    return [getattr(script.get_revision(revision).module, name) for name in names]


def drop_triggers(*tallies: TallyTrigger) -> None:
    """On PostgreSQL the tallies of one source share their triggers, so all of those must be given."""
    for tally in tallies:
        for event in tally.events:
            name = f"{tally.source}_{event.lower()}"
            if op.get_context().dialect.name == "sqlite":
                for row in _SIDES[event]:
                    op.execute(f"DROP TRIGGER {tally.table}_{name}_{row}")
            else:
                op.execute(f"DROP FUNCTION IF EXISTS tally_{name} CASCADE")


def follow(*tallies: TallyTrigger) -> None:
    """Counts the rows to come."""
    for source, event in dict.fromkeys((each.source, event) for each in tallies for event in each.events):
        concerned = [each for each in tallies if each.source == source and event in each.events]
        (_by_row if op.get_context().dialect.name == "sqlite" else _by_statement)(source, event, concerned)


def _by_row(source: str, event: str, tallies: Sequence[TallyTrigger]) -> None:
    for tally in tallies:
        of, changed = (f"OF {tally.columns}", f"({tally.changed}) AND") if event == "UPDATE" else ("", "")
        for row, sign in _SIDES[event].items():
            step = tally.adding(f"VALUES ({', '.join(tally.terms(row, sign).values())})")
            op.execute(
                f"""CREATE TRIGGER {tally.table}_{source}_{event.lower()}_{row} AFTER {event} {of} ON {source}
                    WHEN {changed} {tally.where.format(row=row)} BEGIN {step}; END"""
            )


def _by_statement(source: str, event: str, tallies: Sequence[TallyTrigger]) -> None:
    """PostgreSQL keeps each version of a row until the commit, so a sum must not change once for every URL."""
    name, sides = f"tally_{source}_{event.lower()}", _SIDES[event]
    signs = {f"{row}_rows": sign for row, sign in sides.items()}
    steps = " ".join(f"{each.adding_tables(signs)};" for each in tallies)
    op.execute(
        f"""CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            IF EXISTS (SELECT FROM {next(iter(signs))}) THEN {steps} END IF; RETURN NULL; END $$"""
    )
    tables = " ".join(f"{row} TABLE AS {row}_rows" for row in sides)
    op.execute(
        f"CREATE TRIGGER {name} AFTER {event} ON {source} REFERENCING {tables} EXECUTE FUNCTION {name}()"
    )
