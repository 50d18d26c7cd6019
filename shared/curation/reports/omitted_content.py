"""The pages whose content could not be held whole, by seed."""

from collections import defaultdict

from msgspec import Struct, field

from hirsel.shared.frontier import omissions
from hirsel.shared.rules.omissions import OmissionCause, PageOmission
from hirsel.shared.rules.shortfalls import UrlCount
from hirsel.shared.runtime.db.database import Tx

MOST_LISTED = 20  # for each seed and cause


class Omitted(Struct):
    counts: dict[OmissionCause, UrlCount] = field(default_factory=dict)
    pages: list[PageOmission] = field(default_factory=list)


def omitted_by_seed(tx: Tx, launch_id: int) -> dict[int, Omitted]:
    by_seed: dict[int, Omitted] = defaultdict(Omitted)
    for seed_id, url, cause, detail, pages in omissions.first_of_each_cause(tx, launch_id, MOST_LISTED):
        by_seed[seed_id].counts.setdefault(cause, UrlCount(pages, f"{url}: {detail}"))
        by_seed[seed_id].pages.append(PageOmission(url, cause, detail))
    return by_seed
