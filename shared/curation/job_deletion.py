"""Deleting a job, without letting what its stopped import had added escape the takedowns."""

from math import inf

from hirsel.shared.curation.takedowns.new_captures import screen_stopped_import
from hirsel.shared.frontier.launch import deletion
from hirsel.shared.runtime.services import Services


def delete_job(
    services: Services, job_id: str, *, with_warcs: bool, seconds: float = inf
) -> deletion.Deleted:
    if not with_warcs:
        screen_stopped_import(services, job_id)
    return deletion.delete_job(services, job_id, with_warcs=with_warcs, seconds=seconds)
