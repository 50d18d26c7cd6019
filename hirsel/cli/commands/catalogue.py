"""`hirsel catalogue`: the documents that were found under watched seeds."""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hirsel.cli.commands.common import Dir, Json, installation, say, warn
from hirsel.shared.base.errors import InputError
from hirsel.shared.base.words import tally

if TYPE_CHECKING:
    from hirsel.shared.frontier.documents import DocumentRow
    from hirsel.shared.runtime.services import Services

app = typer.Typer(
    help="List and export the documents of watched seeds.", no_args_is_help=True, rich_markup_mode=None
)

Job = Annotated[str | None, typer.Argument(metavar="[JOB]", help="Only those that this job found first.")]
State = Annotated[str | None, typer.Option(help="Only those in this state, such as posted or unmatched.")]


@app.command("list")
def list_documents(job: Job = None, state: State = None, as_json: Json = False, folder: Dir = None) -> None:
    """Show each document, with its state."""
    from hirsel.cli.document_tables import write_json

    with installation(folder) as services:
        entries = _chosen(services, job, state)
        if as_json:
            write_json(entries, sys.stdout)
            return
        states: Counter[str] = Counter()
        for entry in entries:
            _show(entry)
            states[entry.state] += 1
    say(tally(states, "No documents. They are catalogued for seeds that have `watched: true`."))


@app.command()
def export(
    output: Annotated[Path, typer.Option("-o", "--output", help="A .csv, .jsonl or .json file.")],
    job: Job = None,
    state: State = None,
    folder: Dir = None,
) -> None:
    """Write the catalogue to a file."""
    from hirsel.cli.document_tables import WRITERS

    suffix = output.suffix.lower()
    if suffix not in WRITERS:
        raise InputError(
            f"Cannot tell a format from {output.name!r}. End it in one of: {', '.join(WRITERS)}."
        )
    with installation(folder) as services:
        entries = _chosen(services, job, state)
        try:
            # Without the byte-order mark, Excel reads a CSV file in a local code page.
            file = output.open("w", encoding="utf-8-sig" if suffix == ".csv" else "utf-8", newline="")
        except OSError as error:
            raise InputError(f"Cannot write {output}: {error.strerror}. Name another file.") from None
        with file:
            WRITERS[suffix](entries, file)
    say(f"Wrote {output}")


@app.command()
def retry(job: Job = None, state: State = None, folder: Dir = None) -> None:
    """Try again, now, whatever is not finished. With a W3ACT that includes all that was never posted."""
    from hirsel.agents.cataloguer.steps import catalogue_now
    from hirsel.shared.frontier import documents

    with installation(folder) as services:
        with_w3act = services.settings.has_w3act
        states = {*documents.STATES} - {"posted"} if with_w3act else {"waiting", "missing", "parked"}
        ids = [entry.id for entry in _chosen(services, job, state) if entry.state in states]
        with services.db.write() as tx:
            documents.reopen(tx, ids, states - {"waiting", "unposted"})
        hindrances = catalogue_now(services, ids)
        with services.db.read() as tx:
            say(tally(Counter(entry.state for entry in documents.load(tx, ids)), "Nothing to retry."))
    for hindrance in hindrances[:10]:
        warn(hindrance)
    if hindrances:
        raise typer.Exit(1)


def _chosen(services: "Services", job: str | None, state: str | None) -> Iterator["DocumentRow"]:
    from hirsel.shared.base.problems import suggest
    from hirsel.shared.frontier import documents
    from hirsel.shared.frontier.launch import launches

    if state is not None and state not in documents.STATES:
        raise InputError(f"There is no state {state!r}. {suggest(state, documents.STATES)}")
    if job is not None and not any(documents.entries(services.db, job)):
        with services.db.read() as tx:
            launches.latest(tx, job)  # raises if there is no such job
    return documents.entries(services.db, job, state)


def _show(entry: "DocumentRow") -> None:
    say(f"{entry.sighting.timestamp}  {entry.state:10}  {entry.sighting.url}")
    if facts := entry.facts:
        numbers = (facts.isbn and f"ISBN {facts.isbn}", facts.doi and f"doi:{facts.doi}")
        parts = (facts.title, "; ".join(facts.authors), facts.publisher, facts.date, *numbers)
        say("    " + " | ".join(filter(None, parts)))
    if entry.reason:
        target = "" if entry.target_id is None else f"target {entry.target_id}: "
        say(f"    {target}{' '.join(entry.reason.split())}")
