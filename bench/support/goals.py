"""Figures beside their goals."""

from typing import NamedTuple


class Figure(NamedTuple):
    label: str
    value: float
    at_least: float | None = None
    at_most: float | None = None

    @property
    def met(self) -> bool:
        low = self.at_least is not None and self.value < self.at_least
        high = self.at_most is not None and self.value > self.at_most
        return not (low or high)

    def __str__(self) -> str:
        bounds = {"at least": self.at_least, "at most": self.at_most}
        goal = " and ".join(f"{words} {bound:g}" for words, bound in bounds.items() if bound is not None)
        aside = f" (goal: {goal}{'' if self.met else ', missed'})" if goal else ""
        places = 0 if isinstance(self.value, int) else 3 if abs(self.value) < 1 else 2
        return f"{self.label}: {self.value:,.{places}f}{aside}"


def judge(*figures: Figure) -> int:
    """Prints them. The result is the exit status: 1 if a goal was missed."""
    print(*figures, sep="\n")
    return int(not all(figure.met for figure in figures))
