"""Reports for people to read."""

from collections import Counter

from shared.reports.launch_report import Report
from shared.reports.seed_reports import SeedReport

_WORST_FIRST = ("failed", "blocked", "limit", "cancelled", "running", "complete")
_SEEDS_IN_SUMMARY = 10


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def in_bytes(size: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB"):
        if size < 1000:
            return f"{size:.0f} {unit}" if unit == "bytes" else f"{size:.1f} {unit}"
        size /= 1000
    return f"{size:,.1f} TB"


def in_time(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}"


def summary(report: Report, most_seeds: int | None = _SEEDS_IN_SUMMARY) -> str:
    seeds = sorted(report.seeds, key=lambda seed: (_WORST_FIRST.index(seed.outcome), not seed.never_arrived))
    lines = [
        f"Launch {report.launch} of {report.job}: {report.state} after {in_time(report.seconds)}",
        f"URLs:  {_tally(report.urls)}; {in_bytes(report.bytes)}",
        f"Seeds: {_tally(Counter(seed.outcome for seed in seeds))}",
        *map(_seed_line, seeds[:most_seeds]),
    ]
    if most_seeds is not None and len(seeds) > most_seeds:
        lines.append(f"  and {len(seeds) - most_seeds:,} more, which `hirsel report` lists")
    size = in_bytes(sum(warc.bytes for warc in report.warcs))
    lines.append(
        f"WARCs: {counted(len(report.warcs), 'file')}, {size}, with the crawl log in {report.folder}"
    )
    shown = report.warcs if most_seeds is None else report.warcs[:3]
    return "\n".join(
        [*lines, *(f"  {warc.path}{'' if warc.state == 'sealed' else f' ({warc.state})'}" for warc in shown)]
    )


def _tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {label}" for label, count in Counter(counts).most_common()) or "none"


def _seed_line(seed: SeedReport) -> str:
    remarks = [*filter(None, [seed.reason]), *(f"moved to {url}" for url in seed.moved_to)]
    remarks += ["never arrived in the index"] if seed.never_arrived else []
    return f"  {seed.outcome:9} {seed.url}" + (f"  ({'; '.join(remarks)})" if remarks else "")
