"""Takes checkpoints, stores their files, and deletes local WARCs. Shepherd calls it package-checkpoints."""

import threading
from functools import partial

from shared.preservation.clearing import clear_all
from shared.preservation.serving import serve_as
from shared.preservation.starting import checkpoint_those_due
from shared.services import Services
from shared.worker import Output


def _chores(services: Services) -> list[Output]:
    clear_all(services)
    return checkpoint_those_due(services)


def run(services: Services, stop: threading.Event) -> None:
    serve_as("packager", services, stop, partial(_chores, services))
