"""Validates a SIP, and hands its bag to the repository. Shepherd calls it submit-sips."""

import threading

from shared.preservation.serving import serve_as
from shared.services import Services


def run(services: Services, stop: threading.Event) -> None:
    serve_as("submitter", services, stop)
