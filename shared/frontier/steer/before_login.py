"""Fetching again the pages that a site gave before the launch's first login to it."""

from collections.abc import Sequence

from hirsel.shared.frontier import captures, sweeps
from hirsel.shared.frontier.launch.stops import leave_urls
from hirsel.shared.frontier.steer.retries import queue_again
from hirsel.shared.frontier.sweeps import Stage, Sweep
from hirsel.shared.frontier.urls import urls_where
from hirsel.shared.rules.order import ROBOTS_TIER
from hirsel.shared.runtime.db.database import Tx

_MAY_DIFFER = f"""origin_id IN :origin_ids AND state = 'fetched' AND tier <> {ROBOTS_TIER} AND EXISTS (
    SELECT 1 FROM captures c WHERE c.id = urls.capture_id AND c.date < :since
    AND (urls.status IN (301, 302, 303, 307, 308, 401, 403) OR c.mime IN ('text/html', 'application/xhtml+xml')))"""


class LoginRefetch(Sweep, tag="refetch"):
    adds_work = True

    origin_ids: list[int]
    since: str

    def stages(self) -> Sequence[Stage]:
        return [Stage("urls", self.its_urls, self._queue, _MAY_DIFFER)]

    def _queue(self, tx: Tx, url_ids: list[int]) -> None:
        earlier = urls_where(tx, "id IN :ids", ids=url_ids)
        captures.mark_before_login(tx, [url.capture_id for url in earlier if url.capture_id])
        queue_again(tx, self.launch_id, earlier)
        leave_urls(tx, url_ids)


def fetch_again(tx: Tx, launch_id: int, origin_ids: list[int], since: str) -> None:
    """`since` is the time of the login, as captures' dates are written."""
    is_small = sweeps.are_few(tx, "urls WHERE launch_id = :id", id=launch_id)
    sweeps.begin(tx, LoginRefetch(launch_id=launch_id, origin_ids=origin_ids, since=since), is_small=is_small)
