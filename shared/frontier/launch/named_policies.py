"""Gives a job that is launched again the edits that its policies have had since."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from hirsel.shared.base.problems import Findings, JobError
from hirsel.shared.frontier.launch.relaunch import with_seed_settings
from hirsel.shared.jobs.inputs import DOCUMENT_SUFFIXES, Inputs
from hirsel.shared.jobs.policy_files import read_policy
from hirsel.shared.jobs.policy_shape import build_policy
from hirsel.shared.rules.job_model import JobSpec, Policy, SeedSettings
from hirsel.shared.rules.setting_changes import imposed, inherited, with_one_time_limit

# Gives the policy that a name stands for now, and the copy of its file that a launch would keep.
LookUp = Callable[[str], tuple[Policy, Mapping[str, bytes]]]


def is_named(policy: Policy, inputs: Mapping[str, bytes]) -> bool:
    """Whether it was chosen by name. An inline policy may have a name too, but no file among the inputs."""
    return policy.name is not None and any(each.name == policy.name for each in _policies_in(inputs))


def with_current_policies(job: JobSpec, look_up: LookUp) -> JobSpec:
    """Only what was edited changes, so a budget that was raised stays. So does a policy that has gone."""
    inputs = dict(job.inputs)

    @cache
    def editions(name: str) -> tuple[Policy, Policy] | None:
        with suppress(JobError):
            now, files = look_up(name)
            for then in _policies_in({each: job.inputs[each] for each in files if each in job.inputs}):
                inputs.update(files)
                return then, now
        return None

    def updated(settings: SeedSettings) -> SeedSettings:
        own, usual = settings.policy, job.defaults.policy
        if not (own.name and (found := editions(own.name))):
            return settings
        policy = (
            inherited(usual, imposed(*found, usual), own) if own.name == usual.name else imposed(*found, own)
        )
        return with_one_time_limit(settings, replace(settings, policy=policy))

    changed = with_seed_settings(job, updated)
    return replace(changed, inputs=inputs)


def _policies_in(inputs: Mapping[str, bytes]) -> list[Policy]:
    documents = (
        (Path(name), content) for name, content in inputs.items() if name.endswith(DOCUMENT_SUFFIXES)
    )
    read = (read_policy(path, Findings(), Inputs(), content) for path, content in documents if content)
    return [build_policy(values) for values in read if values]
