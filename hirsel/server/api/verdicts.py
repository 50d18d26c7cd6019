"""How a launch's seeds came out, for lists that show many launches."""

from collections import Counter

from hirsel.server.auth import Context
from hirsel.shared.curation.reports.damage import flag_damage
from hirsel.shared.curation.reports.seed_reports import seed_reports
from hirsel.shared.frontier.launch import launches
from hirsel.shared.runtime.db.database import Tx


def outcomes_of(context: Context, launch_id: int, state: str) -> dict[str, int] | None:
    """The number of seeds with each verdict. None unless it has finished, and while a large one is counted."""

    def count(tx: Tx) -> dict[str, int]:
        if not (launch := launches.load(tx, [launch_id]).get(launch_id)):
            return {}
        seeds = seed_reports(tx, launch)
        flag_damage(tx, context.services.settings, launch, seeds)
        return dict(Counter(seed.outcome for seed in seeds))

    if state != "finished":
        return None
    return context.verdicts.if_ready(context.services.db, [launch_id], "outcomes", count)
