"""`hirsel check`."""

import gc
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from hirsel.cli.commands.common import Dir, Json, say, say_json, warn
from hirsel.cli.commands.crawl import SkipBad, Sources, read_job

if TYPE_CHECKING:
    from hirsel.shared.rules.job_model import JobSpec

_AT_ONCE = 1000  # seeds printed together, since the output is many times the size of the job


def check(sources: Sources, folder: Dir = None, skip_bad: SkipBad = False, as_json: Json = False) -> None:
    """Validate a job, a policy or a seed list. It says what each seed covers, and fetches nothing."""
    from hirsel.shared.jobs.load import classify
    from hirsel.shared.runtime.settings import load_settings

    path = Path(sources[0])
    if len(sources) == 1 and path.suffix.lower() in (".yaml", ".yml", ".json") and classify(path) == "policy":
        _check_policy(path, as_json)
        return
    gc.disable()  # millions of seeds and no cycles: the collector would only walk them over and over
    try:
        job = read_job(load_settings(folder), sources, skip_bad, {})
        (_say_job_as_json if as_json else _say_job)(job)
    finally:
        gc.freeze()
        gc.enable()


def _say_job(job: "JobSpec") -> None:
    from more_itertools import chunked

    from hirsel.shared.base.masks import mask_credentials
    from hirsel.shared.base.words import counted
    from hirsel.shared.rules.scope import SeedScope

    for batch in chunked(job.seeds, _AT_ONCE):
        lines = (f"{seed.given}\n  {SeedScope(seed.url, seed.settings).describe()}" for seed in batch)
        say("\n".join(map(mask_credentials, lines)))
    if names := job.collection_names():
        say(f"Collections: {'; '.join(names)}")
    say(f"The job {job.id} is valid, with {counted(len(job.seeds), 'seed')}.")


def _say_job_as_json(job: "JobSpec") -> None:
    """Prints the job as JSON, with one seed on each line."""
    from msgspec import to_builtins
    from msgspec.json import encode

    from hirsel.shared.base.masks import masked
    from hirsel.shared.jobs.describe import seed_as_json

    head = {"id": job.id, "name": job.name, "tags": job.tags, "settings": masked(to_builtins(job.settings))}
    head["collections"] = job.collections
    out, before = sys.stdout.buffer, b"\n"
    out.write(encode(head)[:-1] + b',"seeds":[')
    for seed in job.seeds:
        out.write(before + encode(seed_as_json(seed)))
        before = b",\n"
    out.write(b"\n]}\n")
    out.flush()


def _check_policy(path: Path, as_json: bool) -> None:
    import msgspec

    from hirsel.shared.base.masks import masked
    from hirsel.shared.jobs.load import check_policy

    policy, warnings = check_policy(path)
    for problem in warnings:
        warn(problem)
    if as_json:
        say_json({"policy": masked(msgspec.to_builtins(policy)), "seeds": []})
    else:
        say(f"The policy {policy.name or path.stem} is valid.")
