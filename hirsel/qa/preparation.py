"""Validates a check before it starts, so that a mistake is reported at once."""

from pathlib import Path

import msgspec

from hirsel.qa import sample, store
from hirsel.qa.model import Options, Run, Tally
from hirsel.qa.patches import require_patchable
from hirsel.replay.executable import find_pywb
from hirsel.shared.base.errors import InputError
from hirsel.shared.base.remedies import Action, Remedy
from hirsel.shared.capture.browser.executable import NAME_BROWSER, NO_BROWSER, find_chromium
from hirsel.shared.frontier.launch import launches
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.settings import Settings

MOST_IN_BACKGROUND = 2  # each has a browser and a pywb


def require_pywb(settings: Settings) -> Path:
    if python := find_pywb(settings):
        return python
    raise InputError("pywb is not installed.", Remedy(Action.INSTALL_PYWB))


def prepare(services: Services, launch_id: int, options: Options, *, in_background: bool = False) -> Run:
    try:
        options = msgspec.convert(msgspec.to_builtins(options), Options)
    except msgspec.ValidationError as error:
        raise InputError(f"An option is out of range: {error}.") from None
    with services.db.read() as tx:
        launch = launches.get(tx, launch_id)
        chosen = sample.choose(tx, launch, options)
        if options.patch:
            require_patchable(tx, launch)
    if not chosen.pages:
        why = "access rules withhold them" if chosen.out_of else "it has captured no HTML"
        raise InputError(f"Run {launch.number} of {launch.job_id} has no pages to replay: {why}.")
    require_pywb(services.settings)
    if not find_chromium(services.settings):
        raise InputError(f"Replay cannot be checked: {NO_BROWSER}.", NAME_BROWSER)
    tally = Tally(sample=chosen.described, pages_captured=chosen.out_of, pages_chosen=len(chosen.pages))
    with services.db.write() as tx:
        if in_background:
            _require_room(tx, launch_id)
        run = store.begin(tx, launch_id, options, tally)
    store.drop_oldest(services.db, launch_id)
    return run


def _require_room(tx: Tx, launch_id: int) -> None:
    if any(run.state == "running" for run in store.runs_of(tx, launch_id)):
        raise store.AlreadyRunning("That run is being checked already. Wait for that, or cancel it.")
    if store.count_running(tx) >= MOST_IN_BACKGROUND:
        raise store.AlreadyRunning(f"{MOST_IN_BACKGROUND} checks are running, which is the most. Try later.")
