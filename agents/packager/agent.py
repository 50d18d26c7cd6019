"""Takes checkpoints, stores their files, and deletes local WARCs. Shepherd calls it package-checkpoints."""

import threading
from functools import partial

from hirsel.agents.packager.local_files import clear_all
from hirsel.shared.preservation.agent_loop import serve_as
from hirsel.shared.preservation.requests import checkpoint_those_due
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.worker import Output


def _chores(services: Services) -> list[Output]:
    clear_all(services)
    return checkpoint_those_due(services)


def run(services: Services, stop: threading.Event) -> None:
    serve_as("packager", services, stop, partial(_chores, services))
