"""Waits for the repository to hold a package, and tells the access nodes. Shepherd calls it verify-sips."""

import threading

from hirsel.shared.preservation.agent_loop import serve_as
from hirsel.shared.runtime.services import Services


def run(services: Services, stop: threading.Event) -> None:
    serve_as("verifier", services, stop)
