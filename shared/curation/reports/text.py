"""The summary of a launch, for people to read."""

from collections import Counter

from hirsel.shared.base.words import counted, in_bytes, in_time, tally
from hirsel.shared.curation.reports.imports import lack_lines
from hirsel.shared.curation.reports.launch_report import Report, WarcReport
from hirsel.shared.curation.reports.seed_reports import SeedReport, badness

_SEEDS_IN_SUMMARY = 10


def summary(report: Report) -> str:
    seeds = sorted(report.seeds, key=badness)
    lines = [*heading(report), *map(seed_line, seeds[:_SEEDS_IN_SUMMARY])]
    if len(seeds) > _SEEDS_IN_SUMMARY:
        lines.append(f"  and {len(seeds) - _SEEDS_IN_SUMMARY:,} more, which `hirsel report` lists")
    return "\n".join([*lines, *warc_lines(report, 3)])


def heading(report: Report) -> list[str]:
    how = f"{report.state} after {in_time(report.seconds)}"
    if report.imported:
        dates = f"imported, with captures from {report.started:%Y-%m-%d} to {report.ended or report.started:%Y-%m-%d}"
        how = (
            dates if report.ended else "still being imported. If that has stopped, run the same command again"
        )
    return [
        f"Launch {report.launch} of {report.job}: {how}",
        f"URLs:  {tally(report.urls)}; {in_bytes(report.bytes)}",
        f"Seeds: {tally(Counter(seed.outcome for seed in report.seeds))}",
    ]


def warc_lines(report: Report, most: int | None = None) -> list[str]:
    size = in_bytes(sum(warc.bytes for warc in report.warcs))
    return [
        f"WARCs: {counted(len(report.warcs), 'file')}, {size}, with the crawl log in {report.folder}",
        *map(
            _warc_line, sorted(report.warcs, key=lambda warc: not (warc.damage or warc.lost_captures))[:most]
        ),
        *_virus_lines(report, most),
        *(map(one_line, lack_lines(report.imported)) if report.imported else ()),
    ]


def _warc_line(warc: WarcReport) -> str:
    remarks = [] if warc.state == "sealed" else [warc.state]
    if warc.lost_captures:
        remarks.append(
            f"damaged during the crawl: {counted(warc.lost_captures, 'capture')} lost and queued again"
        )
    if warc.damage:
        fault = "MISSING" if warc.damage == "missing" else f"SHORT of its {in_bytes(warc.bytes)}"
        remarks.append(f"{fault}: restore it from a copy, or crawl again")
    return f"  {warc.path}" + (f" ({'; '.join(remarks)})" if remarks else "")


def _virus_lines(report: Report, most: int | None) -> list[str]:
    if (viruses := report.viruses) is None:
        return []
    found = f"{counted(viruses.infected, 'infected capture')}, kept in viral WARCs and never replayed"
    unscanned = f"; {viruses.too_large_to_scan:,} too large to scan" if viruses.too_large_to_scan else ""
    return [
        f"Viruses: {found if viruses.infected else 'none found'}{unscanned}",
        *(f"  {each.virus} in {each.url}" for each in viruses.captures[:most]),
        *(f"  not scanned, as the scanner failed on it: {url}" for url in viruses.scan_failed[:most]),
    ]


def one_line(text: str) -> str:
    """A line break in a page's or a curator's words must not pass for a line of the report."""
    return " ".join(text.split())


def seed_line(seed: SeedReport) -> str:
    remarks = [*filter(None, [seed.reason]), *(f"moved to {url}" for url in seed.moved_to)]
    remarks += ["never arrived in the index"] if seed.never_arrived and not seed.reason else []
    remarks += [f"low yield: {seed.captured:,}, usually {seed.usual_yield:,}"] if seed.usual_yield else []
    return f"  {seed.outcome:9} {seed.url}" + (f"  ({one_line('; '.join(remarks))})" if remarks else "")
