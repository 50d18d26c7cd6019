"""Collections. /api/collections is OutbackCDX's list of indexes, so these routes have a longer name."""

from typing import Annotated

from fastapi import Query, Request
from pydantic import Field

from hirsel.server.api.bodies import UploadedFile, read_job
from hirsel.server.api.cursors import ListPage, Paged, page_to
from hirsel.server.api.lookups import url_in
from hirsel.server.api.router import BodySpec, Done, Name, api_router, blaming
from hirsel.server.api.versions import Expected, tell_version
from hirsel.server.auth import Here
from hirsel.server.errors import FieldError
from hirsel.server.roles import needs
from hirsel.shared.curation.collections import contents, edits, publication, records, sites
from hirsel.shared.curation.collections.contents import CollectionSummary
from hirsel.shared.curation.collections.sites import CollectionSite
from hirsel.shared.rules.dublin_core import DcElement, Description
from hirsel.shared.runtime.db.database import Tx

router = api_router("collections")

SeedUrl = Annotated[str, Query(max_length=8192, description="A seed's URL.")]


class DublinCore(BodySpec):
    description: Annotated[
        dict[DcElement, list[str] | str | None],
        Field(description="Elements of Dublin Core. Those left out stay as they are, and null clears one."),
    ]

    def changes(self) -> Description:
        given = self.description.items()
        return {element: [value] if isinstance(value, str) else value or [] for element, value in given}


class NewMembers(BodySpec):
    """A whole job; or seeds that were crawled, in that job or in any. A seed list's columns describe them."""

    job: str | None = None
    seeds: list[str] | None = None
    upload: UploadedFile | None = None
    skip_bad: bool = False


@router.get("/curated-collections")
@needs("viewer")
def list_collections(context: Here, paging: Paged, job: str | None = None) -> ListPage[CollectionSummary]:
    """The collections by title; with `job`, those that hold some of it."""
    with context.services.db.read() as tx:
        found = records.listed(tx) if job is None else contents.of_job(tx, job)
        page = paging.of_all(found, lambda each: f"{each.title.casefold()} {each.id}")
        return ListPage([contents.summary_of(tx, each) for each in page.items], page.next)


@router.post("/curated-collections", status_code=201)
@needs("curator")
def create_collection(body: DublinCore, context: Here) -> CollectionSummary:
    """Makes a private collection. Its id is made from its title."""
    with blaming("description"), context.services.db.write() as tx:
        return contents.summary_of(tx, edits.create(tx, body.changes()))


@router.get("/curated-collections/{name}")
@needs("viewer")
def get_collection(name: Name, context: Here, request: Request) -> CollectionSummary:
    """Its ETag covers its description, and what publishing it would make public."""
    with context.services.db.read() as tx:
        tell_version(request, _version(tx, name))
        return contents.summary_of(tx, records.get(tx, name))


@router.patch("/curated-collections/{name}")
@needs("curator")
def describe_collection(name: Name, body: DublinCore, context: Here, expected: Expected) -> CollectionSummary:
    with blaming("description"), context.services.db.write() as tx:
        expected.require(_version(tx, name))
        collection = edits.describe(tx, records.get(tx, name), body.changes())
    return context.services.db.query(contents.summary_of, collection)


@router.delete("/curated-collections/{name}")
@needs("curator")
def delete_collection(name: Name, context: Here) -> Done:
    """Deletes a private collection. Its jobs and captures stay."""
    return Done(edits.delete(context.services.db, name))


@router.post("/curated-collections/{name}/publish")
@needs("operator")
def publish_collection(name: Name, context: Here, expected: Expected) -> Done:
    """Publishes the sites that it has now, and their later crawls. What joins later waits for this again."""
    with context.services.db.write() as tx:
        expected.require(_version(tx, name))
        publication.publish(tx, (collection := records.get(tx, name)).id)
    return Done(context.services.db.query(publication.in_words, collection.id))


@router.post("/curated-collections/{name}/unpublish")
@needs("curator")
def unpublish_collection(name: Name, context: Here) -> Done:
    with context.services.db.write() as tx:
        publication.unpublish(tx, (collection := records.get(tx, name)).id)
    return Done(context.services.db.query(publication.in_words, collection.id))


@router.get("/curated-collections/{name}/sites")
@needs("viewer")
def list_collection_sites(
    name: Name, context: Here, paging: Paged, waiting: bool = False
) -> ListPage[CollectionSite]:
    """Its seeds, with their descriptions. With `waiting`, those that the next publishing would add."""
    offset = max(0, min(paging.after(int) or 0, 2**31))
    with context.services.db.read() as tx:
        found = sites.sites_of(
            tx, records.get(tx, name).id, offset=offset, limit=paging.limit + 1, waiting=waiting
        )
    return page_to(found[: paging.limit], offset + paging.limit if len(found) > paging.limit else None)


@router.post("/curated-collections/{name}/members")
@needs("curator")
def add_to_collection(name: Name, body: NewMembers, context: Here) -> Done:
    listed = body.model_dump(exclude_none=True, exclude={"job"})
    seeds = read_job(context, listed).seeds if body.seeds or body.upload else ()
    with context.services.db.write() as tx:
        collection = records.get(tx, name)
        if seeds:
            return Done(edits.add_seeds(tx, collection, seeds, body.job))
        if body.job is None:
            raise FieldError("job", "Give a job, or seeds.")
        return Done(edits.add_job(tx, collection, body.job))


@router.delete("/curated-collections/{name}/members")
@needs("curator")
def remove_from_collection(
    name: Name, context: Here, job: str | None = None, seed: str | None = None
) -> Done:
    """Takes out a job with all of its seeds, or one seed."""
    with context.services.db.write() as tx:
        collection = records.get(tx, name)
        if seed is not None:
            return Done(edits.remove_seed(tx, collection, url_in("seed", seed), job))
        if job is None:
            raise FieldError("job", "Give a job, or a seed.")
    return Done(edits.remove_job(context.services.db, name, job))


@router.get("/jobs/{job}/seed-description")
@needs("viewer")
def get_seed_description(job: Name, seed: SeedUrl, context: Here, request: Request) -> Description:
    description = context.services.db.query(_of_seed, job, url_in("seed", seed))
    tell_version(request, description)
    return description


@router.patch("/jobs/{job}/seed-description")
@needs("curator")
def describe_seed(job: Name, seed: SeedUrl, body: DublinCore, context: Here, expected: Expected) -> Done:
    """Describes a seed in all of the job's launches, past and to come."""
    url = url_in("seed", seed)
    with blaming("description"), context.services.db.write() as tx:
        expected.require(_of_seed(tx, job, url))
        for each in edits.require_seeds(tx, url, job):
            edits.describe_seed(tx, each, body.changes())
    return Done(f"Described {seed}: {', '.join(body.description) or 'no change'}.")


def _of_seed(tx: Tx, job: str, url: str) -> Description:
    seed_id = edits.require_seeds(tx, url, job)[0].id
    return sites.descriptions_of(tx, [seed_id])[seed_id]


def _version(tx: Tx, name: str) -> object:
    collection = records.get(tx, name)
    return collection, contents.newest_additions(tx, collection.id)
