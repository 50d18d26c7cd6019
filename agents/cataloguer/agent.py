"""Describes documents once they can be replayed, and posts them to W3ACT. Shepherd calls it docstow3act."""

import threading
from contextlib import ExitStack, closing
from functools import cache, partial
from typing import TYPE_CHECKING

from hirsel.shared.frontier import documents
from hirsel.shared.frontier.document_sightings import sighting_in
from hirsel.shared.runtime import work_orders
from hirsel.shared.runtime.due_rows import take_due
from hirsel.shared.runtime.messages import DOCUMENTS_TO_CATALOGUE, Documents, LoggedDocument, decode_documents
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.worker import Output, serve

if TYPE_CHECKING:
    from collections.abc import Callable

    from hirsel.agents.cataloguer.steps import Cataloguer


def catalogue_documents(
    services: Services, cataloguer: "Callable[[], Cataloguer]", batch: list[Documents | LoggedDocument]
) -> list[Output]:
    ids = [each for message in batch if isinstance(message, Documents) for each in message.documents]
    sightings = [sighting_in(message) for message in batch if isinstance(message, LoggedDocument)]
    # Store Heritrix's sightings as rows and ack them, so that a slow document blocks no other message.
    with services.db.write(durable=any(sightings)) as tx:
        documents.reopen(tx, ids, ["parked"])  # an operator has requeued its message
        added = [each for sighting in sightings if sighting for each in documents.add(tx, sighting)]
    if ids:
        cataloguer().work_on(ids)
    return work_orders.for_cataloguer(added)


def _issue_due(services: Services) -> list[Output]:
    return work_orders.for_cataloguer(take_due(services, documents, DOCUMENTS_TO_CATALOGUE))


def _close_parked(services: Services, message: Documents | LoggedDocument, reason: str) -> None:
    if isinstance(message, Documents):
        with services.db.write() as tx:
            for entry_id in message.documents:
                documents.close(tx, entry_id, "parked", reason)


def run(services: Services, stop: threading.Event) -> None:
    with ExitStack() as resources:

        @cache
        def cataloguer() -> "Cataloguer":
            from hirsel.agents.cataloguer.steps import Cataloguer  # most crawls have no documents

            return resources.enter_context(closing(Cataloguer(services, stop)))

        serve(
            services.broker,
            DOCUMENTS_TO_CATALOGUE,
            partial(catalogue_documents, services, cataloguer),
            decode=decode_documents,
            stop=stop,
            most=10,
            on_park=partial(_close_parked, services),
            tend=partial(_issue_due, services),
        )
