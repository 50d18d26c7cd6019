"""Updates the frontier after a launch's first login to a site: queues the landing page, and refetches pages."""

from typing import Self

from msgspec import Struct

from hirsel.shared.base import clock
from hirsel.shared.capture.logins.attempts import LoginAttempt
from hirsel.shared.capture.logins.requests import LoginClient
from hirsel.shared.frontier import seeds
from hirsel.shared.frontier.admit.admission import Candidate, admit
from hirsel.shared.frontier.blocks import blocks_on
from hirsel.shared.frontier.steer import before_login
from hirsel.shared.rules.login_urls import is_login
from hirsel.shared.rules.order import last_hop
from hirsel.shared.rules.scope import LinkPath, Refusal
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.links import Hop


class FirstLogin(Struct):
    client: LoginClient
    since: str  # as captures' dates are written
    links: dict[str, Hop] = {}

    @classmethod
    def starting(cls, client: LoginClient) -> Self:
        return cls(client, clock.moment().isoformat(timespec="microseconds"))

    def to(self, attempt: LoginAttempt) -> Self:
        """Notes the page that the login led to, which may be the only way to the members' pages."""
        task, landing = self.client.task, attempt.landing
        if attempt.posted_to:
            found = dict.fromkeys(landing.links, Hop.LINK)
        else:
            # A seed that is only a login page has in effect moved to where the login leads.
            is_seed = not last_hop(task.path) and is_login(task.url) and landing.status < 300
            found = {landing.url: Hop.REDIRECT if is_seed else Hop.LINK} if landing.status < 400 else {}
        mask = self.client.login.scrubber.with_sessions(self.client.visit.jar.all()).text
        self.links = {mask(url): hop for url, hop in found.items() if not self.client.scrubber.finds(url)}
        return self

    def apply(self, tx: Tx) -> None:
        task = self.client.task
        if not (seed := seeds.load(tx, [task.seed.id]).get(task.seed.id)):
            return
        self._fetch_again(tx)
        scope = seed.scope(blocks_on(tx, seed.launch_id))
        ways = ((url, scope.follow(url, hop, LinkPath(), (task.url,))) for url, hop in self.links.items())
        wanted = [Candidate.of(seed, url, way, task.url) for url, way in ways if not isinstance(way, Refusal)]
        admit(tx, seed.launch_id, wanted)

    def _fetch_again(self, tx: Tx) -> None:
        """Requeues the pages that were fetched before the login."""
        launch_id = self.client.task.seed.launch_id
        origins = tx.all(
            "SELECT id, origin FROM origins WHERE launch_id = :launch AND host IN :hosts",
            launch=launch_id,
            hosts=_with_and_without_www(self.client.visit.lease.origin.host),
        )
        ours = [number for number, origin in origins if self.client.login.is_for(f"{origin}/")]
        before_login.fetch_again(tx, launch_id, ours, self.since)


def _with_and_without_www(host: str) -> list[str]:
    return [host.removeprefix("www."), f"www.{host.removeprefix('www.')}"]
