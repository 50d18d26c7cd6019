"""What many routes need from a request: the launch that it names, and where replay and the reading room are."""

from typing import Annotated
from urllib.parse import quote, urlsplit

from fastapi import Depends, Query, Request

from hirsel.server.api.router import Name, blaming, refusing_as
from hirsel.server.auth import Here
from hirsel.shared.archive.cdx.store import timestamp_of
from hirsel.shared.base.errors import NotFound
from hirsel.shared.curation.reports.full_report import numbered_launch
from hirsel.shared.frontier.launch.launches import Launch
from hirsel.shared.jobs.addresses import read_address


def _launch(
    job: Name,
    context: Here,
    launch: Annotated[int | None, Query(ge=1, le=2**31, description="Default: the latest.")] = None,
) -> Launch:
    with context.services.db.read() as tx, refusing_as(NotFound):
        return numbered_launch(tx, job, launch)


def _latest(job: Name, context: Here) -> Launch:
    return _launch(job, context)


async def _replay(request: Request, context: Here) -> str | None:
    if set_by_hand := context.services.settings.server.replay_url:
        return f"{set_by_hand.removesuffix('/')}/"
    return context.replay_url and _as_reached(request, context.replay_url)


async def _room(request: Request, context: Here) -> str | None:
    set_by_hand = context.services.settings.room.room_url
    return f"{set_by_hand}/" if set_by_hand else context.room_url and _as_reached(request, context.room_url)


def _as_reached(request: Request, url: str) -> str:
    """What listens on every address is reached by the name that the console was."""
    parts, host = urlsplit(url), request.url.hostname or "127.0.0.1"
    if parts.hostname != "0.0.0.0":
        return url
    return parts._replace(netloc=f"[{host}]:{parts.port}" if ":" in host else f"{host}:{parts.port}").geturl()


TheLaunch = Annotated[Launch, Depends(_launch)]
Latest = Annotated[Launch, Depends(_latest)]
ReplayBase = Annotated[str | None, Depends(_replay)]
RoomBase = Annotated[str | None, Depends(_room)]


def replay_link(base: str | None, date: str | None, url: str) -> str | None:
    return f"{base}{timestamp_of(date)}/{url}" if base and date else None


def path_of(launch: Launch) -> str:
    return f"/api/jobs/{quote(launch.job_id, safe='')}"


def picture_path(launch: Launch, capture_id: int | None) -> str | None:
    return f"{path_of(launch)}/pictures/{capture_id}?launch={launch.number}" if capture_id else None


def url_in(field: str, written: str) -> str:
    with blaming(field):
        return read_address(written).url
