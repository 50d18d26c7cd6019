"""The messages that a client may send on the WebSocket."""

import re
from contextlib import suppress
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from hirsel.library.capture import MAX_SYNCED_BODY
from hirsel.shared.base.errors import InputError
from hirsel.shared.runtime.heartbeats.resources import MOST_SAMPLES

MAX_REQUEST = 16 * 2**10

Id = Annotated[int, Meta(ge=0, le=2**53)]
Interval = Annotated[float, Meta(ge=0.5, le=3600)]
JobId = Annotated[str, Meta(min_length=1, max_length=1000, pattern=r"^[^\x00]*$")]


class RequestRefused(InputError):
    def __init__(self, detail: str, field: str | None = None) -> None:
        super().__init__(detail)
        self.field = field


class _Request(Struct, forbid_unknown_fields=True):
    id: Id


class JobStatusRequest(_Request, tag="job_status"):
    job: JobId | None = None
    interval: Interval = 1.0


class JobSync(_Request, tag="job_sync"):
    job: JobId
    launch: Annotated[int, Meta(ge=1, le=2**31)] | None = None
    token: str | None = None
    bodies: bool = False
    max_body: Annotated[int, Meta(ge=0, le=MAX_SYNCED_BODY)] = MAX_SYNCED_BODY


class ResourceMonitor(_Request, tag="resource_monitor"):
    history: Annotated[int, Meta(ge=0, le=MOST_SAMPLES)] = 1


class TaskMonitor(_Request, tag="task_monitor"):
    interval: Interval = 2.0


class PipelineRequest(_Request, tag="pipeline"):
    interval: Interval = 2.0


class Unsubscribe(_Request, tag="unsubscribe"):
    pass


Subscribe = JobStatusRequest | JobSync | ResourceMonitor | TaskMonitor | PipelineRequest

_TYPES = "job_status, job_sync, resource_monitor, task_monitor, pipeline and unsubscribe"
_decoder: "msgspec.json.Decoder[Subscribe | Unsubscribe]" = msgspec.json.Decoder(Subscribe | Unsubscribe)


class _Numbered(Struct):
    id: Id


def read_request(text: str | bytes) -> Subscribe | Unsubscribe:
    try:
        return _decoder.decode(text)
    except msgspec.ValidationError as error:
        named = re.search(r"at `\$\.(\w+)`$|field `(.*)`$", str(error))
        field = named and (named[1] or named[2])
        raise RequestRefused(
            f"{error}. The types are {_TYPES}." if field == "type" else f"{error}.", field
        ) from None
    except (ValueError, RecursionError):
        raise RequestRefused('Send a JSON object, such as {"id": 1, "type": "job_status"}.') from None


def id_in(text: str | bytes) -> int | None:
    """The id of a request that may be otherwise invalid, so that the error can name it."""
    with suppress(ValueError, RecursionError):
        return msgspec.json.decode(text, type=_Numbered).id
    return None
