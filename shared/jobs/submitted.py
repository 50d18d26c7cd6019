"""Loads a job submitted through the API: a job file's keys, optionally merged over an uploaded file."""

import base64
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, structs

from hirsel.shared.base.masks import masked
from hirsel.shared.base.problems import Findings, JobError, Problem, SourcePosition
from hirsel.shared.jobs.job_shape import JOB
from hirsel.shared.jobs.load import Loaded, check_policy, job_from_data
from hirsel.shared.jobs.shapes import fold, given
from hirsel.shared.rules.job_model import Policy, Schedule, SeedSettings
from hirsel.shared.rules.joined_rules import JoinedRules
from hirsel.shared.runtime.settings import Settings


def policy_folders(settings: Settings) -> list[Path]:
    return [settings.jobs, settings.jobs / "policies"] if settings.jobs else []


def load_submitted(
    document: Mapping[str, Any], settings: Settings, beneath: SeedSettings | None = None
) -> Loaded:
    """Loads the job without reading files or variables. The caller must still check it with a `Fence`."""
    try:
        return _load(dict(document), settings, beneath)
    except JobError as error:
        source = "upload" if "upload" in document else "seeds"
        # The lines of a policy on the server are not the sender's to see or mend. One problem names that policy.
        own = [each for each in error.problems if Path(each.file).parent not in policy_folders(settings)]
        raise JobError([replace(each, field=each.field or source) for each in own]) from None


def _load(keys: dict[str, Any], settings: Settings, beneath: SeedSettings | None) -> Loaded:
    upload, skip_bad = keys.pop("upload", None), bool(keys.pop("skip_bad", 0))
    load = partial(job_from_data, skip_bad=skip_bad, policy_dirs=policy_folders(settings), beneath=beneath)
    if upload is None:
        return load(keys, "request")
    if {"seeds", "seedsfile"} & set(map(fold, keys)):
        raise _mistake("seeds", "there are seeds and an upload too", "Give one or the other.")
    name = re.sub(r"[^\w .()-]+", "_", re.split(r"[/\\]", upload.get("name", ""))[-1]).strip(". ")[-100:]
    return load(content_of(upload), name or "seeds.txt", overrides=keys)


def content_of(upload: Mapping[str, Any]) -> bytes:
    text, encoded = upload.get("text"), upload.get("base64")
    if (text is None) == (encoded is None):
        raise _mistake("upload", "an upload needs its content, once", "Give either text or base64.")
    if encoded is None:
        return str(text).encode(errors="replace")
    try:
        return base64.b64decode("".join(encoded.split()), validate=True)
    except ValueError:
        raise _mistake("upload.base64", "that is not base64", "Encode the file's bytes.") from None


def _mistake(field: str, cause: str, remedy: str) -> JobError:
    return JobError([Problem("request", None, cause, remedy, field)])


def without_secrets(document: Mapping[str, Any]) -> dict[str, Any]:
    """A copy with secrets masked. An upload could hold secrets anywhere, so only its name is shown."""
    upload = document.get("upload")
    shown: dict[str, Any] = masked(
        dict(document) | ({"upload": {"name": upload.get("name", "seeds.txt")}} if upload else {})
    )
    return shown


def with_secrets_of(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    """Restores the old secrets in a document that a client read masked, and sent back still masked."""
    restored: dict[str, Any] = _restored(dict(new), dict(old), without_secrets(old))
    return restored


def _restored(new: Any, old: Any, shown: Any) -> Any:
    if new == shown and shown != old:
        return old
    if isinstance(new, dict) and isinstance(old, dict) and isinstance(shown, dict):
        return {
            key: _restored(item, old[key], shown[key]) if key in shown else item for key, item in new.items()
        }
    if isinstance(new, list) and isinstance(old, list) and isinstance(shown, list):
        # Match items by URL, not position: they may have moved, and a password must never pass to another URL.
        waiting = [
            (_address_in(seen), kept, seen) for kept, seen in zip(old, shown, strict=True) if kept != seen
        ]
        return [
            next((_restored(item, kept, seen) for at, kept, seen in waiting if at == _address_in(item)), item)
            for item in new
        ]
    return new


def _address_in(item: Any) -> Any:
    if isinstance(item, dict):
        return [value for key, value in item.items() if fold(key) in ("url", "proxyurl", "loginurl")]
    return item


def read_schedule(document: Mapping[str, Any]) -> Schedule:
    """Reads only a job's schedule, without loading its seeds, which may be very many."""
    at = SourcePosition(Findings(), "request")
    values = given(JOB.read({key: document[key] for key in ("schedule", "overlap") if key in document}, at))
    at.findings.raise_errors()
    if "schedule" not in values:
        raise _mistake("schedule", "the schedule is empty", "Give one, such as daily.")
    return Schedule(**{"overlap": values.get("overlap", Schedule().overlap)} | values["schedule"])


def names_policy(document: Any, name: str) -> bool:
    """Whether a job names the policy, at the top level or in a seed."""
    if isinstance(document, list):
        return any(names_policy(seed, name) for seed in document)
    keys = {fold(key): value for key, value in document.items()} if isinstance(document, dict) else {}
    is_named = isinstance(keys.get("policy"), str) and fold(keys["policy"]) == fold(name)
    return is_named or ("seeds" in keys and names_policy(keys["seeds"], name))


def policy_as_written(path: Path) -> dict[str, Any]:
    """A policy file's settings in their usual spelling, without defaults. Its secrets are not masked."""
    usual, policy = msgspec.to_builtins(Policy()), msgspec.to_builtins(check_policy(path).policy)
    del policy["replaces_automatic_rule"]
    return _as_json({key: value for key, value in policy.items() if value != usual[key]})


def written_policy(policy: Policy) -> dict[str, Any]:
    """The policy as a job would hold it inline."""
    rules = tuple(structs.replace(rule, ranges=None) for rule in policy.proxy_rules)
    return non_default(structs.replace(policy, replaces_automatic_rule=False, proxy_rules=rules))


def non_default(settings: Struct, usual: Struct | None = None) -> dict[str, Any]:
    """The fields that differ from the defaults, or from `usual`, at every depth."""
    found: dict[str, Any] = {}
    others = structs.asdict(usual or type(settings)())
    for key, value in structs.asdict(settings).items():
        if isinstance(value, JoinedRules):  # in a job file, a seed's rules follow its job's
            found[key] = value.own
        elif value != others[key]:
            found[key] = non_default(value, others[key]) if isinstance(others[key], Struct) else value
    return _as_json(found)


def _as_json(values: dict[str, Any]) -> dict[str, Any]:
    return msgspec.json.decode(msgspec.json.encode(values), type=dict[str, Any])
