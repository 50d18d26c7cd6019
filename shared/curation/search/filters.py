"""Which captures a search may show.

Tags in the index narrow the matches quickly, but only roughly. The database then decides on each capture, so a new
access rule, a deletion or a change to a collection counts at once.
"""

import re
from collections.abc import Callable, Collection, Iterable

from tantivy import Query

from hirsel.shared.archive.access_rules import RuleCache
from hirsel.shared.archive.cdx.query_terms import (
    EARLIEST,
    LATEST,
    Keys,
    first_second,
    keys_of_url,
    last_second,
)
from hirsel.shared.base.errors import InputError, NotFound
from hirsel.shared.base.problems import shown
from hirsel.shared.base.stored_text import storable
from hirsel.shared.curation.collections import records
from hirsel.shared.curation.collections.membership import capture_is_in
from hirsel.shared.curation.search import tags, word_index
from hirsel.shared.curation.search.ledger import TextSighting
from hirsel.shared.curation.search.listed_captures import ListedCapture, is_unscreened, listed_among
from hirsel.shared.curation.search.model import SearchQuery
from hirsel.shared.frontier.launch import launches
from hirsel.shared.frontier.launch.memberships import WHOLE_JOB
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.web.urls import cdx_key, resolve

MaySee = Callable[[Tx, Collection[int]], Collection[int]]  # which of these captures the public may see

_MOST_REPEATS = 5000  # that are handed to the index by id
_IS_SCREENED = f"NOT (EXISTS (SELECT 1 FROM takedowns) AND {is_unscreened('r')})"


class SearchFilter:
    def __init__(self, tx: Tx, query: SearchQuery, public: MaySee | None, rules: RuleCache) -> None:
        self._tx, self._public = tx, public
        self._rules = rules.current(tx)
        self.earliest = int(first_second(query.since) if query.since else EARLIEST)
        self.latest = int(last_second(query.until) if query.until else LATEST)
        if self.earliest > self.latest:
            raise InputError(f"The dates run backwards, from {query.since} to {query.until}. Swap them.")
        self._has_dates = bool(query.since or query.until)
        self._site = _keys_of_site(query.site) if query.site else None
        self._collection = _collection(tx, query.collection, public) if query.collection else None
        self._job = launches.latest(tx, storable(query.job) or "").job_id if query.job else None
        conditions = [_IS_SCREENED]
        wanted: list[Collection[str]] = []
        if self._job:
            conditions.append(
                "EXISTS (SELECT 1 FROM launches l WHERE l.id = c.launch_id AND l.job_id = :job)"
            )
            wanted.append([tags.job_tag(self._job)])
        if self._collection:
            conditions.append(capture_is_in("c", published=public is not None))
        if self._collection or public:
            wanted.append(_tags_of_members(tx, self._collection, published=public is not None))
        if self._site:
            wanted.append([tags.site_tag(self._site.prefixes[0])])
        if query.type:
            wanted.append([tags.type_tag(query.type)])
        self._condition = " AND ".join(conditions)
        self.by_tags = [word_index.with_tags(each) for each in wanted]

    def by_dates(self, ledger: Tx) -> list[Query]:
        """A text is indexed under the date of one capture. Its others are in the ledger."""
        if not self._has_dates:
            return []
        repeated = ledger.column(
            f"SELECT text_id FROM sightings WHERE is_repeat AND at BETWEEN :a AND :b LIMIT {_MOST_REPEATS + 1}",
            a=self.earliest,
            b=self.latest,
        )
        if len(repeated) > _MOST_REPEATS:
            return []
        between = word_index.indexed_between(self.earliest, self.latest)
        return [word_index.any_of([between, word_index.with_ids(set(repeated))]) if repeated else between]

    def passed(self, sightings: Iterable[TextSighting]) -> dict[int, ListedCapture]:
        """Those that may be shown, whatever their dates, by id."""
        times = {each.id: each.at for each in sightings}
        if not times:
            return {}
        listed = [
            each
            for each in listed_among(
                self._tx, times, self._condition, job=self._job, collection=self._collection
            )
            if int(each.timestamp) == times[each.id]
            and not each.is_withheld(self._rules)
            and (self._site is None or self._site.hold(cdx_key(each.url)))
        ]
        if self._public and listed:
            allowed = set(self._public(self._tx, {each.capture_id for each in listed}))
            listed = [each for each in listed if each.capture_id in allowed]
        return {each.id: each for each in listed}


def _keys_of_site(site: str) -> Keys:
    written = re.sub(r"^(https?://)?\*\.", "", site.strip()).removesuffix("*")
    url = resolve(written if "://" in written else f"http://{written}")
    if not url:
        raise InputError(f"{shown(site)} is not a site. Write it as example.org, or as example.org/news/.")
    return keys_of_url(url, "domain" if cdx_key(url).endswith(")/") else "prefix")


def _collection(tx: Tx, name: str, public: MaySee | None) -> str:
    name = storable(name) or ""
    if public is None:
        return records.get(tx, name).id
    if found := records.find(tx, name, published=True):
        return found.id
    raise NotFound(f"There is no collection called {shown(name)}.")


def _tags_of_members(tx: Tx, collection_id: str | None, *, published: bool) -> set[str]:
    """A text has the tag of the seed that it was fetched for. If seeds share URLs, only the job's tag is sure."""
    members = tx.all(
        f"""SELECT m.job_id, m.seed_key FROM collections k JOIN collection_members m ON m.collection_id = k.id
            WHERE {"k.id = :collection" if collection_id else "TRUE"}
            AND {"m.id <= k.last_member" if published else "TRUE"}""",
        collection=collection_id,
    )
    sharing = tx.column(
        """SELECT DISTINCT l.job_id FROM launches l WHERE l.job_id IN :jobs
           AND EXISTS (SELECT 1 FROM shared_urls su WHERE su.launch_id = l.id)""",
        jobs={job for job, seed_key in members if seed_key != WHOLE_JOB},
    )
    return {
        tags.job_tag(job) if seed_key == WHOLE_JOB or job in sharing else tags.seed_tag(job, seed_key)
        for job, seed_key in members
    }
