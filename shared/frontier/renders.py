"""The rows of `renders` and `templates`.

A page is `held` while its template's samples speak for it. Else it is `queued`, then `leased`, and ends as
`rendered`, `failed` or `skipped`. Whichever it is, the page itself has been captured by HTTP.
"""

from collections.abc import Collection, Mapping

import msgspec

from hirsel.shared.frontier.seeds import to_json
from hirsel.shared.rules.render_samples import TemplateStats
from hirsel.shared.rules.steps import Step
from hirsel.shared.runtime.db.database import FRONTIER, Tx
from hirsel.shared.web.links import Hop

OPEN = "state IN ('queued', 'leased')"
PART_NOTE = "browser"  # on the captures of what a page loaded

read_lessons = msgspec.json.Decoder(TemplateStats).decode
_read_links = msgspec.json.Decoder(dict[str, Hop]).decode


def add(tx: Tx, row: Mapping[str, object]) -> None:
    tx.insert("renders", [row])


def add_template(tx: Tx, launch_id: int, key: int, origin_id: int, example: str) -> None:
    row = {"launch_id": launch_id, "key": key, "origin_id": origin_id, "example": example, "lessons": "{}"}
    tx.insert_new("templates", [row])


def demand(tx: Tx, seed_id: int, url_id: int, capture_id: int, url: str, priority: int) -> None:
    """Queues a captured page for the browser, even if it has been rendered or passed over."""
    launch_id, origin_id = tx.one("SELECT launch_id, origin_id FROM urls WHERE id = :id", id=url_id)
    row = {"launch_id": launch_id, "seed_id": seed_id, "url_id": url_id, "origin_id": origin_id, "url": url}
    row |= {"capture_id": capture_id, "lot": 0, "priority": priority, "state": "queued", "why": "needed"}
    again = "state = 'queued', why = 'needed', tries = 0, reason = NULL"
    tx.insert_new("renders", [row], f"(capture_id) DO UPDATE SET {again} WHERE NOT renders.{OPEN}")
    call_for_browser(tx, [origin_id])


def links_of(tx: Tx, capture_ids: Collection[int]) -> dict[int, dict[str, Hop]]:
    """The links that the browser added, for each of these captures that has a render row."""
    rows = tx.all("SELECT capture_id, links FROM renders WHERE capture_id IN :ids", ids=capture_ids)
    return {capture_id: _read_links(links) if links else {} for capture_id, links in rows}


def steps_of(tx: Tx, capture_id: int | None) -> list[Step]:
    """The steps that were taken on this capture of a page, in order."""
    stored = tx.value("SELECT steps FROM renders WHERE capture_id = :id", id=capture_id or 0)
    return msgspec.json.decode(stored, type=list[Step]) if stored else []


def lessons_of(tx: Tx, launch_id: int, keys: Collection[int]) -> dict[int, TemplateStats]:
    rows = tx.all(
        "SELECT key, lessons FROM templates WHERE launch_id = :id AND key IN :keys", id=launch_id, keys=keys
    )
    return {key: read_lessons(lessons) for key, lessons in rows}


def act_on(tx: Tx, launch_id: int, learnt: Mapping[int, TemplateStats]) -> None:
    """Stores the lessons, and queues as many held pages as they call for."""
    for key, lessons in learnt.items():
        which, names = "launch_id = :launch AND template = :key", {"launch": launch_id, "key": key}
        tx.run(
            "UPDATE templates SET lessons = :lessons WHERE launch_id = :launch AND key = :key",
            lessons=to_json(lessons),
            **names,
        )
        if not lessons.wanted:
            continue
        more = lessons.wanted - tx.value(f"SELECT count(*) FROM renders WHERE {which} AND {OPEN}", **names)
        if more > 0:
            origin_ids = tx.column(
                f"""UPDATE renders SET state = 'queued', why = :why WHERE id IN (
                        SELECT id FROM renders WHERE {which} AND state = 'held' ORDER BY lot LIMIT :more)
                    RETURNING origin_id""",
                why=lessons.why,
                more=more,
                **names,
            )
            call_for_browser(tx, origin_ids)


def call_for_browser(tx: Tx, origin_ids: Collection[int]) -> None:
    if origin_ids:
        tx.run("UPDATE origins SET to_render = TRUE WHERE id IN :ids AND NOT to_render", ids=set(origin_ids))
        tx.ring(FRONTIER)
