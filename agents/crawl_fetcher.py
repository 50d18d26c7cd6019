"""Claims leases, and captures their URLs into WARCs."""

import sys
import threading
from functools import partial

from hirsel.shared.base.open_files import raise_file_limit
from hirsel.shared.capture.fetcher.fetcher import Fetcher
from hirsel.shared.runtime.messages import LEASES_TO_FETCH, Offers, decode_offers
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.work_orders import for_fetcher
from hirsel.shared.runtime.worker import Output, serve

_FILES_PER_LEASE = 2  # a connection, and perhaps a spooled body
_SPARE_FILES = 500
_MEMORY_TO_REUSE = 16 * 2**20  # bytes


def claim_offers(fetcher: Fetcher, batch: list[Offers]) -> list[Output]:
    """Claims offered leases and acks at once. If the fetcher dies, the lease expires and is offered again."""
    offered, room = [lease for offers in batch for lease in offers.leases], fetcher.room
    fetcher.take(offered[:room])
    return for_fetcher(offered[room:])


def run(services: Services, stop: threading.Event) -> None:
    # The recorder holds locks in the database, and should not wait 5 ms for the GIL at every statement.
    sys.setswitchinterval(0.001)
    # Once glibc has freed so large a block, it keeps twice as much for reuse. Otherwise each batch of bodies
    # goes back to the kernel, and is faulted in again page by page.
    bytes(_MEMORY_TO_REUSE // 2)
    capacity = min(
        services.settings.max_connections, max(8, (raise_file_limit() - _SPARE_FILES) // _FILES_PER_LEASE)
    )
    fetcher = Fetcher(services, stop, capacity)
    with fetcher.running():
        serve(
            services.broker,
            LEASES_TO_FETCH,
            partial(claim_offers, fetcher),
            decode=decode_offers,
            stop=stop,
            most=10,
            tend=fetcher.tend,
            ready=lambda: fetcher.room > 0,
        )
