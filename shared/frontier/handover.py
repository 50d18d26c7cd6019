"""Checks that agents are running to do the work that a command has queued, so that it does not falsely succeed."""

import sys
import time

from hirsel.shared.base.errors import HirselError, InputError
from hirsel.shared.base.terminal import printable
from hirsel.shared.frontier.presence import agents_have_run, agents_hold_lock
from hirsel.shared.runtime import agent_variables
from hirsel.shared.runtime.agents import OF_THE_SERVER
from hirsel.shared.runtime.db.database import Tx
from hirsel.shared.runtime.heartbeats import registry
from hirsel.shared.runtime.services import Services
from hirsel.shared.runtime.settings import Settings

STARTING_TIME = 3.0  # seconds, for a `hirsel serve` that was started just before the command


def check_installation(settings: Settings, *variables: str) -> None:
    """Refuses to queue work where a cluster's agents would not see it. `variables` name the back ends used."""
    if missing := agent_variables.left_out(settings, variables):
        raise InputError(
            f"The agents of {settings.dir} belong to a cluster, and would never see this work."
            f" Set {' and '.join(missing)} as they have it. Under cron, do so in the crontab."
        )


def confirm_launch(services: Services) -> None:
    """Fails or warns if no agent is running to crawl the launch that was just committed."""
    settings = services.settings
    if not settings.database_url:
        require_local_agents(settings)
    elif settings.require_agents:
        with services.db.read() as tx:
            if not _running(tx):  # it is in the right place, and the agents may be restarting
                _warn("no agent of this cluster has been heard from. The work waits for `hirsel node`.")


def confirm_packages(services: Services) -> None:
    """Fails if no preservation agent is running to store the checkpoint that was just taken."""
    confirm_launch(services)
    with services.db.read() as tx:
        running = _running(tx)
    if services.settings.require_agents and running and "packager" not in running:
        raise HirselError(
            "No preservation agent is running, so the checkpoint is not being stored. Run this without --detach,"
            " or start those agents: `hirsel node preservation`, or `hirsel serve` with HIRSEL_STORE set."
        )


def _running(tx: Tx) -> set[str]:
    return {agent.name for agent in registry.alive(tx)}.difference(OF_THE_SERVER)


def confirm_messages(settings: Settings) -> None:
    """Fails if no agent will read the messages just published. Only warns if this folder has crawled before."""
    if settings.amqp_url or not settings.require_agents:
        return
    if settings.database_url or not agents_have_run(settings):
        require_local_agents(settings)
    elif not agents_hold_lock(settings):
        _warn(f"no agent is running on {settings.dir}. The work waits for `hirsel serve` or `hirsel crawl`.")


def require_local_agents(settings: Settings) -> None:
    deadline = time.monotonic() + STARTING_TIME
    while settings.require_agents and not agents_hold_lock(settings):
        if time.monotonic() > deadline:
            raise HirselError(
                f"No agent is running on {settings.dir}, so this work is not being done."
                " It waits there until you run `hirsel serve` on that folder."
                " If it was meant for a cluster, set HIRSEL_AMQP_URL and HIRSEL_DATABASE_URL, and send it again."
            )
        time.sleep(0.1)


def _warn(text: str) -> None:
    print(printable(f"warning: {text}"), file=sys.stderr)
