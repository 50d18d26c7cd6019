"""Writes out what an uploaded file holds as a job's own keys, so that a form can show and change it."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from hirsel.shared.base.problems import Findings, JobError, SourcePosition
from hirsel.shared.base.text import decode
from hirsel.shared.jobs.documents import parse_document
from hirsel.shared.jobs.inheritance import merge_settings
from hirsel.shared.jobs.inputs import is_document
from hirsel.shared.jobs.submitted import content_of, non_default
from hirsel.shared.jobs.workbook import is_workbook
from hirsel.shared.rules.job_model import JobSpec, Seed

MOST_SEEDS_UNPACKED = 5000


def unpacked(document: dict[str, Any], load: Callable[[dict[str, Any]], JobSpec]) -> dict[str, Any]:
    """The same job with no upload. It keeps the upload if that is very long, or would not load the same."""
    if "upload" not in document:
        return document
    with suppress(JobError):
        job = load(document)
        if len(job.seeds) <= MOST_SEEDS_UNPACKED:
            keys = {key: value for key, value in document.items() if key != "upload"}
            held = _job_file_in(document["upload"]) or {"seeds": [_written(each, job) for each in job.seeds]}
            whole = merge_settings(_with_long_scope(held), _with_long_scope(keys))
            if replace(load(whole), inputs={}) == replace(job, inputs={}):
                return whole
    return document


def _job_file_in(upload: dict[str, Any]) -> dict[str, Any] | None:
    content, at = content_of(upload), SourcePosition(Findings(), "upload")
    if is_workbook(content) or not is_document(Path(upload.get("name", "")), text := decode(content, at)):
        return None
    data = msgspec.to_builtins(parse_document(text, at).data, enc_hook=str)
    return data if isinstance(data, dict) else {"seeds": data}


def _written(seed: Seed, job: JobSpec) -> str | dict[str, Any]:
    own = non_default(seed.settings, job.defaults)
    if seed.metadata != job.metadata:
        own["metadata"] = seed.metadata
    if seed.collections:
        own["collections"] = list(seed.collections)
    return {"url": seed.given, **own} if own else seed.given


def _with_long_scope(keys: dict[str, Any]) -> dict[str, Any]:
    return keys | {"scope": {"covers": keys["scope"]}} if isinstance(keys.get("scope"), str) else keys
