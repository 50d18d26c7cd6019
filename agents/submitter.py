"""Validates a SIP, and hands its bag to the repository. Shepherd calls it submit-sips."""

import threading

from hirsel.shared.preservation.agent_loop import serve_as
from hirsel.shared.runtime.services import Services


def run(services: Services, stop: threading.Event) -> None:
    serve_as("submitter", services, stop)
