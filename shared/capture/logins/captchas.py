"""Asks a solver service to read a CAPTCHA image, by the Antigate protocol. These requests are not archived."""

import asyncio
import base64
import json
import time
from contextlib import closing
from typing import Any

from hirsel.shared.jobs.solvers import Solver
from hirsel.shared.web.http import FetchError, Request
from hirsel.shared.web.http.client import HttpClient
from hirsel.shared.web.links import decoded_body

PATIENCE = 120.0
_MOST_BYTES = 2**16
_CHARACTERS = ("ALPHANUMERIC", "NUMERIC_ONLY", "ALPHA_ONLY")
_ANYWHERE = ("0.0.0.0/0", "::/0")  # the operator chose its address


class Unsolved(Exception):
    pass


async def solve(client: HttpClient, solver: Solver, key: str, picture: bytes) -> str:
    task = {
        "type": "ImageToTextTask",
        "body": base64.b64encode(picture).decode(),
        "phrase": solver.require_phrase,
        "case": solver.case_sensitive,
        "numeric": _CHARACTERS.index(solver.characters),
        "math": solver.require_math,
        "minLength": solver.min_length or 0,
        "maxLength": solver.max_length or 0,
    }
    created = await _call(client, solver, "createTask", {"clientKey": key, "task": task})
    deadline, wait = time.monotonic() + PATIENCE, 0.5
    while time.monotonic() < deadline:
        await asyncio.sleep(wait)
        wait = min(wait * 2, 5.0)
        result = await _call(
            client, solver, "getTaskResult", {"clientKey": key, "taskId": created.get("taskId")}
        )
        if isinstance(solution := result.get("solution"), dict) and solution.get("text") is not None:
            return str(solution["text"])
    raise Unsolved(f"the solver {solver.name} gave no answer within {PATIENCE:g} s")


async def _call(client: HttpClient, solver: Solver, name: str, command: dict[str, Any]) -> dict[str, Any]:
    request = Request(
        f"{solver.service_url.rstrip('/')}/{name}",
        [("Content-Type", "application/json")],
        "POST",
        json.dumps(command).encode(),
        allowed=_ANYWHERE if solver.private_ranges is None else solver.private_ranges,
        max_size=_MOST_BYTES,
        total_timeout=30.0,
        is_secret=True,
    )
    try:
        with closing(await client.fetch(request)) as reply:
            answer = json.loads(decoded_body(reply.headers, reply.payload(), _MOST_BYTES))
    except FetchError as error:
        raise Unsolved(f"the solver {solver.name} cannot be reached: {error.reason}") from None
    except (ValueError, RecursionError):
        answer = None
    if not isinstance(answer, dict):
        raise Unsolved(f"the solver {solver.name} answered {reply.status}, and not in Antigate's protocol")
    if answer.get("errorId") != 0:
        code = str(answer.get("errorCode") or answer.get("errorId")).replace(command["clientKey"], "")[:60]
        raise Unsolved(f"the solver {solver.name} gave the error {code}")
    return answer
