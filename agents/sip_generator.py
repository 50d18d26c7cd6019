"""Wraps a package's METS in a bag, and stores that as its SIP. Shepherd calls it generate-sips."""

import threading

from shared.preservation.serving import serve_as
from shared.services import Services


def run(services: Services, stop: threading.Event) -> None:
    serve_as("sip-generator", services, stop)
