"""The captures that deleted jobs have left in the archive."""

from msgspec import Struct

from hirsel.server.api.cursors import ListPage, Paged
from hirsel.server.api.router import Done, Name, api_router
from hirsel.server.auth import Here
from hirsel.server.roles import needs
from hirsel.shared.frontier.launch.deletion import delete_what_was_left
from hirsel.shared.frontier.launch.warc_removal import left_by_deleted_jobs

router = api_router("jobs")


class DeletedJob(Struct):
    name: str
    warcs: int
    bytes: int


@router.get("/deleted-jobs")
@needs("viewer")
def list_deleted_jobs(context: Here, paging: Paged) -> ListPage[DeletedJob]:
    """The deleted jobs whose captures are still replayed."""
    with context.services.db.read() as tx:
        left = left_by_deleted_jobs(tx)
    jobs = (DeletedJob(name, len(files), sum(row.size for row in files)) for name, files in left.items())
    return paging.of_all(jobs, lambda job: job.name)


@router.delete("/deleted-jobs/{name}")
@needs("operator")
def delete_captures(name: Name, context: Here) -> Done:
    """Deletes the captures that a deleted job left."""
    return Done(delete_what_was_left(context.services, name).in_words())
