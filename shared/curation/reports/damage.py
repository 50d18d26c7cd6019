"""Marks seeds as partial if their WARCs have gone missing or been cut short since the launch ended."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from hirsel.shared.archive import warcs
from hirsel.shared.base.remedies import Remark
from hirsel.shared.base.words import counted
from hirsel.shared.curation.reports.seed_reports import SeedReport
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.settings import Settings


def flag_damage(tx: Tx, settings: Settings, launch: Launch, seeds: Sequence[SeedReport]) -> None:
    lost: Counter[int] = Counter()
    for warc in warcs.of_launch(tx, launch.id) if launch.ended_at else ():
        if warcs.damage_to(settings, warc):
            size = 0
            with suppress(OSError):
                size = path.stat().st_size if (path := warcs.locate(settings, warc)) else 0
            sql = """SELECT seed_id, count(*) FROM captures
                     WHERE warc_id = :id AND warc_id IS NOT NULL AND start + length > :size GROUP BY 1"""
            lost.update(dict(tx.all(sql, id=warc.id, size=size)))
    for seed in seeds:
        if lost[seed.id] and seed.outcome in ("complete", "partial"):
            said = (
                f"it lacks {counted(lost[seed.id], 'capture')}, as a WARC is missing or short:"
                " put the file back, or crawl again"
            )
            seed.explain(Remark(said), *(seed.remarks if seed.causes else ()))
            seed.outcome, seed.causes = "partial", tuple(dict.fromkeys(("data_lost", *seed.causes)))
