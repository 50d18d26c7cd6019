"""`hirsel report`."""

from hirsel.commands.common import Dir, JobId, Json, installation, say, say_json


def report(job: JobId, folder: Dir = None, as_json: Json = False) -> None:
    """Say how a job's latest launch went, seed by seed."""
    from shared.reports.launch_report import report_on
    from shared.reports.text import summary
    from shared.state import launches

    with installation(folder) as services, services.db.read() as tx:
        made = report_on(tx, services.settings, launches.latest(tx, job))
    if as_json:
        say_json(made)
    else:
        say(summary(made, most_seeds=None))
