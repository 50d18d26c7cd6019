"""Waits for the access nodes to merge, and removes the notices. Shepherd calls it check-cdx-merged."""

import threading

from hirsel.shared.preservation.agent_loop import serve_as
from hirsel.shared.runtime.services import Services


def run(services: Services, stop: threading.Event) -> None:
    serve_as("merge-checker", services, stop)
