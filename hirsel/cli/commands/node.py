"""`hirsel node`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from hirsel.cli.commands.common import Dir, warn
from hirsel.shared.base.errors import InputError

CONFIGURATION = Path("hirsel-node.conf")
_WRITING_WARCS = {"crawl-fetcher", "render"}


def node(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[WHAT]...",
            help="Groups (crawling, browser, preservation, server) or agents, as in crawl-fetcher=4."
            " Default: every agent, and no server.",
        ),
    ] = None,
    host: Annotated[str, typer.Option(help="The server's address.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535, help="The server's port.")] = 8480,
    replay: Annotated[bool, typer.Option(help="Run pywb with the server.")] = True,
    search: Annotated[bool, typer.Option(help="Let the server keep a search index on this machine.")] = True,
    replay_allow: Annotated[
        list[str] | None, typer.Option(metavar="RANGE", help="Open replay to an address range. Repeatable.")
    ] = None,
    room: Annotated[bool, typer.Option(help="Let the server serve the reading room.")] = True,
    room_port: Annotated[int | None, typer.Option(min=1, max=65535, help="The reading room's port.")] = None,
    room_host: Annotated[
        str | None, typer.Option(help="The reading room's address. Default: loopback.")
    ] = None,
    log_files: Annotated[bool, typer.Option(help="Log to a file for each program, or to stdout.")] = True,
    only_print: Annotated[bool, typer.Option("--print", help="Only print the configuration.")] = False,
    folder: Dir = None,
) -> None:
    """Run this machine's share of a cluster under supervisord."""
    from hirsel.processes.supervisord import SERVER, configuration, programs_named
    from hirsel.replay.process import read_ranges
    from hirsel.server.sockets import is_loopback
    from hirsel.shared.runtime.settings import load_settings

    programs = programs_named(words or [])
    if SERVER not in programs and (
        not is_loopback(host)
        or port != 8480
        or replay_allow
        or not (search and room)
        or room_host
        or room_port
    ):
        raise InputError("Those options are the server's. Add `server` to what this node runs.")
    is_loopback(host)  # raises now for a bad address, not at each restart of the server
    options = ["--host", host, "--port", str(port), "--replay" if replay else "--no-replay"]
    options += [f"--replay-allow={each}" for each in read_ranges(replay_allow or [])]
    if room_host:
        is_loopback(room_host)
        options += ["--room-host", room_host]
    options += ["--room-port", str(room_port)] if room_port else []
    options += [] if room else ["--no-room"]
    options += [] if search else ["--no-search"]
    text = configuration(programs, options, log_files=log_files)
    if only_print:
        print(text, end="")
        return
    settings = load_settings(folder)
    if settings.database_url and SERVER not in programs and _WRITING_WARCS & set(programs):
        warn(
            "other machines can read this one's WARCs only if a `server` runs here, or they share its folder."
        )
    try:
        CONFIGURATION.write_text(text)
    except OSError as error:
        raise InputError(
            f"Cannot write {CONFIGURATION.absolute()}: {error.strerror}. Start from a folder of your own."
        ) from None
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
    os.execve(
        sys.executable,
        [sys.executable, "-m", "supervisor.supervisord", "-c", str(CONFIGURATION)],
        os.environ | {"PATH": path, "HIRSEL_DIR": str(settings.dir)},
    )
