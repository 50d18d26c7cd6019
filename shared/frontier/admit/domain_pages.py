"""domain_max_pages: how many pages of each registered domain a crawl id admits."""

from collections import Counter
from collections.abc import Mapping, Sequence

from hirsel.shared.frontier.admit.admission import Candidate, seen_among
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.urls import registered_domain, split

RULE = "domain_max_pages"


def within_limits(
    tx: Tx,
    launch_id: int,
    candidates: Sequence[Candidate],
    limits: Mapping[int, int],
    refusals: Counter[tuple[int, str]],
) -> list[Candidate]:
    """The candidates that fit `limits`, keyed by seed. A request's own URL counts, but is never refused."""
    domains = {
        each.key: registered_domain(split(each.url).host) for each in candidates if _counts(each, limits)
    }
    tx.lock(launches=[launch_id])
    seen = seen_among(tx, launch_id, domains)
    rows = tx.all(
        "SELECT domain, pages FROM domain_pages WHERE launch_id = :id AND domain IN :domains",
        id=launch_id,
        domains=set(domains.values()),
    )
    pages: Counter[str] = Counter(dict(rows))
    kept = []
    for each in candidates:
        if _counts(each, limits) and each.key not in seen:
            if each.way.path and pages[domains[each.key]] >= limits[each.seed.id]:
                refusals[each.seed.id, RULE] += each.times
                continue
            pages[domains[each.key]] += 1
            seen.add(each.key)
        kept.append(each)
    tx.each(
        """INSERT INTO domain_pages (launch_id, domain, pages) VALUES (:launch, :domain, :pages)
           ON CONFLICT (launch_id, domain) DO UPDATE SET pages = excluded.pages""",
        [{"launch": launch_id, "domain": domain, "pages": count} for domain, count in pages.items()],
    )
    return kept


def is_full(tx: Tx, launch_id: int, url: str, limit: int) -> bool:
    sql = "SELECT 1 FROM domain_pages WHERE launch_id = :id AND domain = :domain AND pages >= :most"
    return bool(tx.value(sql, id=launch_id, domain=registered_domain(split(url).host), most=limit))


def _counts(candidate: Candidate, limits: Mapping[int, int]) -> bool:
    return candidate.seed.id in limits and candidate.way.path[-1:] in ("", "L")
