"""Tests whether a URL would be in a job's scope, before the job is launched."""

from itertools import chain, islice

from msgspec import Struct

from hirsel.shared.base.masks import mask_credentials
from hirsel.shared.frontier import blocks
from hirsel.shared.frontier.seeds import widened
from hirsel.shared.rules.job_model import JobSpec, ScopeRule
from hirsel.shared.rules.scope import LinkPath, Refusal, SeedScope
from hirsel.shared.web.links import Hop
from hirsel.shared.web.urls import registered_domain, split

MOST_SEEDS_TRIED = 200


class Trial(Struct):
    url: str
    in_scope: bool
    seed: str  # the seed that accepts the URL, or else the nearest
    reason: str


def try_url(job: JobSpec, url: str, everywhere: tuple[ScopeRule, ...]) -> Trial:
    """Judges the URL as if a seed's own page linked to it. robots.txt is not consulted."""
    host = split(url).host
    site = registered_domain(host) or host
    nearest = sorted(
        (seed for seed in job.seeds if site in seed.url), key=lambda seed: not url.startswith(seed.url)
    )
    if any(seed.url == url for seed in nearest) and not blocks.refusal(everywhere, url):
        return Trial(mask_credentials(url), True, mask_credentials(url), "In scope: it is a seed.")
    refusals = []
    for seed in islice(chain(nearest, job.seeds), MOST_SEEDS_TRIED):
        scope = SeedScope(seed.url, widened(seed.settings, job.settings.domains), (), everywhere)
        link = url, Hop.LINK, LinkPath(), (seed.url,)
        taken = not isinstance(scope.follow(*link), Refusal)
        trial = Trial(
            mask_credentials(url), taken, mask_credentials(seed.url), mask_credentials(scope.explain(*link))
        )
        if taken:
            return trial
        refusals.append(trial)
    return refusals[0]
