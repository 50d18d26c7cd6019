"""`hirsel agent`."""

from typing import Annotated

import typer

from hirsel.cli.commands.common import Dir
from hirsel.shared.base.errors import InputError


def agent(
    name: Annotated[str, typer.Argument(help="Such as rate-limiter, crawl-fetcher, extractor or indexer.")],
    spiders: Annotated[
        list[str] | None, typer.Argument(help="After `spider`: which to run. Default: all installed.")
    ] = None,
    folder: Dir = None,
) -> None:
    """Run one agent until it is told to stop."""
    import logging
    import signal

    from hirsel.agents.spider.process import check_spider
    from hirsel.processes.team import run_agent
    from hirsel.shared.base.signals import stop_on
    from hirsel.shared.frontier.presence import presence
    from hirsel.shared.runtime.agents import AGENTS
    from hirsel.shared.runtime.heartbeats.logs import log_as
    from hirsel.shared.runtime.settings import load_settings

    name = name.replace("_", "-")
    if name not in AGENTS:
        raise InputError(f"There is no agent called {name!r}. The agents are {', '.join(AGENTS)}.")
    if spiders and name != "spider":
        raise InputError(f"The {name} takes no further words. Run one agent with each command.")
    for spider in spiders or ():
        check_spider(spider)
    settings = load_settings(folder)
    log_as(name, logging.INFO, settings)
    stop = stop_on(signal.SIGINT, signal.SIGTERM)
    with presence(settings):
        logging.getLogger(__name__).info("Started.")
        run_agent(name, settings, stop, *spiders or ())
