"""Formats counts, sizes and durations for messages."""

from collections import Counter
from collections.abc import Mapping


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def tally(counts: Mapping[str, int], if_none: str = "none") -> str:
    """Such as "12 fetched, 3 failed", the largest first."""
    parts = (f"{count:,} {label}" for label, count in Counter(counts).most_common() if count)
    return ", ".join(parts) or if_none


def in_bytes(size: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB"):
        if size < 1000:
            return f"{size:.0f} {unit}" if unit == "bytes" else f"{size:.1f} {unit}"
        size /= 1000
    return f"{size:,.1f} TB"


def in_time(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}"
