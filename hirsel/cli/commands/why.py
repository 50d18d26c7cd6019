"""`hirsel why`."""

from hirsel.cli.commands.common import Dir, JobId, installation, say
from hirsel.shared.base.errors import InputError


def why(job: JobId, url: str, folder: Dir = None) -> None:
    """Say what happened to a URL, or would, and which rule decided."""
    from hirsel.shared.curation.reports.why import tell_why
    from hirsel.shared.frontier.launch import launches
    from hirsel.shared.web.urls import resolve

    if not (resolved := resolve(url)):
        raise InputError(f"{url!r} is not an http or https URL. Write it in full, with its scheme.")
    with installation(folder) as services:
        with services.db.read() as tx:
            launch = launches.latest(tx, job)
        say("\n".join([resolved, *map(str, tell_why(services, launch, resolved))]))
