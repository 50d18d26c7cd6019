"""Runs users' regular expressions with Python's meaning, but in bounded time.

Python's own engine cannot be interrupted. RE2 takes linear time, so it is used wherever possible. If a pattern has
features that RE2 lacks, RE2 still rules out most texts, and the `regex` package decides the rest under a timeout.
"""

import threading
import time
from collections.abc import Callable
from functools import cache, cached_property, lru_cache
from typing import Any, Literal

from hirsel.shared.base.errors import HirselError
from hirsel.shared.base.regex_dialects import ForRe2, ForRegex, parse, parts_of

LONGEST_MATCH = 0.1  # seconds
# A page may hold thousands of slow URLs. Once a pattern has spent ALLOWANCE seconds, each match gets only
# SHORTEST_TIMEOUT, which is still many times what an ordinary URL needs.
ALLOWANCE = 0.5
SHORTEST_TIMEOUT = 0.0003
_ALLOWANCE_PER_SECOND = 0.02
_WORTH_REMEMBERING = SHORTEST_TIMEOUT / 4
_MOST_REMEMBERED = 250_000
_RE2_MEMORY = 4 * 2**20

Method = Literal["fullmatch", "search"]

# Results of slow matches, cached because a repeat may run inside a transaction. None means that it timed out.
_hard: dict[int, bool | None] = {}


class _Meter(threading.local):
    seconds = 0.0


_meter = _Meter()


def seconds_spent() -> float:
    """The CPU time that this thread has spent on slow matches."""
    return _meter.seconds


class SlowPattern(HirselError):
    def __init__(self, source: str) -> None:
        shown = source if len(source) <= 200 else f"{source[:200]}…"
        super().__init__(f"the pattern {shown} takes too long to decide on it")


class Pattern:
    """A user's regular expression. Create with `pattern`. Its methods raise SlowPattern if a match times out."""

    def __init__(self, source: str) -> None:
        self.source = source
        self._tree = parse(source)
        self._linear = cache(self._for_re2)
        self._allowance, self._counted_at = ALLOWANCE, time.monotonic()

    def may_be_slow(self, method: Method) -> bool:
        """Whether matching a URL may need the backtracking engine."""
        return not self._linear(method)[1]

    def fullmatch(self, text: str) -> bool:
        return self._test("fullmatch", text)

    def search(self, text: str) -> bool:
        return self._test("search", text)

    def _test(self, method: Method, text: str) -> bool:
        tests, is_exact = self._linear(method)
        # The engines differ only on line breaks, on what lies beyond ASCII, and on \B in an empty text.
        if text and text.isascii() and "\n" not in text:
            for test, must_match in tests:
                if (test(text.encode()) is None) == must_match:
                    return False
            if is_exact:
                return True
        key = hash((self.source, method, text))
        try:
            result = _hard[key]
        except KeyError:
            result = self._backtrack(method, text, key)
        if result is None:
            raise SlowPattern(self.source)
        return result

    def _backtrack(self, method: str, text: str, key: int) -> bool | None:
        if (engine := self._backtracking) is None:
            return None
        now = time.monotonic()
        self._allowance = min(self._allowance + (now - self._counted_at) * _ALLOWANCE_PER_SECOND, ALLOWANCE)
        self._counted_at = now
        timeout = min(max(self._allowance, SHORTEST_TIMEOUT), LONGEST_MATCH)
        started = time.thread_time()
        try:
            # The timeout counts the whole process's CPU time, so other threads must not run meanwhile.
            result = getattr(engine, method)(text, timeout=timeout, concurrent=False) is not None
        except (TimeoutError, MemoryError):
            result = None
        spent = time.thread_time() - started
        if result is None or spent > _WORTH_REMEMBERING:
            self._allowance = max(self._allowance - spent, 0.0)
            _meter.seconds += spent
            if len(_hard) >= _MOST_REMEMBERED:
                _hard.clear()
            _hard[key] = result
        return result

    def _for_re2(self, method: Method) -> tuple[list[tuple[Callable[[bytes], object], bool]], bool]:
        """The pattern as tests for RE2, and whether they are exact. If not, they pass more texts, never fewer."""
        import re2

        options, tests, is_exact = re2.Options(), [], True
        options.log_errors, options.never_capture, options.max_mem = False, True, _RE2_MEMORY
        try:
            for name, tree, must_match in parts_of(self._tree, is_whole=method == "fullmatch"):
                writer = ForRe2()
                engine = re2.compile(writer.write(tree).encode(), options)
                is_exact &= writer.is_exact
                if must_match or writer.is_exact:
                    tests.append((getattr(engine, name), must_match))
        except (re2.error, RecursionError):
            return [], False
        return tests, is_exact

    @cached_property
    def _backtracking(self) -> Any:
        import regex

        try:
            return regex.compile(ForRegex().write(self._tree), regex.VERSION0)
        except (regex.error, RecursionError, OverflowError):
            return None


pattern = lru_cache(maxsize=8192)(Pattern)
