"""`hirsel collection`: collections, their members and descriptions, and publishing them."""

from typing import TYPE_CHECKING, Annotated

import typer

from hirsel.cli.commands.common import Dir, Json, installation, read_url, say, say_json, say_table, warn
from hirsel.shared.base.errors import InputError

if TYPE_CHECKING:
    from hirsel.shared.rules.dublin_core import Description
    from hirsel.shared.runtime.services import Services

app = typer.Typer(
    help="Group jobs and seeds, describe them, and publish them.", no_args_is_help=True, rich_markup_mode=None
)

Which = Annotated[str, typer.Argument(metavar="COLLECTION", help="Its id or its title.")]
Elements = Annotated[
    list[str] | None,
    typer.Argument(metavar="[ELEMENT=VALUE]...", help="Dublin Core, such as subject=Rivers. Repeatable."),
]
OfJob = Annotated[
    str | None, typer.Option("--job", metavar="JOB", help="The job. Alone, it means all of it.")
]
Seeds = Annotated[list[str] | None, typer.Argument(metavar="[URL... | SEEDLIST]", show_default=False)]

_SITES_AT_ONCE = 20_000


@app.command("list")
def list_all(as_json: Json = False, folder: Dir = None) -> None:
    """Show the collections."""
    from hirsel.shared.curation.collections import contents, records

    with installation(folder) as services, services.db.read() as tx:
        found = [contents.summary_of(tx, each) for each in records.listed(tx)]
    if as_json:
        say_json({"collections": found})
    elif not found:
        say("There are no collections. Make one with `hirsel collection create TITLE`.")
    else:
        rows = ((c.id, "published" if c.published else "private", c.sites, c.waiting, c.title) for c in found)
        say_table(("COLLECTION", "STATE", "SITES", "WAITING", "TITLE"), rows)


@app.command()
def show(name: Which, as_json: Json = False, folder: Dir = None) -> None:
    """Show a collection's description, and its sites."""
    from msgspec import structs

    from hirsel.shared.curation.collections import contents, publication, records, sites
    from hirsel.shared.rules.dublin_core import first_of

    with installation(folder) as services, services.db.read() as tx:
        summary = contents.summary_of(tx, records.get(tx, name))
        state = publication.in_words(tx, summary.id)
        found = []
        for offset in range(0, summary.sites, _SITES_AT_ONCE):
            found += sites.sites_of(tx, summary.id, offset=offset, limit=_SITES_AT_ONCE)
    if as_json:
        say_json(structs.asdict(summary) | {"sites": found})
        return
    say(state)
    _say_description(summary.description)
    if found:
        say()
        rows = (
            (
                site.url,
                site.job_id,
                ("waiting" if site.is_waiting else "published" if site.is_published else "private")
                + ", but has a login" * (site.has_login and site.is_published),
                first_of(site.description, "title"),
            )
            for site in found
        )
        say_table(("SITE", "JOB", "STATE", "TITLE"), rows)


@app.command()
def create(
    title: Annotated[str, typer.Argument(metavar="TITLE")], elements: Elements = None, folder: Dir = None
) -> None:
    """Make a collection. It is private."""
    from hirsel.shared.curation.collections import edits

    given = _description_from([f"title={title}", *(elements or ())])
    with installation(folder, create=True) as services, services.db.write() as tx:
        collection = edits.create(tx, given)
    say(f"Made the private collection {collection.id}.")


@app.command()
def describe(name: Which, elements: Elements = None, folder: Dir = None) -> None:
    """Replace the elements that are given. `subject=` clears one."""
    from hirsel.shared.curation.collections import edits, records

    changes = _description_from(elements or [])
    with installation(folder) as services, services.db.write() as tx:
        collection = edits.describe(tx, records.get(tx, name), changes)
    _say_description(collection.description)


@app.command("describe-seed")
def describe_seed(
    url: Annotated[str, typer.Argument(metavar="URL")],
    elements: Elements = None,
    job: Annotated[str | None, typer.Option("--job", metavar="JOB", help="Default: every job.")] = None,
    folder: Dir = None,
) -> None:
    """Describe a seed that has been crawled, for its past and later launches."""
    from hirsel.shared.curation.collections import edits, sites

    changes = _description_from(elements or [])
    with installation(folder) as services, services.db.write() as tx:
        seeds = edits.require_seeds(tx, read_url(url), job)
        for seed in seeds:
            edits.describe_seed(tx, seed, changes)
        described = sites.descriptions_of(tx, [seed.id for seed in seeds])
    for seed in seeds:
        say(f"In the job {seed.job_id}:")
        _say_description(described[seed.id])


@app.command()
def add(name: Which, sources: Seeds = None, job: OfJob = None, folder: Dir = None) -> None:
    """Add a whole job, or seeds that have been crawled. A seed list's columns describe them."""
    from hirsel.shared.curation.collections import edits, records
    from hirsel.shared.jobs import saved
    from hirsel.shared.jobs.load import load_job

    with installation(folder) as services:
        job, sources = _job_or_seeds(services, job, sources or [])
        with saved.policies_in(services.db):
            loaded = load_job(sources) if sources else None
        with services.db.write() as tx:
            collection = records.get(tx, name)
            said = (
                edits.add_seeds(tx, collection, loaded.job.seeds, job)
                if loaded
                else edits.add_job(tx, collection, job or "")
            )
    for problem in loaded.warnings if loaded else ():
        warn(problem)
    say(said)


@app.command()
def remove(
    name: Which,
    urls: Annotated[list[str] | None, typer.Argument(metavar="[URL]...", show_default=False)] = None,
    job: OfJob = None,
    folder: Dir = None,
) -> None:
    """Take out a job with all of its seeds, or some seeds. Their captures stay."""
    from hirsel.shared.curation.collections import edits, records

    with installation(folder) as services:
        job, urls = _job_or_seeds(services, job, urls or [])
        with services.db.write() as tx:
            collection = records.get(tx, name)
            said = [edits.remove_seed(tx, collection, read_url(url), job) for url in urls]
        said = said or [edits.remove_job(services.db, name, job or "")]
    say("\n".join(said))


@app.command()
def publish(name: Which, folder: Dir = None) -> None:
    """Open its sites to readers, with their later crawls. What joins later waits until this is run again."""
    from hirsel.shared.curation.collections import publication, records

    with installation(folder) as services:
        with services.db.write() as tx:
            publication.publish(tx, (collection := records.get(tx, name)).id)
        say(services.db.query(publication.in_words, collection.id))


@app.command()
def unpublish(name: Which, folder: Dir = None) -> None:
    """Make a collection private again, at once."""
    from hirsel.shared.curation.collections import publication, records

    with installation(folder) as services:
        with services.db.write() as tx:
            publication.unpublish(tx, (collection := records.get(tx, name)).id)
        say(services.db.query(publication.in_words, collection.id))


@app.command()
def delete(name: Which, folder: Dir = None) -> None:
    """Delete a private collection. Its jobs and captures stay."""
    from hirsel.shared.curation.collections import edits

    with installation(folder) as services:
        said = edits.delete(services.db, name)
    say(said)


def _job_or_seeds(services: "Services", job: str | None, words: list[str]) -> tuple[str | None, list[str]]:
    """A job's id may also be given alone, without --job."""
    from hirsel.shared.base.stored_text import storable
    from hirsel.shared.frontier.launch import launches

    if job is None and not words:
        raise InputError("Give a job, or the URLs of seeds.")
    if job is None and len(words) == 1 and services.db.query(launches.find_latest, storable(words[0]) or ""):
        return words[0], []
    return storable(job), words


def _description_from(words: list[str]) -> "Description":
    from hirsel.shared.base.problems import shown, suggest
    from hirsel.shared.rules.dublin_core import ELEMENTS, element_named

    description: Description = {}
    for word in words:
        name, equals, value = word.partition("=")
        if not equals:
            raise InputError(f'{shown(word)} has no =. Write such as "subject=Rivers and canals".')
        if not (element := element_named(name)):
            raise InputError(f"{shown(name)} is no element of Dublin Core. {suggest(name, ELEMENTS)}")
        description.setdefault(element, []).append(value)
    return description


def _say_description(description: "Description") -> None:
    for element, values in description.items():
        for value in values:
            say(f"  {element}: {' '.join(value.split())}")
