"""A stored comparison as it is shown. Access rules are applied here, so that a new one takes effect at once."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import cast, get_args

from msgspec import structs

from hirsel.shared.archive.access_rules import RuleCache
from hirsel.shared.archive.cdx.store import timestamp_of
from hirsel.shared.base.errors import InputError, NotFound
from hirsel.shared.curation.changes import store
from hirsel.shared.curation.changes.answers import LoggedAnswer, answers_by_id
from hirsel.shared.curation.changes.candidates import PagePair, pair_at
from hirsel.shared.curation.changes.excerpts import shortened, words_of
from hirsel.shared.curation.changes.fates import PageJudge, is_shared, settled
from hirsel.shared.curation.changes.model import (
    REASONS,
    ComparisonSummary,
    DifferentLine,
    ListedFate,
    PageChange,
    PageDifference,
    PageFate,
    PageFinding,
    PageVersion,
)
from hirsel.shared.curation.changes.store import ComparisonRow, LaunchPair, PageRow
from hirsel.shared.curation.reports.full_report import numbered_launch
from hirsel.shared.curation.search.listed_captures import withholds_any
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.runtime.db import windows
from hirsel.shared.runtime.db.database import Database, Tx
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.settings import Settings

MOST_LINES = 500  # of one page's difference
_LONGEST_ABOVE = 200


def launch_pair(tx: Tx, launch: Launch, against: int | None = None) -> LaunchPair | None:
    """With the launch before, unless a number is given. None if there is none. The older always comes first."""
    if against is None:
        return LaunchPair(tx, before, launch) if (before := launches.before(tx, launch)) else None
    if against == launch.number:
        raise InputError(f"That compares run {against} with itself. Name another run.")
    both = numbered_launch(tx, launch.job_id, against), launch
    return LaunchPair(tx, *sorted(both, key=lambda each: (each.started_at, each.number)))


def replay_base(settings: Settings) -> str | None:
    """Replay's address, if the operator has given it."""
    return f"{url.removesuffix('/')}/" if (url := settings.server.replay_url) else None


def summary_of(
    launch: Launch,
    pair: LaunchPair | None,
    ready: ComparisonRow | None,
    under_way: ComparisonRow | None = None,
) -> ComparisonSummary:
    counts = dict.fromkeys(get_args(PageFate), 0)
    if pair is None:
        return ComparisonSummary(launch.job_id, launch.number, None, launch.ended_at is None, counts)
    return ComparisonSummary(
        launch.job_id,
        pair.later.launch.number,
        pair.earlier.launch.number,
        pair.is_unfinished,
        counts | ready.result.counts if ready else None,
        *((row.pages_done, row.pages_to_do) if (row := ready or under_way) else ()),
    )


class ChangeViewer:
    """`replay` is what goes before a timestamp in a replay's address, if there is one."""

    def __init__(
        self,
        tx: Tx,
        pair: LaunchPair,
        comparison: ComparisonRow,
        replay: str | None,
        rules: RuleCache | None = None,
    ) -> None:
        self._pair, self._comparison, self._replay = pair, comparison, replay
        self._rules = (rules or RuleCache()).current(tx)
        sql = "SELECT id, number FROM launches WHERE job_id = :job"
        self._numbers: dict[int, int] = dict(tx.all(sql, job=pair.later.launch.job_id))

    def page_of(self, tx: Tx, fate: ListedFate, text: str, after: int | None, limit: int) -> windows.RowPage:
        """One page of the list, in the order of capture. `text` is looked for in the URLs."""
        found = windows.search(
            tx,
            store.PAGE_COLUMNS,
            "compared_pages",
            "id",
            [],
            within="comparison_id = :comparison AND fate = :fate",
            comparison=self._comparison.id,
            fate=fate,
            after=after,
            limit=limit,
            text=text,
            text_in=["url"],
        )
        return windows.RowPage(self._changes(tx, found.rows), found.last)

    def every(self, db: Database, fate: PageFate) -> Iterator[PageChange]:
        after = 0
        while rows := db.query(store.pages_with, self._comparison.id, fate, after):
            yield from db.query(self._changes, rows)
            after = rows[-1].id

    def difference(self, services: Services, url: str) -> PageDifference:
        pair, row = services.db.query(pair_at, self._pair, self._comparison.id, url)
        if row and row.fate in ("new", "gone", "unchecked") and None in pair:  # there is no text to compare
            (change,) = services.db.query(self._changes, [row])
            return PageDifference(**structs.asdict(change), lines=[], lines_left_out=0)
        with closing(PageJudge(services, self._pair, self._comparison.id)) as judge:
            fate, finding, older, title, edits = judge.verdict(pair)
        if fate is None:
            raise NotFound(f"Neither run has a page at {url}.")
        pair, shared = pair._replace(before=older or pair.before), self._comparison.result.shared
        if finding.doubts:
            fate, finding = settled(pair.url, finding, shared)
        titles = (each.title for each in reversed(pair) if each and each.is_page)
        change = self._change(pair, pair.url, fate, finding, title or next(titles, None))
        judged = [
            (not (edit.is_incidental or is_shared(pair.url, edit.marks, shared)), edit) for edit in edits
        ]
        judged = [] if change.withheld else sorted(judged, key=lambda each: not each[0])
        lines = [
            DifferentLine(
                edit.place,
                counts,
                shortened(edit.above, 0, _LONGEST_ABOVE),
                words_of(edit, around=300, longest=5000),
            )
            for counts, edit in judged[:MOST_LINES]
        ]
        return PageDifference(**structs.asdict(change), lines=lines, lines_left_out=len(judged) - len(lines))

    def _changes(self, tx: Tx, rows: Sequence[PageRow]) -> list[PageChange]:
        answers = answers_by_id(tx, [each for row in rows for each in (row.before_id, row.after_id)])
        return [
            self._change(
                PagePair(answers.get(row.before_id), answers.get(row.after_id)),
                row.url,
                cast(PageFate, row.fate),
                store.read_finding(row.finding or "{}"),
                row.title,
            )
            for row in rows
        ]

    def _change(
        self, pair: PagePair, url: str, fate: PageFate, finding: PageFinding, title: str | None
    ) -> PageChange:
        is_withheld = any(map(self._withholds, filter(None, pair)))
        if is_withheld:
            finding, title = PageFinding(finding.cause), None
        return PageChange(
            url=url,
            fate=fate,
            title=title,
            cause=finding.cause,
            reason=REASONS[finding.cause] if finding.cause else None,
            redirects_to=pair.after.redirect
            if pair.after and pair.after.is_redirect and not is_withheld
            else None,
            before=self._version(pair.before),
            after=self._version(pair.after),
            excerpt=finding.excerpt,
            withheld=is_withheld,
            phrases_came=finding.came,
            phrases_went=finding.went,
        )

    def _withholds(self, answer: LoggedAnswer) -> bool:
        return withholds_any(
            self._rules, (answer.url, answer.date), (answer.original_url, answer.original_date)
        )

    def _version(self, answer: LoggedAnswer | None) -> PageVersion | None:
        if answer is None or answer.date is None:
            return None
        is_open = self._replay and not self._withholds(answer)
        link = f"{self._replay}{timestamp_of(answer.date)}/{answer.url}" if is_open else None
        return PageVersion(self._numbers.get(answer.captured_in), answer.at, answer.status, link)
