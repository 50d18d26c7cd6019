"""Claims leases on pages, and shows them to Chromium through the recording proxy. Shepherd calls it harchiverd."""

import threading
from functools import partial

from hirsel.shared.capture.browser.renderer import Renderer
from hirsel.shared.runtime.messages import LEASES_TO_RENDER, Offers, decode_offers
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.worker import Output, serve


def claim_offers(renderer: Renderer, batch: list[Offers]) -> list[Output]:
    renderer.take([lease for offers in batch for lease in offers.leases])
    return []


def run(services: Services, stop: threading.Event) -> None:
    renderer = Renderer(services, stop)
    with renderer.running():
        try:
            serve(
                services.broker,
                LEASES_TO_RENDER,
                partial(claim_offers, renderer),
                decode=decode_offers,
                stop=stop,
                most=1,
                tend=renderer.tend,
                ready=lambda: renderer.room > 0,
            )
        finally:
            renderer.take_leave()
