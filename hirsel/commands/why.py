"""`hirsel why`."""

from hirsel.commands.common import Dir, JobId, installation, say
from shared.errors import InputError


def why(job: JobId, url: str, folder: Dir = None) -> None:
    """Say what happened to a URL, or would, and which rule decided."""
    from shared.reports.why import explain
    from shared.state import launches
    from shared.urls import resolve

    if not (resolved := resolve(url)):
        raise InputError(f"{url!r} is not an http or https URL. Write it in full, with its scheme.")
    with installation(folder) as services, services.db.read() as tx:
        say("\n".join([resolved, *explain(tx, services.settings, launches.latest(tx, job), resolved)]))
