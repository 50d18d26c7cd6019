"""Which pages got the browser, and why."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from hirsel.shared.base.words import counted, tally
from hirsel.shared.frontier.renders import read_lessons
from hirsel.shared.rules.render_samples import TemplateStats
from hirsel.shared.runtime.db.database import Tx

MOST_LISTED = 1000
_STATES = {"held": "spared", "queued": "waiting", "leased": "waiting"}
_WHY = {
    "seed": "it is a seed",
    "imported": "the imported files show",
    "always": "render is always",
    "sample": "it is a sample of its template",
    "needed": "the browser keeps finding more on pages like it",
}


class TemplateReport(Struct):
    example: str
    pages: int
    rendered: int
    failed: int
    fruitful: int  # renders that found something new
    needs_browser: bool
    why: str


class PageReport(Struct):
    url: str
    state: str
    why: str
    found: int
    reason: str | None


class Rendering(Struct):
    pages: dict[str, int]  # rendered, spared, waiting, failed or skipped
    by_reason: dict[str, int]  # of those rendered: seed, always, sample or needed
    skipped: dict[str, int]  # by cause
    templates: list[TemplateReport]  # the largest first
    failures: list[PageReport]
    rendered: list[PageReport]


def rendering_of(tx: Tx, launch_id: int) -> Rendering:
    pages: Counter[str] = Counter()
    by_reason: Counter[str] = Counter()
    for state, why, count in tx.all(
        "SELECT state, why, count(*) FROM renders WHERE launch_id = :id GROUP BY 1, 2", id=launch_id
    ):
        pages[_STATES.get(state, state)] += count
        if state == "rendered":
            by_reason[why] += count
    templates = sorted(_templates(tx, launch_id), key=lambda each: -each.pages)
    failures, rendered = (_pages(tx, launch_id, state) for state in ("failed", "rendered"))
    skipped = _reasons(tx, launch_id, "state = 'skipped'")
    return Rendering(dict(pages), dict(by_reason), skipped, templates[:MOST_LISTED], failures, rendered)


def _reasons(tx: Tx, launch_id: int, which: str) -> dict[str, int]:
    sql = f"SELECT reason, count(*) FROM renders WHERE launch_id = :id AND {which} GROUP BY 1 ORDER BY 2 DESC"
    return dict(tx.all(sql, id=launch_id))


def _pages(tx: Tx, launch_id: int, state: str) -> list[PageReport]:
    rows = tx.all(
        f"""SELECT url, state, why, found, reason FROM renders WHERE launch_id = :id AND state = :state
            ORDER BY id LIMIT {MOST_LISTED}""",
        id=launch_id,
        state=state,
    )
    return [PageReport(*row) for row in rows]


def _templates(tx: Tx, launch_id: int) -> Iterator[TemplateReport]:
    sql = """SELECT template, state, count(*) FROM renders
             WHERE launch_id = :id AND state IN ('rendered', 'failed') GROUP BY 1, 2"""
    counts = Counter({(key, state): count for key, state, count in tx.all(sql, id=launch_id)})
    for key, example, lessons in tx.all(
        "SELECT key, example, lessons FROM templates WHERE launch_id = :id", id=launch_id
    ):
        yield _template(example, read_lessons(lessons), counts[key, "rendered"], counts[key, "failed"])


def _template(example: str, lessons: TemplateStats, rendered: int, failed: int) -> TemplateReport:
    is_needed = lessons.fruitful > 0 and lessons.barren < lessons.patience
    if not rendered:
        why = (
            f"the browser failed on {failed:,}, so what they need is not known"
            if failed
            else "none has been rendered"
        )
    elif not lessons.fruitful:
        why = "the browser found nothing that parsing did not"
    elif is_needed:
        why = f"the browser found more on {lessons.fruitful:,}, such as {lessons.example}"
    else:
        why = f"the browser found more on {lessons.fruitful:,}, then nothing on {lessons.barren:,} in a row"
    if rendered and failed:
        why += f", and it failed on {failed:,} more"
    return TemplateReport(example, lessons.pages, rendered, failed, lessons.fruitful, is_needed, why)


def rendering_rows(report: Rendering) -> Iterator[str]:
    if report.pages:
        yield tally(report.pages)
    yield from (f"{count:,} rendered as {_WHY[why]}" for why, count in report.by_reason.items())
    yield from (f"{count:,} skipped, as {cause}" for cause, count in report.skipped.items())
    yield from (f"failed, and kept as fetched: {each.url} ({each.reason})" for each in report.failures[:5])
    remarks: dict[str, list[str]] = {}
    for page in report.rendered:
        for remark in filter(None, (page.reason or "").split("; ")):
            remarks.setdefault(remark, []).append(page.url)
    for remark, urls in list(remarks.items())[:10]:
        yield f"on {counted(len(urls), 'page')}, such as {urls[0]}, {remark}"
    for each in report.templates:
        yield f"{each.rendered:,} of {counted(each.pages, 'page')} like {each.example}: {each.why}"


def shortfalls(tx: Tx, launch_id: int) -> Iterator[str]:
    """What `hirsel crawl` warns of at its end."""
    for reason, count in _reasons(tx, launch_id, "state = 'skipped' AND cause <> 'seed_stopped'").items():
        yield f"{counted(count, 'page')} went without a browser, as {reason}."
    if failed := sum(_reasons(tx, launch_id, "state = 'failed'").values()):
        yield f"the browser failed on {counted(failed, 'page')}, kept as fetched. `hirsel report` says why."


def seeds_being_rendered(tx: Tx, launch_id: int) -> set[int]:
    sql = "SELECT DISTINCT seed_id FROM renders WHERE launch_id = :id AND state IN ('queued', 'leased')"
    return set(tx.column(sql, id=launch_id))


def screened_seeds(tx: Tx, launch_id: int) -> dict[int, str]:
    """The seeds whose pages all show the same consent or paywall screen, each with the evidence."""
    screened = {}
    for seed_id, kind in tx.all(
        """SELECT r.seed_id, min(r.screen) FROM renders r JOIN urls u ON u.id = r.url_id
           WHERE r.launch_id = :id AND r.state = 'rendered' AND rtrim(u.path, 'R') NOT LIKE :embed
             AND (r.links IS NULL OR r.links NOT LIKE :moved)
           GROUP BY 1 HAVING count(r.screen) = count(*) AND count(DISTINCT r.text_key) = 1""",
        id=launch_id,
        embed="%E",
        moved='%":"R"%',
    ):
        # An unrendered page counts as the screen if it has the same template or the same bytes.
        pages, others = tx.one(
            """SELECT count(*), count(CASE WHEN r.id IS NULL AND c.digest NOT IN (
                          SELECT s.digest FROM renders x JOIN captures s ON s.id = x.capture_id
                          WHERE x.launch_id = :id AND x.seed_id = :seed AND x.screen IS NOT NULL) THEN 1 END)
               FROM urls u JOIN captures c ON c.id = u.capture_id LEFT JOIN renders r ON r.capture_id = c.id
               WHERE u.seed_id = :seed AND c.kind = 'html' AND c.status < 300 AND rtrim(u.path, 'R') NOT LIKE :embed""",
            id=launch_id,
            seed=seed_id,
            embed="%E",
        )
        if not others:
            screened[seed_id] = (
                f"{'its only page is' if pages == 1 else f'all {pages:,} pages are'} one {kind} screen"
            )
    return screened
