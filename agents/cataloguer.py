"""Describes documents once they can be replayed, and posts them to W3ACT. Shepherd calls it docstow3act."""

import threading
from contextlib import ExitStack, closing
from functools import cache, partial
from typing import TYPE_CHECKING

from shared import work_orders
from shared.documents import catalogue
from shared.documents.sightings import sighting_in
from shared.due_rows import take_due
from shared.messages import DOCUMENTS_TO_CATALOGUE, Documents, LoggedDocument, decode_documents
from shared.services import Services
from shared.worker import Output, serve

if TYPE_CHECKING:
    from collections.abc import Callable

    from shared.documents.cataloguing import Cataloguer


def catalogue_documents(
    services: Services, cataloguer: "Callable[[], Cataloguer]", batch: list[Documents | LoggedDocument]
) -> list[Output]:
    ids = [each for message in batch if isinstance(message, Documents) for each in message.documents]
    sightings = [sighting_in(message) for message in batch if isinstance(message, LoggedDocument)]
    # Once it has a row, Heritrix's message is done with, and a document that is slow to come holds up none.
    with services.db.write(durable=any(sightings)) as tx:
        catalogue.reopen(tx, ids, ["parked"])  # an operator has requeued its message
        added = [each for sighting in sightings if sighting for each in catalogue.add(tx, sighting)]
    if ids:
        cataloguer().work_on(ids)
    return work_orders.for_cataloguer(added)


def _issue_due(services: Services) -> list[Output]:
    return work_orders.for_cataloguer(take_due(services, catalogue, DOCUMENTS_TO_CATALOGUE))


def _close_parked(services: Services, message: Documents | LoggedDocument, reason: str) -> None:
    if isinstance(message, Documents):
        with services.db.write() as tx:
            for entry_id in message.documents:
                catalogue.close(tx, entry_id, "parked", reason)


def run(services: Services, stop: threading.Event) -> None:
    with ExitStack() as resources:

        @cache
        def cataloguer() -> "Cataloguer":
            from shared.documents.cataloguing import Cataloguer  # most crawls have no documents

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
