"""Changes as plain text, for a terminal or an email."""

from collections.abc import Iterator, Sequence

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

# Each list's title, and how many of its pages are shown.
LISTS: dict[PageFate, tuple[str, int]] = {
    "new": ("New", 200),
    "gone": ("Gone", 200),
    "changed": ("Changed", 200),
    "unchecked": ("Not compared", 15),
}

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


def page_lines(page: PageChange, against: int | None) -> Iterator[str]:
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
