"""Writes the CDX of a package's stored WARCs. Shepherd calls it generate-cdx."""

import threading

from hirsel.shared.preservation.agent_loop import serve_as
from hirsel.shared.runtime.services import Services


def run(services: Services, stop: threading.Event) -> None:
    serve_as("cdx-generator", services, stop)
