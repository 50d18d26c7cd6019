"""Finds which of many strings may occur in a text, in time that depends on the text and not on how many they are."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

_PIECE = 4  # characters
_FEWEST_INDEXED = 40  # fewer are quicker to try one by one


class LiteralIndex:
    """Files each string under its rarest piece."""

    def __init__(self, literals: Sequence[str]) -> None:
        self._always: list[int] = []
        self._by_piece: defaultdict[str, list[int]] = defaultdict(list)
        uses = Counter(piece for literal in literals for piece in _pieces(literal))
        for place, literal in enumerate(literals):
            if len(literal) < _PIECE or len(literals) < _FEWEST_INDEXED:
                self._always.append(place)
            else:
                self._by_piece[min(_pieces(literal), key=uses.__getitem__)].append(place)

    def candidates(self, texts: Iterable[str]) -> list[int]:
        """In order, the places of all the strings that occur in any of the texts, and of a few that do not."""
        if not self._by_piece:
            return self._always
        pieces = self._by_piece.keys() & _pieces(" ".join(texts))
        return sorted([*self._always, *(place for piece in pieces for place in self._by_piece[piece])])


def _pieces(text: str) -> list[str]:
    return [text[start : start + _PIECE] for start in range(len(text) - _PIECE + 1)]
