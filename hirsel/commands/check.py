"""`hirsel check`."""

from pathlib import Path

from hirsel.commands.common import Dir, Json, say, say_json, warn
from hirsel.commands.crawl import SkipBad, Sources, read_job


def check(sources: Sources, folder: Dir = None, skip_bad: SkipBad = False, as_json: Json = False) -> None:
    """Validate a job, a policy or a seed list, and say what each seed covers. Nothing is fetched."""
    from shared.jobs.describe import seed_as_json
    from shared.jobs.load import classify
    from shared.jobs.masking import mask_credentials
    from shared.reports.text import counted
    from shared.rules.scope import SeedScope

    path = Path(sources[0])
    if len(sources) == 1 and path.suffix.lower() in (".yaml", ".yml", ".json") and classify(path) == "policy":
        _check_policy(path, as_json)
        return
    job = read_job(sources, skip_bad, {})
    if as_json:
        seeds = [seed_as_json(seed) for seed in job.seeds]
        say_json({"id": job.id, "name": job.name, "tags": job.tags, "settings": job.settings, "seeds": seeds})
        return
    for seed in job.seeds:
        say(mask_credentials(f"{seed.given}\n  {SeedScope(seed.url, seed.settings).describe()}"))
    say(f"The job {job.id} is valid, with {counted(len(job.seeds), 'seed')}.")


def _check_policy(path: Path, as_json: bool) -> None:
    import msgspec

    from shared.jobs.load import check_policy
    from shared.jobs.masking import masked

    policy, warnings = check_policy(path)
    for problem in warnings:
        warn(problem)
    if as_json:
        say_json({"policy": masked(msgspec.to_builtins(policy)), "seeds": []})
    else:
        say(f"The policy {policy.name or path.stem} is valid.")
