"""Waits for the repository to hold a package, and tells the access nodes. Shepherd calls it verify-sips."""

import threading

from shared.preservation.serving import serve_as
from shared.services import Services


def run(services: Services, stop: threading.Event) -> None:
    serve_as("verifier", services, stop)
