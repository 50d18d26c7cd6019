"""Runs the checks in parallel, so that several services that are down cost only one timeout."""

import threading
import time
from collections.abc import Callable, Mapping
from typing import Literal

from msgspec import Struct, structs

from hirsel.shared.runtime.heartbeats.logs import Masker
from hirsel.shared.runtime.settings import Settings

ANSWER_WITHIN = 8.0


class Diagnosis(Struct, frozen=True):
    status: Literal["ok", "off", "warning", "failed"]
    detail: str
    mend: str | None = None


class Check(Struct, frozen=True):
    look: Callable[[Settings], Diagnosis]
    mend: str  # the advice to show if the check raises an error or times out


def examine(settings: Settings, checks: Mapping[str, Check]) -> dict[str, Diagnosis]:
    found: dict[str, Diagnosis] = {}

    def run(name: str, check: Check) -> None:
        try:
            found[name] = check.look(settings)
        except Exception as error:  # whatever is broken, the other checks must still be shown
            found[name] = Diagnosis("failed", str(error) or type(error).__name__, check.mend)

    threads = [threading.Thread(target=run, args=each, daemon=True) for each in checks.items()]
    for thread in threads:
        thread.start()
    deadline = time.monotonic() + ANSWER_WITHIN
    for thread in threads:
        thread.join(max(0.0, deadline - time.monotonic()))
    mask, silence = Masker(settings), f"No answer in {ANSWER_WITHIN:g} s."
    findings = {
        name: found.get(name, Diagnosis("failed", silence, check.mend)) for name, check in checks.items()
    }
    return {name: structs.replace(each, detail=mask(each.detail)) for name, each in findings.items()}
