"""Domain crawls: assigns each link to its domain's seed, within the caps on hosts.

New hosts are counted under the launch's lock, so the caps are exact however many extractors there are.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct, structs

from hirsel.shared.frontier import seeds
from hirsel.shared.frontier.admit.admission import Candidate
from hirsel.shared.frontier.blocks import blocks_on
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.frontier.seeds import SeedRow
from hirsel.shared.frontier.urls import key_of
from hirsel.shared.rules import job_model
from hirsel.shared.rules.conditions import is_under
from hirsel.shared.rules.job_model import DomainCrawl
from hirsel.shared.rules.order import last_hop
from hirsel.shared.rules.scope import LinkPath, Refusal
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.http import fixed_address, range_of
from hirsel.shared.web.links import Hop
from hirsel.shared.web.urls import registered_domain, site_host, split

MOST_REFUSED_HOSTS = 100_000  # that a launch remembers
OUT_OF_SCOPE = "out of scope"
PRIVATE_RANGE = "private range"


class Host(Struct):
    url: str  # its front page
    via: str | None = None
    refused_by: str | None = None


class _Link(NamedTuple):
    candidate: Candidate
    host: str
    domain: str


class Router:
    """One launch's domains and hosts, for one transaction."""

    def __init__(
        self, tx: Tx, launch: Launch, crawl: DomainCrawl, refusals: Counter[tuple[int, str]]
    ) -> None:
        self._tx, self._launch, self._crawl, self._refusals = tx, launch, crawl, refusals
        self._admitted = self._refused = 0
        self._blocks = blocks_on(tx, launch.id)
        self._hosts: dict[str, str | None] = {}  # the rule that refused each, if any did
        self._new_hosts: dict[str, Host] = {}
        self._owners: dict[str, SeedRow] = {}
        self._subdomains: Counter[str] = Counter()

    def route(self, candidates: Sequence[Candidate], outside: Mapping[str, Host]) -> list[Candidate]:
        """What to admit in place of the candidates. `outside` holds the hosts of links that were out of scope."""
        links = [self._link(each) for each in candidates]
        inside = [link for link in links if link]
        self._load(inside, outside)
        if self._tx.is_parallel and self._has_news(inside, outside):
            self._tx.lock(launches=[self._launch.id])
            self._load(inside, outside)
        routed = []
        for candidate, link in zip(candidates, links, strict=True):
            routed += self._place(link) if link else [candidate]
        for name, host in outside.items():
            if name not in self._hosts:
                self._note_refused(name, host)
        self._save()
        return routed

    def _has_news(self, links: list[_Link], outside: Collection[str]) -> bool:
        """Whether any host or domain is yet to be judged. One that has been let in stays in."""
        if self._refused < MOST_REFUSED_HOSTS and any(name not in self._hosts for name in outside):
            return True
        return any(
            self._hosts.get(link.host, OUT_OF_SCOPE) or link.domain not in self._owners for link in links
        )

    def _link(self, candidate: Candidate) -> _Link | None:
        """Embeds, sitemaps and a seed's own redirects stay with their seed, wherever they are."""
        host = split(candidate.url).host.removesuffix(".")
        if last_hop(candidate.way.path) in ("L", "I") and any(
            is_under(host, s) for s in self._crawl.suffixes
        ):
            return _Link(candidate, site_host(host), registered_domain(host))
        return None

    def _load(self, links: list[_Link], outside: Collection[str]) -> None:
        tx, launch_id = self._tx, self._launch.id
        counts = tx.one("SELECT admitted, refused FROM host_counts WHERE launch_id = :id", id=launch_id)
        self._admitted, self._refused = counts or (0, 0)
        self._hosts = dict(
            tx.all(
                "SELECT host, refused_by FROM hosts WHERE launch_id = :id AND host IN :hosts",
                id=launch_id,
                hosts={*outside, *(link.host for link in links)},
            )
        )
        rows = tx.all(
            "SELECT domain, seed_id, subdomains FROM domains WHERE launch_id = :id AND domain IN :domains",
            id=launch_id,
            domains={link.domain for link in links},
        )
        known = seeds.load(tx, [row.seed_id for row in rows])
        self._owners = {row.domain: known[row.seed_id] for row in rows}
        self._subdomains = Counter({row.domain: row.subdomains for row in rows})

    def _place(self, link: _Link) -> list[Candidate]:
        found = link.candidate
        if rule := self._cap_on(link):
            return self._refuse(found, rule)
        if registered_domain(split(found.seed.url).host) == link.domain:
            return [found]
        front = []
        if link.domain not in self._owners:
            seed = self._owners[link.domain] = self._new_seed(link)
            front.append(Candidate.of(seed, seed.url, LinkPath(), found.via))
        return front + self._hand_over(found, self._owners[link.domain])

    def _cap_on(self, link: _Link) -> str | None:
        """The cap that keeps the link's host out. If none does, the host is now in."""
        if self._hosts.get(link.host, OUT_OF_SCOPE) is None:
            return None
        crawl, is_subdomain = self._crawl, link.host != link.domain
        host = Host(f"{split(link.candidate.url).origin}/", link.candidate.via)
        if is_subdomain and _is_full(self._subdomains[link.domain], crawl.max_subdomains):
            host.refused_by = "max_subdomains"
        elif _is_full(self._admitted, crawl.max_new_hosts):
            host.refused_by = "max_new_hosts"
        else:
            self._admitted += 1
            self._subdomains[link.domain] += is_subdomain
            self._hosts[link.host], self._new_hosts[link.host] = None, host
        if link.host not in self._hosts:
            self._note_refused(link.host, host)
        return host.refused_by

    def _note_refused(self, name: str, host: Host) -> None:
        if self._refused < MOST_REFUSED_HOSTS:
            self._refused += 1
            self._hosts[name], self._new_hosts[name] = host.refused_by, host

    def _new_seed(self, link: _Link) -> SeedRow:
        tx, finder = self._tx, link.candidate.seed
        url = f"{split(link.candidate.url).origin}/"
        given = job_model.Seed(url=url, given=url, settings=seeds.defaults(tx, self._launch.id))
        (seed,) = seeds.create(tx, self._launch.id, [given])
        # Inherit the finder's private ranges, or any page could link to a domain that resolves to a private address.
        seed.opened = " ".join(sorted(_ranges_of(finder)))
        sql = "UPDATE seeds SET opened = :ranges, found = TRUE WHERE id = :id"
        tx.run(sql, ranges=seed.opened, id=seed.id)
        return seed

    def _hand_over(self, found: Candidate, owner: SeedRow) -> list[Candidate]:
        """The link counts as one from the owner's front page, so that each domain has the same depth."""
        if not _ranges_of(owner) <= _ranges_of(found.seed):
            return self._refuse(found, PRIVATE_RANGE)
        way = owner.scope(self._blocks).follow(found.url, Hop.LINK, LinkPath(), (found.via or owner.url,))
        if isinstance(way, Refusal):
            return self._refuse(found, way.rule)
        # Keep the redirects in the path, or a redirect loop between two domains would never end.
        redirects = found.way.path[len(found.way.path.rstrip("R")) :]
        way = way._replace(path=last_hop(found.way.path) + redirects)
        return [structs.replace(found, seed=owner, way=way, key=key_of(found.url, owner.settings))]

    def _refuse(self, found: Candidate, rule: str) -> list[Candidate]:
        self._refusals[found.seed.id, rule] += found.times
        return []

    def _save(self) -> None:
        if not self._new_hosts:
            return
        tx, launch = self._tx, {"launch": self._launch.id}
        tx.each(
            """INSERT INTO hosts (launch_id, host, url, via, refused_by)
               VALUES (:launch, :host, :url, :via, :refused_by)
               ON CONFLICT (launch_id, host) DO UPDATE SET via = excluded.via, refused_by = excluded.refused_by""",
            [launch | {"host": name, **structs.asdict(host)} for name, host in self._new_hosts.items()],
        )
        tx.each(
            "UPDATE domains SET subdomains = :count WHERE launch_id = :launch AND domain = :domain",
            [launch | {"domain": domain, "count": count} for domain, count in self._subdomains.items()],
        )
        tx.run(
            """INSERT INTO host_counts (launch_id, admitted, refused) VALUES (:launch, :admitted, :refused)
               ON CONFLICT (launch_id) DO UPDATE SET admitted = excluded.admitted, refused = excluded.refused""",
            **launch,
            admitted=self._admitted,
            refused=self._refused,
        )


def _is_full(count: int, cap: int | None) -> bool:
    return cap is not None and count >= cap


def _ranges_of(seed: SeedRow) -> set[str]:
    """The private ranges that a seed is known to open."""
    if seed.opened is not None:
        return set(seed.opened.split())
    host = split(seed.url).host
    address = fixed_address(host, seed.settings.resolve)
    return set(range_of(address)) if address else set()


def refused_by(tx: Tx, launch_id: int, url: str) -> str | None:
    sql = "SELECT refused_by FROM hosts WHERE launch_id = :id AND host = :host"
    rule: str | None = tx.value(sql, id=launch_id, host=site_host(split(url).host))
    return rule


def hosts_found(tx: Tx, launch: Launch) -> list[Host]:
    """The hosts that a domain crawl discovered or, for any other launch, the hosts of its URLs."""
    if launch.settings.domains:
        sql = "SELECT url, via, refused_by FROM hosts WHERE launch_id = :id ORDER BY host"
        return [Host(*row) for row in tx.all(sql, id=launch.id)]
    sql = "SELECT max(origin) FROM origins WHERE launch_id = :id GROUP BY host ORDER BY host"  # https, if any
    return [Host(f"{origin}/") for origin in tx.column(sql, id=launch.id)]
