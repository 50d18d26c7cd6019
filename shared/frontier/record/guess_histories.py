"""Storing what guesses have shown about each origin."""

from collections.abc import Sequence

import msgspec

from hirsel.shared.rules.guesses import GuessHistory, GuessResult
from hirsel.shared.runtime.db.database import Tx


def read_history(stored: str | None) -> GuessHistory:
    return msgspec.json.decode(stored, type=GuessHistory) if stored else GuessHistory()


def add(tx: Tx, results: Sequence[tuple[int, GuessResult]]) -> None:
    """`results` pairs each with its origin's id."""
    if not results:
        return
    rows = tx.all("SELECT id, guesses FROM origins WHERE id IN :ids", ids={each for each, _ in results})
    histories = {origin_id: read_history(stored) for origin_id, stored in rows}
    for origin_id, result in results:
        histories[origin_id].add(result)
    changes = [{"id": key, "guesses": msgspec.json.encode(each).decode()} for key, each in histories.items()]
    tx.update("origins", "guesses = :guesses", changes)
