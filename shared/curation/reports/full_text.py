"""The full report and the overview, for people to read."""

from collections.abc import Iterator, Sequence

from hirsel.shared.base.words import counted, in_bytes, in_time, tally
from hirsel.shared.curation.reports.comparison import Comparison
from hirsel.shared.curation.reports.counts import Count, Counts
from hirsel.shared.curation.reports.full_report import FullReport
from hirsel.shared.curation.reports.imports import fault_lines, file_line
from hirsel.shared.curation.reports.overview import Overview
from hirsel.shared.curation.reports.renders import rendering_rows
from hirsel.shared.curation.reports.seed_reports import badness
from hirsel.shared.curation.reports.tables import as_text
from hirsel.shared.curation.reports.text import heading, one_line, seed_line, warc_lines
from hirsel.shared.curation.reports.videos import video_lines

_MOST_ROWS = 15


def report_lines(report: FullReport) -> Iterator[str]:
    yield from heading(report)
    for seed in sorted(report.seeds, key=badness):
        yield seed_line(seed)
        for each in seed.omissions:
            yield f"            not held: {each.url} ({one_line(each.detail)})"
        if seed.refused_links:
            yield f"            links refused: {tally(seed.refused_links)}"
        if seed.metadata:
            pairs = (f"{key}: {as_text(value)}" for key, value in seed.metadata.items())
            yield f"            {one_line('; '.join(pairs))}"
    if report.stalled:
        yield f"Stalled: {report.stalled}"
    yield from _counts(report.counts)
    yield from _section(
        "Captured over TLS that could not be verified",
        [f"{each.urls:>9,}  {each.host} ({each.flaw})" for each in report.unverified],
    )
    if report.video.found:
        yield f"Video: {report.video.captured:,} of {report.video.found:,} captured"
        yield from _section("Video that is not whole", list(video_lines(report.video)))
    if report.since_last:
        yield from _comparison(report.since_last)
    yield from _section("Browser", list(rendering_rows(report.rendering)))
    yield from _section(
        "Left out as traps or views",
        [
            f"{branch.family}: {branch.reason}; {counted(branch.links_stopped, 'link')} stopped;"
            f" for example {' '.join(branch.examples[:3])}"
            for branch in report.closed_branches
        ],
    )
    yield from _section(
        "Steered", [f"{each.at:%Y-%m-%d %H:%M:%S}Z {each.action} {each.detail}" for each in report.changes]
    )
    files = report.imported.files if report.imported else []
    yield from _section("Imported from", list(map(file_line, files)))
    yield from _section(
        "Faults", [line for file in files if not file.replaced_by for line in fault_lines(file)]
    )
    yield from warc_lines(report)


def _section(title: str, rows: Sequence[str]) -> Iterator[str]:
    if rows:
        yield f"{title}:"
        yield from (f"  {' '.join(row.splitlines())}" for row in rows[:_MOST_ROWS])
    if len(rows) > _MOST_ROWS:
        yield f"  and {len(rows) - _MOST_ROWS:,} more, which --json lists"


def _counts(counts: Counts) -> Iterator[str]:
    def rows(table: list[Count]) -> list[str]:
        return [f"{row.urls:>9,} {in_bytes(row.bytes):>10}  {row.name}" for row in table]

    yield f"Bytes: {in_bytes(counts.bytes_new)} new, {in_bytes(counts.bytes_deduplicated)} deduplicated"
    yield from _section("By status", rows(counts.by_status))
    yield from _section("By type", rows(counts.by_type))
    yield from _section("By host", rows(counts.by_host))
    yield from _section(
        "Waited on",
        [f"{in_time(wait.seconds):>9}  {wait.host} ({'; '.join(wait.causes)})" for wait in counts.waited_on],
    )


def _comparison(change: Comparison) -> Iterator[str]:
    urls = {
        "new": change.urls_new,
        "not captured again": change.urls_gone,
        "with other bytes": change.urls_changed,
        "identical": change.urls_unchanged,
        "still fresh": change.urls_still_fresh,
    }
    size = f"{in_bytes(abs(change.bytes))} {'less' if change.bytes < 0 else 'more'}"
    yield f"Since launch {change.launch}: URLs {tally(urls)}; {size}"
    yield "  These count every file, by its bytes. `hirsel changes` lists the pages that a reader would find changed."
    yield from _section(
        "Seeds that differ",
        [
            f"{seed.url}: {seed.earlier_outcome or 'absent'} with {seed.earlier_captured:,},"
            f" now {seed.outcome or 'absent'} with {seed.captured:,}"
            for seed in sorted(change.seeds, key=lambda seed: seed.outcome == seed.earlier_outcome)
        ],
    )


def overview_lines(overview: Overview) -> Iterator[str]:
    number = len(overview.launches)
    yield f"{number:,} launch{'' if number == 1 else 'es'} since {overview.since:%Y-%m-%d %H:%M}Z, worst first"
    for missed in overview.missed:
        yield one_line(f"{missed.job}: {missed.sentence}")
    for line in overview.launches:
        state = f"stalled ({line.stalled})" if line.stalled else line.state
        yield (
            f"{line.job}, launch {line.launch}: {state}; seeds {tally(line.outcomes)};"
            f" {counted(line.items, 'item')}, {in_bytes(line.bytes)}"
        )
        yield from map(seed_line, line.seeds[:_MOST_ROWS])
        if len(line.seeds) > _MOST_ROWS:
            yield f"  and {len(line.seeds) - _MOST_ROWS:,} more, which --json and --csv list"
