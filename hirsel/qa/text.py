"""A check's results, for people to read."""

from collections.abc import Iterable, Iterator

from hirsel.qa.model import PageResult, Run
from hirsel.shared.base.words import counted
from hirsel.shared.curation.reports.text import one_line

_MOST_MISSES = 20  # for one page


def qa_lines(run: Run, pages: Iterable[PageResult]) -> Iterator[str]:
    yield f"Launch {run.launch} of {run.job}: replayed {run.sample}"
    for page in sorted(pages, key=lambda page: (not page.error, -page.gaps, page.url)):
        yield from _page(page)
    yield from _verdict(run)


def _page(page: PageResult) -> Iterator[str]:
    state = "failed" if page.error else counted(page.gaps, "gap") if page.gaps else "whole"
    matches = {"text": page.text_match, "screenshot": page.screenshot_match}
    remarks = [page.error or counted(page.requests, "request")]
    remarks += [counted(page.steps, "step")] if page.steps else []
    remarks += [f"{name} {share:.0%} alike" for name, share in matches.items() if share is not None]
    yield f"  {state:9} {page.url}  ({one_line(', '.join(remarks))})"
    for miss in page.missing[:_MOST_MISSES]:
        method = "" if miss.method == "GET" else f"{miss.method} "
        asker = f"{miss.type}, by {miss.control}" if miss.control else miss.type
        yield f"    {miss.kind:9} {method}{miss.url}  ({asker}: {one_line(miss.reason)})"
    if len(page.missing) > _MOST_MISSES:
        yield f"    and {len(page.missing) - _MOST_MISSES:,} more, which --json lists"


def _verdict(run: Run) -> Iterator[str]:
    if run.gaps_before:
        yield f"Patched {counted(run.patched, 'gap')} in {counted(run.rounds, 'round')}."
    checked = counted(run.pages_checked, "page")
    if run.gaps:
        advice = "" if run.options.patch else " --patch fetches what it can."
        yield f"{counted(run.gaps, 'gap')} on {run.pages_with_gaps:,} of {checked}.{advice}"
    else:
        yield f"No gaps on {checked}."
    if run.pages_failed:
        yield f"{counted(run.pages_failed, 'page')} did not replay as captured."
    if run.state != "finished":
        yield f"This check {'is running' if run.state == 'running' else 'did not finish'}."
    if run.note:
        yield run.note
