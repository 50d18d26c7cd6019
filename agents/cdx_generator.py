"""Writes the CDX of a package's stored WARCs. Shepherd calls it generate-cdx."""

import threading

from shared.preservation.serving import serve_as
from shared.services import Services


def run(services: Services, stop: threading.Event) -> None:
    serve_as("cdx-generator", services, stop)
