"""Changes as plain text, for a terminal or an email."""

from collections.abc import Iterator, Mapping, Sequence

from hirsel.shared.base.words import counted
from hirsel.shared.curation.changes.model import (
    ComparisonSummary,
    DifferentLine,
    PageChange,
    PageDifference,
    PageFate,
    Words,
)
from hirsel.shared.curation.reports.text import one_line

_TITLES = {"new": "New", "gone": "Gone", "changed": "Changed", "unchecked": "Not compared"}
_FORMS = {"same": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}
_FATES = {
    "unchecked": "could not be compared",
    "incidental": "differs only in clocks, tokens or parts that many pages share",
}


def marked(words: Sequence[Words]) -> str:
    """As wdiff and `git diff --word-diff` mark them."""
    return one_line("".join(_FORMS[each.kind].format(each.text) for each in words))


def headline(summary: ComparisonSummary) -> str:
    counts = summary.counts or {}
    told = f"{counted(counts['new'], 'page')} new, {counts['gone']:,} gone, {counts['changed']:,} changed"
    if counts["unchecked"]:
        told += f", {counts['unchecked']:,} not compared"
    return f"Launch {summary.launch} of {summary.job}, against launch {summary.against}: {told}."


def list_lines(
    summary: ComparisonSummary, pages: Mapping[PageFate, Sequence[PageChange]], rest: str
) -> Iterator[str]:
    """`pages` are the first of each list, and `rest` says where the others are."""
    for fate, listed in pages.items():
        yield from [f"{_TITLES[fate]}:"] if listed else []
        for page in listed:
            yield from _page_lines(page, summary.against)
        if more := (summary.counts or {})[fate] - len(listed):
            yield f"  and {more:,} more, which {rest}"


def _page_lines(page: PageChange, against: int | None) -> Iterator[str]:
    yield f"  {page.url}{f'  ({one_line(page.title)})' if page.title else ''}"
    yield from (f"      {remark}" for remark in _remarks(page, against))
    if page.excerpt:
        yield f"      {marked(page.excerpt)}"


def _remarks(page: PageChange, against: int | None) -> Iterator[str]:
    if page.reason:
        yield page.reason + (f", to {page.redirects_to}" if page.redirects_to else "")
    if page.before and page.before.launch not in (against, None):
        yield f"compared with its capture in launch {page.before.launch}"
    if page.withheld:
        yield "an access rule withholds it, so its text is not shown"


def difference_lines(page: PageDifference, against: int | None) -> Iterator[str]:
    yield f"{page.url}: {_FATES.get(page.fate, page.fate)}"
    yield from (f"  {remark}" for remark in _remarks(page, against))
    for name, version in (("Before", page.before), ("After", page.after)):
        if version:
            yield f"  {name + ':':7} {version.at:%Y-%m-%d %H:%M:%S}Z  {version.replay_url or ''}".rstrip()
    for line in (each for each in page.lines if each.counts):
        yield from ("", one_line(line.above)) if line.above else ("",)
        yield _line(line)
    if others := [each for each in page.lines if not each.counts]:
        yield from ("", "Not counted, as clocks, tokens or shared parts:")
        yield from (f"  {_line(line)}" for line in others)
    if page.lines_left_out:
        yield f"And {counted(page.lines_left_out, 'more line')}."


def _line(line: DifferentLine) -> str:
    return {"title": "Title: ", "picture": "Picture: "}.get(line.place, "") + marked(line.words)
