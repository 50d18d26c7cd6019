"""Reports of mistakes in a user's input, each with its place, cause and remedy."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import lru_cache
from typing import NamedTuple

from hirsel.shared.base.errors import InputError
from hirsel.shared.base.masks import mask_credentials
from hirsel.shared.base.remedies import Remark, Remedy
from hirsel.shared.base.terminal import printable_line

MAX_PRINTED = 200
MAX_WARNINGS_OF_A_KIND = 20


@dataclass(frozen=True, slots=True)
class Problem:
    file: str
    line: int | None
    cause: str
    remedy: str = ""
    field: str = ""  # such as seeds[0].scope.max_hops
    bare_cause: str = ""  # `cause` without its leading path, if it has one
    path: tuple[str, ...] = ()  # such as ("seed 1", "scope", "max_hops")
    advice: Remedy | None = None  # `remedy` as a value, where its words are the command line's

    @property
    def path_only_names_field(self) -> bool:
        return bool(self.path) and self.path[-1].endswith(self.field.rpartition(".")[2])

    def __str__(self) -> str:
        where = f"{self.file}:{self.line}" if self.line else self.file
        # Escaped, because names from users' files could hold terminal control codes.
        return printable_line(f"{where}: {self.cause}. {self.remedy}".rstrip())


class JobError(InputError):
    """All the mistakes that were found in a job or other input."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        self.problems = list(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        lines = [str(problem) for problem in self.problems[:MAX_PRINTED]]
        if len(self.problems) > MAX_PRINTED:
            lines.append(f"... and {len(self.problems) - MAX_PRINTED:,} more mistakes")
        return "\n".join(lines)

    @property
    def remark(self) -> Remark:
        return Remark(str(self))


class Mistake(Exception):
    """Raised by code that checks a single value. The caller adds the file and line."""

    def __init__(self, cause: str, remedy: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.cause, self.remedy, self.line = cause, remedy, line


@dataclass
class Findings:
    errors: list[Problem] = field(default_factory=list)
    skipped: list[Problem] = field(default_factory=list)
    _warnings: list[Problem] = field(default_factory=list)
    _kinds: Counter[tuple[str, str]] = field(default_factory=Counter)

    def warn(self, problem: Problem, kind: str) -> None:
        self._kinds[problem.file, kind] += 1
        if self._kinds[problem.file, kind] <= MAX_WARNINGS_OF_A_KIND:
            self._warnings.append(problem)

    def warnings(self) -> list[Problem]:
        return self._warnings + [
            Problem(file, None, f"{count - MAX_WARNINGS_OF_A_KIND:,} more warnings of {kind} are not shown")
            for (file, kind), count in self._kinds.items()
            if count > MAX_WARNINGS_OF_A_KIND
        ]

    def raise_errors(self) -> None:
        if self.errors:
            raise JobError(sorted(dict.fromkeys(self.errors), key=lambda p: (p.file, p.line or 0)))


class SourcePosition(NamedTuple):
    """A value's position in the input, and the Findings that collect problems with it."""

    findings: Findings
    file: str
    line: int | None = None
    path: tuple[str, ...] = ()
    field: str = ""

    def on(self, line: int | None) -> "SourcePosition":
        return SourcePosition(self.findings, self.file, line or self.line, self.path, self.field)

    def inside(self, step: str, line: int | None = None, index: int | None = None) -> "SourcePosition":
        field = self.field_of(step) if index is None else f"{self.field}[{index}]"
        return SourcePosition(self.findings, self.file, line or self.line, (*self.path, step), field)

    def field_of(self, key: str) -> str:
        return f"{self.field}.{key}" if self.field else key

    def error(self, cause: str, remedy: str) -> None:
        self.findings.errors.append(self._problem(cause, remedy))

    def report(self, mistake: Mistake) -> None:
        self.on(mistake.line).error(mistake.cause, mistake.remedy)

    def warn(self, cause: str, remedy: str = "", *, kind: str = "settings") -> None:
        self.findings.warn(self._problem(cause, remedy), kind)

    def _problem(self, cause: str, remedy: str) -> Problem:
        placed = f"{', '.join(self.path)}: {cause}" if self.path else cause
        return Problem(
            self.file, self.line, placed, remedy, self.field, cause if self.path else "", self.path
        )


def shown(value: object) -> str:
    """A value as quoted in a message: shortened, and with credentials masked."""
    if isinstance(value, dict):
        return "a map"
    if isinstance(value, list | tuple):
        return "a list"
    if isinstance(value, int) and value.bit_length() > 256:
        return "a huge number"
    text = mask_credentials(str(value)[:2000])
    return repr(text if len(text) <= 100 else text[:97] + "...")


@lru_cache(maxsize=1024)
def nearest(word: str, known: tuple[str, ...], cutoff: float = 0.7) -> str | None:
    by_lower_case = {name.lower(): name for name in known}
    close = get_close_matches(word[:100].lower(), by_lower_case, n=1, cutoff=cutoff)
    return by_lower_case[close[0]] if close else None


def suggest(word: str, known: tuple[str, ...]) -> str:
    close = nearest(word, known)
    return f"Did you mean {close!r}?" if close else f"Use one of: {', '.join(known)}."
