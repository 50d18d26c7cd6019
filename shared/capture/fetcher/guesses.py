"""The outcome of a guessed /sitemap.xml. A wrong guess is neither archived nor retried."""

from hirsel.shared.frontier.lease.claims import Lease, Task
from hirsel.shared.frontier.record.outcomes import Outcome
from hirsel.shared.rules.sitemaps import has_listing_name
from hirsel.shared.web.http import Exchange
from hirsel.shared.web.links.extraction import is_listing
from hirsel.shared.web.robots import Robots

MAX_REDIRECTS = 5


def unless_found(lease: Lease, task: Task, exchange: Exchange, moved_to: str | None) -> Outcome | None:
    """None if the response is a sitemap, which is then handled like any other response."""
    status = exchange.status
    if status == 304 or (200 <= status < 300 and is_listing(task.url, exchange.headers, exchange.payload())):
        return None
    if moved_to is None:
        return missed(lease, task, status, f"the server answered {status} without a sitemap")
    if moved_to in Robots(lease.origin.robots or "").sitemaps(task.url):
        return missed(lease, task, status, f"it redirects to {moved_to}, which robots.txt names")
    # Many sites send every unknown address to their home page.
    is_promising = has_listing_name(moved_to.partition("?")[0]) and len(task.extra.chain) < MAX_REDIRECTS
    if not is_promising or task.seed.scope(lease.blocks).blocked(moved_to):
        return missed(lease, task, status, f"it redirects to {moved_to}, which was not followed")
    return Outcome(
        lease_id=lease.id, task=task, state="queued", status=status, tried=True, robots_moved_to=moved_to
    )


def missed(lease: Lease, task: Task, status: int, reason: str) -> Outcome:
    return Outcome(lease_id=lease.id, task=task, state="failed", status=status, reason=reason)
