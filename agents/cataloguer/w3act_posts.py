"""Posts described documents to W3ACT."""

import logging
import time

from hirsel.agents.cataloguer.owners import Choice, OwnerEvidence, choose_target, submission
from hirsel.shared.base.errors import HirselError
from hirsel.shared.frontier import documents
from hirsel.shared.frontier.documents import DocumentRow
from hirsel.shared.frontier.seed_checks import pause_after
from hirsel.shared.jobs.w3act.client import W3act, W3actUnanswered
from hirsel.shared.jobs.w3act.feed import Target, targets_from_feed
from hirsel.shared.rules.document_facts import Facts
from hirsel.shared.runtime.services import Services

FEED_LIFE = 300.0  # seconds
POST_SECONDS = documents.CLAIM_SECONDS / 6  # a post, a fresh login and a second post must fit in a claim
SHORTEST_REST, LONGEST_REST = 1.0, 60.0
# W3ACT knows a document only once it has fetched and read it. Until then, a second post makes a second record.
UNANSWERED_REST = 300.0
# It answers 400 also when its own Wayback does not have the capture yet, and only its prose tells which.
REFUSAL_PATIENCE = 7 * 86_400.0
LONGEST_REFUSAL_REST = 6 * 3600.0

log = logging.getLogger(__name__)


def rest_after_refusal(refused_for: float) -> float | None:
    """Seconds until the next post, or None to give up. The pause grows, as each post costs W3ACT a download."""
    if refused_for >= REFUSAL_PATIENCE:
        return None
    return min(max(refused_for / 2, SHORTEST_REST), LONGEST_REFUSAL_REST)


class Poster:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._w3act: W3act | None = None
        self._watched: list[Target] = []
        self._read_at = float("-inf")
        self._read_took = self._pause = self._resting_until = 0.0
        self._trouble = ""

    def close(self) -> None:
        if self._w3act:
            self._w3act.close()

    def post(self, entry: DocumentRow) -> None:
        """Posts a document. If that fails, it stays in the catalogue with the reason."""
        if time.monotonic() >= self._resting_until:
            try:
                self._post(entry)
            except HirselError as error:  # an outage, or a wrong password or address
                self._rest(str(error))
            else:
                self._pause = 0.0
                return
        with self._services.db.write(durable=False) as tx:
            documents.postpone(tx, entry, self._trouble)

    def _rest(self, trouble: str) -> None:
        """Pauses all posting, or else each waiting document would cost a timeout or a refused login."""
        if not self._pause:
            log.warning("%s Documents wait until that has passed.", trouble)
        self._trouble, self._pause = trouble, min(self._pause * 2 or SHORTEST_REST, LONGEST_REST)
        self._resting_until = time.monotonic() + self._pause

    def _post(self, entry: DocumentRow) -> None:
        seen, facts, db = entry.sighting, entry.facts or Facts(), self._services.db
        clues = OwnerEvidence(seen.url, seen.landing_url, seen.source, facts.publisher, seen.crawled_for)
        target_id, reason = self._choose(clues)
        with db.write(durable=False) as tx:
            if not (claim := documents.claim(tx, entry)):
                return
            if target_id is None:
                documents.close(tx, entry.id, "unmatched", reason)
                return
        document = submission(target_id, clues, seen.timestamp, seen.size, facts)
        try:
            reply = self._client().add_document(document, timeout=POST_SECONDS)
        except HirselError as error:
            held = isinstance(error, W3actUnanswered)
            with db.write() as tx:
                rest = UNANSWERED_REST if held else SHORTEST_REST
                documents.release(tx, entry, claim, str(error), rest=rest, held=held)
            raise
        answer = f"W3ACT answered {reply.status}: {reply.text[:200]}"
        with db.write() as tx:
            if reply.ok:
                documents.close(tx, entry.id, "posted", reason, target_id)
            elif reply.status != 400:
                # The fault may lie in this document or in W3ACT, so neither give up nor hold others up.
                documents.release(tx, entry, claim, answer, rest=pause_after(tx.now - entry.found_at))
            elif (pause := rest_after_refusal(documents.note_refusal(tx, entry))) is not None:
                documents.release(tx, entry, claim, answer, rest=pause)
            else:
                documents.close(tx, entry.id, "refused", answer, target_id)

    def _choose(self, clues: OwnerEvidence) -> Choice:
        age = time.monotonic() - self._read_at
        choice = choose_target(self._watched, clues)
        # With no match, refresh the feed in case the target is new, but not so often as to load W3ACT.
        if age > FEED_LIFE or (choice.target_id is None and age > 20 * self._read_took):
            began = time.monotonic()
            targets, _ = targets_from_feed(self._client().whole_feed())
            self._watched = [target for target in targets if target.watched]
            self._read_at = time.monotonic()
            self._read_took = self._read_at - began
            choice = choose_target(self._watched, clues)
        return choice

    def _client(self) -> W3act:
        self._w3act = self._w3act or W3act.from_settings(self._services.settings)
        return self._w3act
