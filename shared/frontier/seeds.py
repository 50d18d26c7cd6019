"""A launch's seeds, as the agents see them."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Struct

from hirsel.shared.base.errors import NotFound
from hirsel.shared.base.identity_cache import cached_by_identity
from hirsel.shared.base.masks import mask_credentials
from hirsel.shared.frontier import login_sites, profiles
from hirsel.shared.frontier.profiles import SeedProfile
from hirsel.shared.frontier.urls import hash64
from hirsel.shared.rules import job_model
from hirsel.shared.rules.credential_signs import settings_have_credentials, url_has_credentials
from hirsel.shared.rules.job_model import DomainCrawl, JobSettings, Scope, ScopeRule, SeedSettings
from hirsel.shared.rules.joined_rules import Rules, joined, parts_of
from hirsel.shared.rules.scope import SeedScope
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.secrets import WrongKey
from hirsel.shared.web.urls import registered_domain, site_host, split


class SeedRow(Struct):
    id: int
    launch_id: int
    url: str
    profile: SeedProfile
    userinfo: str | None = None
    landings: str | None = None
    opened: str | None = None
    started_at: float | None = None
    deadline: float | None = None
    claimed_until: float | None = None
    stopped_by: str | None = None
    items: int = 0
    bytes: int = 0
    homes: str | None = None  # the folders of the application whose main page it is
    locked: str | None = None  # why its secrets are still encrypted

    @property
    def settings(self) -> SeedSettings:
        return self.profile.settings

    def scope(self, blocks: tuple[ScopeRule, ...]) -> SeedScope:
        """The same object for as long as the seed's rules stay the same."""
        return _scope(self.url, self.profile, self.landings, self.homes, blocks)


@lru_cache(4096)
def _scope(
    url: str, profile: SeedProfile, landings: str | None, homes: str | None, blocks: tuple[ScopeRule, ...]
) -> SeedScope:
    return SeedScope(url, profile.settings, [*(landings or "").split(), *(homes or "").split()], blocks)


def to_json(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def load(tx: Tx, seed_ids: Collection[int]) -> dict[int, SeedRow]:
    rows = tx.all(
        """SELECT s.id, s.launch_id, url, settings, userinfo, landings, opened, started_at, deadline,
                  claimed_until, stopped_by, items, bytes, homes
           FROM seeds s JOIN profiles p ON p.id = s.profile_id WHERE s.id IN :ids""",
        ids=seed_ids,
    )
    found = {}
    for seed_id, launch_id, url, stored, *rest in rows:
        with suppress(NotFound):
            found[seed_id] = _unlocked(tx, SeedRow(seed_id, launch_id, url, profiles.read(tx, stored), *rest))
    return found


def _unlocked(tx: Tx, seed: SeedRow) -> SeedRow:
    """Decrypts the seed's secrets, or sets `locked`. Only fetching needs them, so a missing key is no error here."""
    if seed.userinfo or seed.profile.has_secrets:
        try:
            seed.userinfo = seed.userinfo and tx.keyring.decrypt(seed.userinfo)
            seed.profile = profiles.unlocked(tx.keyring, seed.profile)
        except WrongKey as error:
            seed.locked = error.remark.text
    return seed


def why_locked(tx: Tx, launch_id: int) -> str | None:
    """Why this machine cannot read the launch's secrets, going by one seed of each kind."""
    sql = "SELECT min(id) FROM seeds WHERE launch_id = :id GROUP BY profile_id, userinfo IS NULL"
    samples = tx.column(sql, id=launch_id)
    return next((seed.locked for seed in load(tx, samples).values() if seed.locked), None)


def defaults(tx: Tx, launch_id: int) -> SeedSettings:
    """The settings of seeds that join the launch later."""
    return profiles.settings_in(tx, profiles.defaults_row(tx, launch_id)[1])


def widened(settings: SeedSettings, crawl: DomainCrawl | None) -> SeedSettings:
    """In a domain crawl, every seed accepts links to the suffixes."""
    if crawl is None:
        return settings
    shared, own = parts_of(settings.scope.accepts)
    accepts = joined(_with_suffixes(shared, crawl.suffixes), own)
    return msgspec.structs.replace(settings, scope=msgspec.structs.replace(settings.scope, accepts=accepts))


@cached_by_identity
def _with_suffixes(accepts: Rules, suffixes: tuple[str, ...]) -> Rules:
    return tuple(dict.fromkeys((*accepts, *(ScopeRule(domain=suffix) for suffix in suffixes))))


def own_scope(settings: SeedSettings, crawl: DomainCrawl | None) -> Scope:
    """The seed's scope as it was before `widened`."""
    added = [ScopeRule(domain=suffix) for suffix in crawl.suffixes] if crawl else []
    accepts = tuple(rule for rule in settings.scope.accepts if rule not in added)
    return msgspec.structs.replace(settings.scope, accepts=accepts)


def key_for(url: str) -> int:
    """A seed URL's hash. The password is left out, or it could be guessed against the stored hash."""
    userinfo = split(url).userinfo if "@" in url else ""
    return hash64(url.replace(f"{userinfo}@", f"{userinfo.partition(':')[0]}@", 1) if userinfo else url)


def create(
    tx: Tx, launch_id: int, given: Sequence[job_model.Seed], source: str | None = None
) -> list[SeedRow]:
    stopped_by, stored_settings = tx.one(
        "SELECT stopped_by, settings FROM launches WHERE id = :id", id=launch_id
    )
    crawl = msgspec.json.decode(stored_settings, type=JobSettings).domains
    distinct = {id(seed.settings): seed.settings for seed in given}
    texts = profiles.texts_of(tx, launch_id, {key: widened(each, crawl) for key, each in distinct.items()})
    ids = profiles.ids_of(tx, launch_id, texts.values())
    stored_as = {key: profiles.read(tx, text) for key, text in texts.items()}
    seeds, rows = [], []
    for seed in given:
        userinfo = split(seed.url).userinfo or None
        url = seed.url.replace(f"{userinfo}@", "", 1) if userinfo else seed.url
        opened = None if seed.opens is None else " ".join(seed.opens)
        seeds.append(
            SeedRow(
                0,
                launch_id,
                url,
                stored_as[id(seed.settings)],
                userinfo,
                opened=opened,
                stopped_by=stopped_by,
            )
        )
        rows.append(
            {
                "launch_id": launch_id,
                "profile_id": ids[seeds[-1].profile.text],
                "url": url,
                "url_key": key_for(seed.url),
                "given": mask_credentials(seed.given),
                "userinfo": userinfo and tx.keyring.encrypt(userinfo),
                "metadata": to_json(seed.metadata) if seed.metadata else None,
                "source": source,
                "opened": opened,
                "stopped_by": stopped_by,
            }
        )
    for stored, seed_id in zip(seeds, tx.insert("seeds", rows), strict=True):
        stored.id = seed_id
    locked = {key for key, each in distinct.items() if settings_have_credentials(each)}
    with_login = (seed for seed in given if id(seed.settings) in locked or url_has_credentials(seed.url))
    login_sites.note(tx, launch_id, (split(seed.url).host for seed in with_login))
    if crawl:
        _claim_domains(tx, seeds)
    return seeds


def _claim_domains(tx: Tx, seeds: Sequence[SeedRow]) -> None:
    """A domain belongs to its first seed, and no cap keeps out a seed's own host."""
    hosts = [(seed, split(seed.url)) for seed in seeds]
    tx.each(
        "INSERT INTO domains (launch_id, domain, seed_id) VALUES (:launch, :domain, :seed) ON CONFLICT DO NOTHING",
        [{"launch": s.launch_id, "domain": registered_domain(at.host), "seed": s.id} for s, at in hosts],
    )
    tx.each(
        """INSERT INTO hosts (launch_id, host, url) VALUES (:launch, :host, :url)
           ON CONFLICT (launch_id, host) DO UPDATE SET refused_by = NULL""",
        [{"launch": s.launch_id, "host": site_host(at.host), "url": f"{at.origin}/"} for s, at in hosts],
    )


def with_landing(seed: SeedRow, url: str) -> SeedRow:
    """The seed once it has adopted a URL that it redirected to."""
    landings = (seed.landings or "").split()
    if url == seed.url or url in landings:
        return seed
    return msgspec.structs.replace(seed, landings=" ".join([*landings, url]))


def adopt(tx: Tx, seed_id: int, url: str) -> None:
    seed = with_landing(load(tx, [seed_id])[seed_id], url)
    tx.run("UPDATE seeds SET landings = :landings WHERE id = :id", landings=seed.landings, id=seed_id)


def note_homes(tx: Tx, homes: Mapping[int, str]) -> None:
    tx.update("seeds", "homes = :homes", [{"id": seed_id, "homes": each} for seed_id, each in homes.items()])
