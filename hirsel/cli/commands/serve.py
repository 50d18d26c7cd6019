"""`hirsel serve`: the agents, the API, the index, the records, replay and the reading room."""

import logging
import secrets
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hirsel.cli.commands.common import Dir, say, warn
from hirsel.shared.base.errors import InputError

if TYPE_CHECKING:
    from hirsel.shared.runtime.services import Services
    from hirsel.shared.runtime.settings import Settings

TENDING_SECONDS = 1.0
ROOM_AFTER = 500  # not the next free port, which a second server on this machine is likely to be given


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free port.")] = 8480,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    agents: Annotated[bool, typer.Option(help="Run the agents too, and not only serve.")] = True,
    search: Annotated[bool, typer.Option(help="Keep this machine's search index up to date.")] = True,
    replay: Annotated[bool, typer.Option(help="Run pywb, if it is installed.")] = True,
    replay_port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Default: the port after --port.")
    ] = None,
    replay_allow: Annotated[
        list[str] | None, typer.Option(metavar="RANGE", help="Open replay to an address range. Repeatable.")
    ] = None,
    replay_host: Annotated[
        str | None, typer.Option(help="Replay's address. Default: loopback, or all with --replay-allow.")
    ] = None,
    room: Annotated[bool, typer.Option(help="Serve the public reading room.")] = True,
    room_port: Annotated[
        int | None, typer.Option(min=0, max=65535, help=f"Default: --port plus {ROOM_AFTER}.")
    ] = None,
    room_host: Annotated[str, typer.Option(help="The reading room's address.")] = "127.0.0.1",
    jobs: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="Launch this folder's jobs. Default: HIRSEL_JOBS."),
    ] = None,
    allow_private: Annotated[
        list[str] | None,
        typer.Option(metavar="RANGE", help="Let jobs from the API and console crawl this range. Repeatable."),
    ] = None,
    folder: Dir = None,
) -> None:
    """Run the agents, the console, the API, replay and the reading room. It also serves the index and WARC records."""
    from hirsel.replay.executable import NOT_INSTALLED, find_pywb
    from hirsel.replay.process import read_ranges
    from hirsel.server.sockets import is_loopback, listen
    from hirsel.shared.base.signals import stop_on
    from hirsel.shared.runtime.heartbeats.logs import log_as
    from hirsel.shared.runtime.settings import load_settings

    # Handle signals first: the port opens, and agents run, seconds before start-up is complete.
    stop = stop_on(signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    settings = load_settings(folder)
    log_as("serve", logging.WARNING, settings)
    ranges = (*settings.server.api_allow_private, *read_ranges(allow_private or []))
    settings = replace(
        settings, jobs=jobs or settings.jobs, server=replace(settings.server, api_allow_private=ranges)
    )
    allowed = read_ranges(replay_allow or [])
    python = find_pywb(settings) if replay else None
    if replay and not python:
        warn(NOT_INSTALLED)
    with ExitStack() as stack:
        listener = stack.enter_context(listen(host, port, "--port"))
        pywb = None
        if python:
            pywb = python, stack.enter_context(_listen_for_replay(replay_host, replay_port, port, allowed))
        for_readers = None
        if room:
            _check_room(settings)
            for_readers = stack.enter_context(_listen_for_room(room_host, room_port, port))
        if settings.database_url and is_loopback(host) and not settings.records_url:
            warn("Other machines cannot read this node's WARCs. Use --host, or set HIRSEL_RECORDS_URL.")
        _tend_until_stopped(
            _start(stack, settings, listener, pywb, allowed, for_readers, agents=agents, search=search), stop
        )


def _listen_for_replay(host: str | None, port: int | None, after: int, allowed: list[str]) -> socket.socket:
    from hirsel.server.sockets import is_loopback

    if host and not (allowed or is_loopback(host)):
        raise InputError("Replay has no login. Say who may use it, as in --replay-allow 192.0.2.0/24")
    everywhere = "::" if any(":" in each for each in allowed) else "0.0.0.0"
    host = host or (everywhere if allowed else "127.0.0.1")
    return _listen_near(host, port, after and after + 1, "Replay", "--replay-port")


def _listen_for_room(host: str, port: int | None, after: int) -> socket.socket:
    return _listen_near(host, port, after and after + ROOM_AFTER, "The reading room", "--room-port")


def _listen_near(host: str, port: int | None, usual: int, what: str, option: str) -> socket.socket:
    from hirsel.server.sockets import PortRefused, listen

    if port is None and 0 < usual <= 65535:
        try:
            return listen(host, usual, option)
        except PortRefused:  # the default port is taken, which must not stop the agents
            warn(f"{what} cannot have port {usual}, and takes a free one. Choose one with {option}.")
    return listen(host, port or 0, option)


def _check_room(settings: "Settings") -> None:
    from hirsel.server.accounts.replay_origin import same_origin

    staff = (*settings.server.public_url, settings.server.replay_url)
    if any(same_origin(settings.room.room_url, each) for each in staff):
        raise InputError(
            "HIRSEL_ROOM_URL has the host and port of the console or of the staff's replay, so an archived page"
            " could act on those. Give the reading room a host name or port of its own."
        )
    if settings.room.room_logo and not settings.room.room_logo.is_file():
        raise InputError(f"HIRSEL_ROOM_LOGO: there is no file {settings.room.room_logo}.")


def _start(
    stack: ExitStack,
    settings: "Settings",
    listener: socket.socket,
    pywb: tuple[Path, socket.socket] | None,
    allowed: list[str],
    for_readers: socket.socket | None,
    *,
    agents: bool,
    search: bool,
) -> list[Callable[[], object]]:
    """Starts the agents, the server, replay and the reading room, and returns the functions that restart them."""
    from hirsel.processes.team import Team
    from hirsel.server.owner_token import load_owner_token, owner_token_path
    from hirsel.shared.runtime.agents import AGENTS, OF_THE_SERVER
    from hirsel.shared.runtime.services import open_services

    token = load_owner_token(settings)
    chores: list[Callable[[], object]] = []
    # Agents fork, so they come before any thread or connection.
    others = () if agents else set(AGENTS).difference(OF_THE_SERVER)
    chores.append(stack.enter_context(Team(settings, without=others, of_a_server=search)).tend)

    # Imported after the fork, so that the agents do not carry the web server.
    from hirsel.replay.process import Replay, replay_url
    from hirsel.room.server import PublicReplay, running_room
    from hirsel.server.auth import ServerKeys
    from hirsel.server.sockets import url_of
    from hirsel.server.thread import running_server
    from hirsel.shared.curation.schedules.timer import scheduler

    _check_sign_in(settings)
    services = stack.enter_context(open_services(settings))
    keyring = ServerKeys(token, link_key=_link_key(services, listener))
    room_url = f"{url_of(for_readers, if_everywhere='0.0.0.0')}/" if for_readers else None
    server = stack.enter_context(
        running_server(services, keyring, listener, pywb and replay_url(pywb[1]), room_url)
    )
    chores.append(server.tend)
    say(f"Console: {server.url}/{f'#key={keyring.link_key}' if keyring.link_key else ''}")
    say(f"Index:   {server.url}/cdx")
    say(f"Token:   {'from HIRSEL_TOKEN' if settings.token else f'in {owner_token_path(settings)}'}")
    if pywb:
        replay = Replay(
            *pywb, settings.dir / "replay", server_url=server.url, key=keyring.replay_key, allowed=allowed
        )
        chores.append(stack.enter_context(replay).tend)
        say(f"Replay:  {replay.url}")
    if for_readers:
        folder = settings.dir / "replay" / "public"
        public = pywb and PublicReplay(pywb[0], folder, server_url=server.url, key=keyring.replay_key)
        room = stack.enter_context(running_room(services, for_readers, public))
        chores += [room.tend, public.tend] if public else [room.tend]
        say(f"Room:    {room.url}/{f' as {settings.room.room_url}/' if settings.room.room_url else ''}")
    if settings.jobs:
        say(f"Jobs:    {settings.jobs}")
    stack.enter_context(scheduler(stack.enter_context(open_services(settings)), settings.jobs, say))
    return chores


def _check_sign_in(settings: "Settings") -> None:
    from hirsel.server.accounts.provider import check_provider
    from hirsel.server.accounts.replay_origin import SHARED_ORIGIN, same_origin

    check_provider(settings.accounts)
    if any(same_origin(settings.server.replay_url, each) for each in settings.server.public_url):
        warn(str(SHARED_ORIGIN))


def _link_key(services: "Services", listener: socket.socket) -> str | None:
    """Only on a laptop, until it has an operator: a shared server's output goes to logs that many can read."""
    from hirsel.server.accounts.people import any_is_operator
    from hirsel.server.sockets import is_loopback

    is_shared = services.settings.server.public_url or not is_loopback(listener.getsockname()[0])
    return None if is_shared or services.db.query(any_is_operator) else secrets.token_hex(16)


def _tend_until_stopped(chores: list[Callable[[], object]], stop: threading.Event) -> None:
    say("Ready. Stop with Ctrl-C.")
    sys.stdout.flush()
    while not stop.wait(TENDING_SECONDS):
        for chore in chores:
            chore()
