"""Takes checkpoints, stores their files, and deletes local WARCs. Shepherd calls it package-checkpoints."""

import threading
from functools import partial

from hirsel.agents.packager.contents import settle
from hirsel.agents.packager.local_files import clear_all
from hirsel.agents.packager.package_files import pack
from hirsel.shared.preservation import stages
from hirsel.shared.preservation.agent_loop import Duty, serve_duty
from hirsel.shared.preservation.requests import checkpoint_those_due
from hirsel.shared.preservation.store_changes import follow_setting
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.worker import Output

DUTY = Duty({stages.CHECKPOINT: settle, stages.PACKAGING: pack})


def _chores(services: Services) -> list[Output]:
    follow_setting(services)
    clear_all(services)
    return checkpoint_those_due(services)


def run(services: Services, stop: threading.Event) -> None:
    serve_duty(services, DUTY, stop, partial(_chores, services))
