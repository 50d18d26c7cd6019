"""Keeps jobs submitted through the API away from private addresses, except in ranges that the operator allows.

The DNS look-ups here only give an early, clear error. The fetcher enforces the rule: each seed, proxy and webhook is
stored with the ranges that it may use, so a name that later resolves elsewhere is still refused.
"""

import asyncio
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from ipaddress import ip_network
from itertools import islice

from msgspec.structs import replace

from hirsel.shared.base.masks import MASK
from hirsel.shared.base.problems import MAX_PRINTED, JobError, Problem
from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.rules.job_model import JobSettings, JobSpec, Policy, Seed, SeedSettings
from hirsel.shared.runtime.secrets import is_encrypted
from hirsel.shared.web.http import FetchError, range_of, refusal
from hirsel.shared.web.http.dns import Resolver, known_addresses
from hirsel.shared.web.http.proxy import parse_proxy
from hirsel.shared.web.urls import split

MOST_LOOKED_UP = 500
PATIENCE = 3.0  # seconds, for all of a request's look-ups together


def look_up(hosts: Collection[str]) -> dict[str, list[str]]:
    """The addresses of the hosts that resolve within PATIENCE."""
    found: dict[str, list[str]] = {}

    async def ask(resolver: Resolver, host: str) -> None:
        with suppress(FetchError):
            found[host] = await resolver.addresses(host, {})

    async def ask_all() -> None:
        with closing(Resolver()) as resolver, suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*(ask(resolver, host) for host in hosts)), PATIENCE)

    asyncio.run(ask_all())
    return found


class RangeCheck:
    """Checks one API request's addresses against the allowed ranges. Blocks on DNS look-ups."""

    def __init__(self, allowed: tuple[str, ...], *, strict: bool = True) -> None:
        """Unless `strict`, a seed at a forbidden address is left for the fetcher to refuse, and the rest go on."""
        self._allowed, self._strict = allowed, strict
        self._answers: dict[str, list[str]] = {}
        self._problems: list[Problem] = []

    def around_job(self, job: JobSpec, trusted: SeedSettings | None = None) -> JobSpec:
        """The job, limited to the allowed ranges. `trusted` are the defaults of a launch that the seeds join."""
        distinct = {id(each): each for each in (job.defaults, *(seed.settings for seed in job.seeds))}
        vetted = {key: self._vetted(each, trusted or SeedSettings()) for key, each in distinct.items()}
        self._ask_about(self._seed_hosts(job.seeds))
        seeds = tuple(
            replace(seed, settings=vetted[id(seed.settings)], opens=self._opened_by(seed, f"seeds[{place}]"))
            for place, seed in enumerate(job.seeds)
        )
        settings = self._with_webhook_limited(job.settings)
        self._raise()
        return replace(job, defaults=vetted[id(job.defaults)], seeds=seeds, settings=settings)

    def around_urls(self, urls: Mapping[str, str], settings: SeedSettings) -> list[tuple[str, ...]]:
        """The private ranges that each URL may reach as a seed. `urls` is keyed by field name, for errors."""
        seeds = {field: Seed(url, url, settings) for field, url in urls.items()}
        self._ask_about(self._seed_hosts(seeds.values()))
        opened = [self._opened_by(seed, field) for field, seed in seeds.items()]
        self._raise()
        return opened

    def around_policy(self, policy: Policy) -> None:
        for field, url in _proxies_of(policy).items():
            self._check_proxy(field, url)
        self._raise()

    def around_service(self, field: str, url: str) -> None:
        self._check_host(field, split(url).host)
        self._raise()

    def _with_webhook_limited(self, settings: JobSettings) -> JobSettings:
        notify = settings.notify
        if not (notify and notify.webhook) or is_encrypted(notify.webhook):
            return (
                settings  # an encrypted one comes from an earlier launch, with the ranges that it had there
            )
        if self._strict and notify.webhook != MASK:
            self._check_host("schedule.notify.webhook", split(notify.webhook).host)
        return settings.with_notify(replace(notify, ranges=self._allowed))

    def _seed_hosts(self, seeds: Iterable[Seed]) -> Iterator[str]:
        for seed in seeds if self._strict or self._allowed else ():
            if not known_addresses(host := split(seed.url).host, seed.settings.resolve):
                yield host

    def _ask_about(self, hosts: Iterable[str]) -> None:
        room = max(0, MOST_LOOKED_UP - len(self._answers))
        if new := list(islice((host for host in dict.fromkeys(hosts) if host not in self._answers), room)):
            self._answers |= {host: [] for host in new} | look_up(new)

    def _addresses(self, host: str, resolve: Mapping[str, str]) -> list[str]:
        return known_addresses(host, resolve) or self._answers.get(host, [])

    def _opened_by(self, seed: Seed, field: str) -> tuple[str, ...]:
        host = split(seed.url).host
        addresses = self._addresses(host, seed.settings.resolve)
        if not addresses or not all(map(range_of, addresses)):
            return ()
        if self._strict and all(
            refusal(each, (*self._allowed, *seed.settings.allow_private)) for each in addresses
        ):
            self._refuse(field, host, addresses[0])
        own = [ip_network(cidr) for each in addresses for cidr in range_of(each)]
        # When two CIDR ranges overlap, one contains the other, so the narrower is their intersection.
        shared = (
            max(mine, theirs, key=lambda network: network.prefixlen)
            for mine in own
            for theirs in map(ip_network, self._allowed)
            if mine.overlaps(theirs)
        )
        return tuple(dict.fromkeys(map(str, shared)))

    def _vetted(self, settings: SeedSettings, trusted: SeedSettings) -> SeedSettings:
        for cidr in settings.allow_private:
            if cidr not in trusted.allow_private and not self._covers(cidr):
                self._complain("allow_private", f"the operator has not allowed {cidr}", cidr)
        for host, address in settings.resolve.items():
            if trusted.resolve.get(host) != address and refusal(address, self._allowed):
                self._refuse("resolve", host, address)
        own = {None, trusted.proxy, *(rule.proxy_url for rule in trusted.policy.proxy_rules)}
        proxies = {"proxy": settings.proxy} | _proxies_of(settings.policy, "policy.")
        named = {field: url for field, url in proxies.items() if url and url not in own}
        for field, url in named.items():
            self._check_proxy(field, url)
        return replace(settings, proxy_ranges=self._allowed) if named else settings

    def _check_proxy(self, field: str, url: str) -> None:
        with suppress(FetchError):  # the fetcher cannot use an invalid proxy URL either
            self._check_host(field, parse_proxy(url).host)

    def _check_host(self, field: str, host: str) -> None:
        if not known_addresses(host, {}):
            self._ask_about([host])
        addresses = self._addresses(host, {})
        if addresses and all(refusal(each, self._allowed) for each in addresses):
            self._refuse(field, host, addresses[0])

    def _covers(self, cidr: str) -> bool:
        wanted = ip_network(cidr)
        return any(
            wanted.overlaps(each) and each.prefixlen <= wanted.prefixlen
            for each in map(ip_network, self._allowed)
        )

    def _refuse(self, field: str, host: str, address: str) -> None:
        where = address if host.strip("[]") == address else f"{host}, at {address},"
        ranges = range_of(address)
        cidr = next((each for each in ranges if not refusal(address, [each])), address)
        self._complain(field, f"{where} is a private address, which the operator has not allowed", cidr)

    def _complain(self, field: str, cause: str, cidr: str) -> None:
        if len(self._problems) < MAX_PRINTED:
            remedy = Remedy(Action.ALLOW_PRIVATE, ",".join((*self._allowed, cidr)))
            self._problems.append(Problem("request", None, cause, str(remedy), field, advice=remedy))

    def _raise(self) -> None:
        if self._problems:
            raise JobError(
                list({problem.cause: problem for problem in reversed(self._problems)}.values())[::-1]
            )


def _proxies_of(policy: Policy, under: str = "") -> dict[str, str]:
    rules = enumerate(policy.proxy_rules)
    return {
        f"{under}proxy_rules[{place}].proxy_url": rule.proxy_url for place, rule in rules if rule.proxy_url
    }
