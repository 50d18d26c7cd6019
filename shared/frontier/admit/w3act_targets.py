"""W3ACT's scope, depth and robots settings, seed by seed."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec import structs

from hirsel.shared.frontier.urls import hash64
from hirsel.shared.rules.job_model import SeedSettings
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.urls import resolve

if TYPE_CHECKING:
    from hirsel.shared.jobs.w3act.feed import Target

_NARROWEST_FIRST = ("page", "plus1", "prefix", "subdomains")


class SeedRule(NamedTuple):
    target_id: int
    url: str
    covers: str
    max_bytes: int | None
    ignore_robots: bool


def rules_of(targets: Iterable["Target"]) -> tuple[list[SeedRule], list[str]]:
    """The rules, and a warning for each seed that is not a URL."""
    from hirsel.shared.jobs.w3act.feed import QUOTAS, SCOPES  # which the receiver has no need to load

    rules, warnings = [], []
    for target in targets:
        for seed in target.seeds:
            if url := resolve(seed if "://" in seed else f"http://{seed.strip()}"):
                settings = SCOPES[target.scope], QUOTAS[target.depth], target.ignore_robots_txt
                rules.append(SeedRule(target.id, url, *settings))
            else:
                warnings.append(f"Target {target.id}: {seed[:200]!r} is not an http or https URL.")
    return rules, warnings


def by_url(rules: Iterable[SeedRule]) -> dict[str, SeedRule]:
    """The rules by URL. Where targets share a seed, the widest scope wins."""
    return {rule.url: rule for rule in sorted(rules, key=lambda rule: _NARROWEST_FIRST.index(rule.covers))}


def under_rule(settings: SeedSettings, rule: Any) -> SeedSettings:
    limits = structs.replace(settings.policy.limits, max_bytes=rule.max_bytes)
    return structs.replace(
        settings,
        scope=structs.replace(settings.scope, covers=rule.covers),
        policy=structs.replace(settings.policy, limits=limits),
        ignore_robots=bool(rule.ignore_robots),
    )


def remember(tx: Tx, rules: Iterable[SeedRule]) -> None:
    """Stores the rules, for seeds that join the standing job from now on."""
    tx.run("DELETE FROM target_seeds")
    tx.each(
        """INSERT INTO target_seeds (url_key, covers, max_bytes, ignore_robots)
           VALUES (:key, :covers, :max_bytes, :ignore_robots) ON CONFLICT DO NOTHING""",
        [
            {"key": hash64(url), "covers": rule.covers}
            | {"max_bytes": rule.max_bytes, "ignore_robots": rule.ignore_robots}
            for url, rule in by_url(rules).items()
        ],
    )


def as_target(tx: Tx, url: str, defaults: SeedSettings) -> SeedSettings | None:
    """The settings of a URL that is a target's seed."""
    rule = tx.one("SELECT * FROM target_seeds WHERE url_key = :key", key=hash64(url))
    return under_rule(defaults, rule) if rule else None
