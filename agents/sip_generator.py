"""Wraps a package's METS in a bag, and stores that as its SIP. Shepherd calls it generate-sips."""

import threading

from hirsel.shared.preservation.agent_loop import serve_as
from hirsel.shared.runtime.services import Services


def run(services: Services, stop: threading.Event) -> None:
    serve_as("sip-generator", services, stop)
