"""How far the index is behind, and what it could not read. For staff: it counts private captures too."""

from hirsel.shared.archive.access_rules import RuleCache
from hirsel.shared.archive.cdx.query_terms import moment
from hirsel.shared.curation.search import ledger
from hirsel.shared.curation.search.index_files import view_of_index
from hirsel.shared.curation.search.listed_captures import listed_among
from hirsel.shared.curation.search.model import MOST_COUNTED_BEHIND, IndexStatus, UnreadPage
from hirsel.shared.runtime.services import Services

MOST_LISTED = 1000


def index_status(services: Services, examples: int = 20, rules: RuleCache | None = None) -> IndexStatus:
    """The examples are the newest."""
    position, count, flaws = 0, 0, {}
    with view_of_index(services) as index:
        if index:
            position = ledger.progress(index.ledger).capture_id
            count = index.ledger.value("SELECT count(*) FROM unread")
            flaws = dict(
                index.ledger.all(f"SELECT id, flaw FROM unread ORDER BY id DESC LIMIT {MOST_LISTED}")
            )
    with services.db.read() as tx:
        behind = tx.value(
            f"""SELECT count(*) FROM (SELECT id FROM captures WHERE id > :id AND COALESCE(warc_id, fresh_id) IS NOT NULL
                                      ORDER BY id LIMIT {MOST_COUNTED_BEHIND}) AS later""",
            id=position,
        )
        in_force = (rules or RuleCache()).current(tx)
        shown = [each for each in listed_among(tx, flaws) if not each.is_withheld(in_force)]
    pages = [
        UnreadPage(each.url, moment(each.timestamp), flaws[each.id]) for each in sorted(shown, reverse=True)
    ]
    return IndexStatus(behind, count - len(flaws) + len(shown), pages[:examples])
