"""Waits for the access nodes to merge, and removes the notices. Shepherd calls it check-cdx-merged."""

import threading

from shared.preservation.serving import serve_as
from shared.services import Services


def run(services: Services, stop: threading.Event) -> None:
    serve_as("merge-checker", services, stop)
