"""What a page of the room is made from: the request, the public index, and the templates."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from hirsel.room import addresses, headers
from hirsel.shared.archive.access_rules import RuleCache
from hirsel.shared.archive.cdx.query_terms import moment
from hirsel.shared.base.words import counted
from hirsel.shared.curation.public.index import PublicIndex
from hirsel.shared.rules.dublin_core import first_of
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.urls import MAX_URL_LENGTH

_HOST = re.compile(r"([\w.-]{1,253}|\[[0-9a-f:.]{2,45}\])(:\d{1,5})?", re.ASCII | re.IGNORECASE)


def _when(time: str | datetime) -> datetime:
    return moment(time) if isinstance(time, str) else time


def _templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters |= {
        "when": _when,
        "day": lambda time: f"{_when(time).day} {_when(time):%B %Y}",
        "counted": counted,
        "first_of": first_of,
    }
    templates.globals |= {
        "addresses": addresses,
        "capture_path": addresses.capture_path,
        "collection_path": addresses.collection_path,
        "path_with": addresses.path_with,
    }
    return templates


@dataclass(frozen=True)
class Room:
    services: Services
    replay_url: Callable[[], str] | None  # starts pywb; None if there is none
    rules: RuleCache = field(default_factory=RuleCache)
    templates: Environment = field(default_factory=_templates)


class ReaderVisit:
    """One request."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.room: Room = request.app.state.room
        self.services: Services = self.room.services

    @cached_property
    def index(self) -> PublicIndex:
        return PublicIndex(self.services.db, self.services.db.query(self.room.rules.current))

    @cached_property
    def origin(self) -> str:
        """As the reader knows it. A wrong header misleads only its sender, since no answer is cached."""
        if known := self.services.settings.room.room_url:
            return known
        host, given = self.request.headers.get("host", ""), self.request.headers.get("x-forwarded-proto", "")
        if not _HOST.fullmatch(host):
            raise HTTPException(400)
        return f"{'https' if given.lower().startswith('https') else 'http'}://{host}"

    @property
    def target(self) -> str:
        """The path and query as they were sent, since an archived URL's escapes are part of it."""
        scope = self.request.scope
        query = scope["query_string"]
        return str((scope["raw_path"] + (query and b"?" + query)).decode("latin-1"))

    def asked(self, name: str, longest: int = MAX_URL_LENGTH) -> str:
        return self.request.query_params.get(name, "").replace("\0", "").strip()[:longest]

    def page(
        self, template: str, status: int = 200, sent: Mapping[str, str] = headers.OWN_PAGE, **values: Any
    ) -> Response:
        settings = self.services.settings
        text = self.room.templates.get_template(f"{template}.html").render(
            name=settings.room.room_name,
            institution=settings.preservation.institution,
            contact=settings.room.room_contact,
            has_logo=settings.room.room_logo is not None,
            **values,
        )
        return HTMLResponse(text.encode(errors="replace"), status, sent)
