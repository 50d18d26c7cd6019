"""The alerts that a schedule asks for when one of its launches has ended."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any
from urllib.parse import quote

import msgspec

from hirsel.shared.archive.warcs import UNREACHABLE_FOR
from hirsel.shared.base import clock
from hirsel.shared.base.errors import HirselError, TransientError
from hirsel.shared.base.masks import MASK, masked
from hirsel.shared.base.words import counted
from hirsel.shared.curation.alerts import outbox
from hirsel.shared.curation.alerts.events import verdict_events
from hirsel.shared.curation.alerts.outbox import Alert, Recipient
from hirsel.shared.curation.changes import text, views
from hirsel.shared.curation.changes.background import comparison_soon
from hirsel.shared.curation.changes.model import ComparisonSummary, PageFate
from hirsel.shared.curation.changes.views import ChangeViewer
from hirsel.shared.curation.reports.overview import launch_line
from hirsel.shared.curation.reports.text import seed_line
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.seeds import to_json
from hirsel.shared.frontier.urls import hash64
from hirsel.shared.rules.job_model import Notify
from hirsel.shared.runtime.db.database import Database, Tx
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.settings import Settings

MOST_PAGES = 100  # in each list of an event
PATIENCE = 2.0  # seconds to wait for a comparison, before going on to other things

_CHANGES: tuple[PageFate, ...] = ("new", "gone", "changed")

Notice = tuple[Alert, list[str]]  # with the lines of its email


def notice_schedules(services: Services) -> None:
    with services.db.read() as tx:
        sql = "SELECT l.id FROM owed_notices o JOIN launches l ON l.id = o.launch_id WHERE l.ended_at > o.told_of_end"
        ended = launches.load(tx, tx.column(sql))
    for launch in ended.values():
        notify = launch.settings.notify or Notify()
        if (changes := _of_changes(services, launch, notify)) is None:
            continue
        trouble = services.db.query(_of_trouble, services.settings, launch) if notify.trouble else []
        # One transaction, so that a kill leaves either all of them or none.
        with services.db.write() as tx:
            sql = "UPDATE owed_notices SET told_of_end = :end WHERE launch_id = :id AND told_of_end < :end"
            if tx.run(sql, id=launch.id, end=launch.ended_at):
                outbox.add(tx, list(_addressed([*trouble, *changes], launch, notify, services.settings)))


def _addressed(
    notices: Sequence[Notice], launch: Launch, notify: Notify, settings: Settings
) -> Iterator[Alert]:
    see = []
    if settings.server.public_url:
        see = [
            "",
            f"{settings.server.public_url[0]}/#/jobs/{quote(launch.job_id, safe='')}?launch={launch.number}",
        ]
    for alert, lines in notices:
        if notify.webhook and notify.webhook != MASK:
            to = Recipient("webhook", notify.webhook, notify.ranges, launch.job_id)
            yield alert._replace(key=f"{alert.key}:webhook", to=to)
        for address in notify.email:
            to = Recipient("email", address, None, launch.job_id)
            yield alert._replace(key=f"{alert.key}:{address}", details={"lines": [*lines, *see]}, to=to)


def _alert(launch: Launch, kind: str, said: str, details: dict[str, Any], which: object = "") -> Alert:
    """A launch that is reopened alerts again only if `which` differs."""
    key = f"{kind}:{launch.id}:{hash64(to_json(which))}"
    return Alert(key, kind, said, {"job": launch.job_id, "launch": launch.number} | details)


def _of_trouble(tx: Tx, settings: Settings, launch: Launch) -> list[Notice]:
    notices: list[Notice] = []
    named: set[int] = set()
    for event in verdict_events(launch, launch_line(tx, settings, launch)):
        seeds = event.details["seeds"]
        if not named >= {seed.id for seed in seeds}:  # a seed that failed has a low yield too
            named |= {seed.id for seed in seeds}
            details = masked(msgspec.to_builtins(event.details))
            notices.append((event._replace(details=details), list(map(seed_line, seeds))))
    if launch.state == "cancelled":
        said = (
            f"Launch {launch.number} of {launch.job_id} was cancelled, after {counted(launch.items, 'URL')}."
        )
        notices.append((_alert(launch, "cancelled_launch", said, {}), []))
    return notices


def _of_changes(services: Services, launch: Launch, notify: Notify) -> list[Notice] | None:
    """None until the comparison is ready."""
    db = services.db
    if not (notify.changes or notify.phrases) or not (pair := db.query(views.launch_pair, launch)):
        return []
    try:
        ready = comparison_soon(services, pair, PATIENCE).ready
    except TransientError:
        raise
    except HirselError:  # silence would say that nothing has changed
        said = f"Launch {launch.number} of {launch.job_id} could not be compared with the one before."
        return [(_alert(launch, "comparison_failed", said, {}), [])]
    if ready is None or (
        ready.result.is_provisional and clock.now() < (launch.ended_at or 0) + UNREACHABLE_FOR
    ):
        return None
    summary = views.summary_of(launch, pair, ready)
    viewer = db.query(ChangeViewer, pair, ready, views.replay_base(services.settings))
    return [
        *(_of_pages(db, launch, summary, viewer) if notify.changes else ()),
        *(_of_phrases(db, launch, summary, viewer) if notify.phrases else ()),
    ]


def _of_pages(
    db: Database, launch: Launch, summary: ComparisonSummary, viewer: ChangeViewer
) -> Iterator[Notice]:
    pages = {fate: list(islice(viewer.every(db, fate), MOST_PAGES)) for fate in _CHANGES}
    if any(pages.values()):
        details: dict[str, Any] = {"against": summary.against, "counts": summary.counts}
        details |= {str(fate): listed for fate, listed in pages.items()}
        which = [[page.url for page in listed] for listed in pages.values()]
        alert = _alert(launch, "pages_changed", text.headline(summary), details, which)
        yield alert, list(text.list_lines(summary, pages, "the console's Changes tab lists"))


def _of_phrases(
    db: Database, launch: Launch, summary: ComparisonSummary, viewer: ChangeViewer
) -> Iterator[Notice]:
    found: dict[str, dict[str, list[str]]] = {}
    for fate in (*_CHANGES, "incidental"):
        for page in viewer.every(db, fate):
            for way, phrases in (("came", page.phrases_came), ("went", page.phrases_went)):
                for phrase in phrases:
                    urls = found.setdefault(phrase, {"came": [], "went": []})[way]
                    urls += [page.url] if len(urls) < MOST_PAGES else []
    moves = [
        (f"“{phrase}” {way}", urls) for phrase, ways in found.items() for way, urls in ways.items() if urls
    ]
    if moves:
        told = ", ".join(move for move, _ in moves[:3]) + (", and more" if len(moves) > 3 else "")
        details = {
            "against": summary.against,
            "phrases": [{"phrase": each} | ways for each, ways in found.items()],
        }
        alert = _alert(
            launch, "phrases_changed", f"Launch {launch.number} of {launch.job_id}: {told}.", details, found
        )
        yield alert, [line for move, urls in moves for line in (f"{move}:", *(f"  {url}" for url in urls))]
