"""`hirsel search`."""

import sys
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from hirsel.cli.commands.common import Dir, Json, installation, say, say_json, warn
from hirsel.cli.progress_bar import progress_bar
from hirsel.shared.base.errors import InputError, TransientError
from hirsel.shared.base.terminal import printable
from hirsel.shared.base.words import counted

if TYPE_CHECKING:
    from hirsel.shared.curation.search.model import IndexStatus, SearchHit, SearchResults
    from hirsel.shared.runtime.services import Services

# So that `hirsel search tram -horse` excludes a word, where -h would ask for help.
COMMAND_SETTINGS = {"ignore_unknown_options": True, "help_option_names": ["--help"]}


def search(
    context: typer.Context,
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="QUERY", help='Words that must all be there, "a phrase", or -word to exclude.'
        ),
    ] = None,
    collection: Annotated[str | None, typer.Option(help="Only this collection's pages.")] = None,
    job: Annotated[str | None, typer.Option(help="Only this job's pages.")] = None,
    site: Annotated[str | None, typer.Option(help="Such as example.org, or example.org/news/.")] = None,
    page_type: Annotated[Literal["html", "pdf"] | None, typer.Option("--type", case_sensitive=False)] = None,
    since: Annotated[
        str | None,
        typer.Option("--from", "--since", metavar="DATE", help="Such as 2026 or 2026-01-31, in UTC."),
    ] = None,
    until: Annotated[
        str | None, typer.Option("--to", "--until", metavar="DATE", help="Up to the end of it.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="How many pages to show.")] = 20,
    offset: Annotated[int, typer.Option(min=0, max=999, help="How many to skip.")] = 0,
    wait: Annotated[bool, typer.Option(help="First index any new captures.")] = True,
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Delete the index, and build it again.")] = False,
    unread: Annotated[
        bool, typer.Option("--unread", help="List the captures that could not be read.")
    ] = False,
    as_json: Json = False,
    folder: Dir = None,
) -> None:
    """Find pages and PDFs by their words."""
    from msgspec import structs

    from hirsel.shared.archive.access_rules import RuleCache
    from hirsel.shared.curation.search import finder
    from hirsel.shared.curation.search.filters import SearchFilter
    from hirsel.shared.curation.search.index_status import MOST_LISTED, index_status
    from hirsel.shared.curation.search.model import SearchQuery
    from hirsel.shared.web.text.queries import terms_in

    words = words or []
    if words == ["-h"]:
        say(context.get_help())
        return
    if option := next((word for word in words if word.startswith("--") and word[2:3].isalpha()), None):
        raise InputError(f"There is no option {option}. To search for it, leave out the dashes.")
    if not (words or rebuild or unread):
        raise InputError("Give the words to look for, as in: hirsel search harvest supper")
    query = SearchQuery(" ".join(words), collection, job, site, page_type, since, until, offset, limit)
    if words and not terms_in(query.text).wanted:
        warn("there is no word to look for. Signs are ignored, and -word only narrows a search for others.")
    with installation(folder) as services:
        rules = RuleCache()
        services.db.query(SearchFilter, query, None, rules)  # a mistake is better told before a long wait
        if wait or rebuild:
            _catch_up(services, afresh=rebuild)
        status = index_status(services, MOST_LISTED if unread else 20, rules)
        results = finder.search(services, query, rules=rules)
    if as_json:
        say_json(structs.asdict(results) | {"index": status})
        return
    if words:
        _say_results(results)
    elif rebuild:
        say("The index has been rebuilt.")
    _say_status(status, in_full=unread)


def _catch_up(services: "Services", *, afresh: bool) -> None:
    from hirsel.shared.curation.search.index_updates import catch_up

    with progress_bar("Indexing captures") as show:
        try:
            catch_up(services, afresh=afresh, show=show)
        except TransientError as error:
            if afresh:
                raise
            warn(error)  # what is indexed can still be searched


def _say_results(results: "SearchResults") -> None:
    for hit in results.hits:
        say(hit.title or hit.url)
        say(f"  {hit.url}")
        say(f"  {_dates(hit)}")
        if hit.snippet:
            print(f"  {_marked(hit)}")
        say()
    found = f"{'More than ' if results.more else ''}{counted(results.total, 'page')} found."
    say(f"{found} For the next, add --offset {results.next_offset}." if results.next_offset else found)
    if results.cut_short:
        warn("too many matches were outside the filters to try them all. Add a word.")


def _dates(hit: "SearchHit") -> str:
    first, last = (f"{each:%Y-%m-%d %H:%M:%S}" for each in (hit.first, hit.last))
    seen = (
        f"Seen {first}" if hit.captures == 1 else f"Seen from {first} to {last}, in {hit.captures:,} captures"
    )
    gone = f"; gone by {hit.gone_by:%Y-%m-%d %H:%M:%S}" if hit.gone_by else ""
    return f"{seen}{gone} (UTC){'. In its menus or footer' if hit.in_surroundings else ''}."


def _marked(hit: "SearchHit") -> str:
    """The words are bold on a terminal."""
    edges = [0, *(edge for mark in hit.marks for edge in mark), len(hit.snippet)]
    parts = [printable(hit.snippet[start:end]) for start, end in pairwise(edges)]
    if sys.stdout.isatty():
        parts[1::2] = [typer.style(part, bold=True) for part in parts[1::2]]
    return "".join(parts)


def _say_status(status: "IndexStatus", *, in_full: bool) -> None:
    from hirsel.shared.curation.search.model import FLAWS_IN_WORDS, behind_in_words

    if status.behind:
        warn(behind_in_words(status.behind))
    if in_full:
        for page in status.examples:
            say(f"{page.at:%Y-%m-%d %H:%M:%S}  {page.url}: {FLAWS_IN_WORDS[page.flaw]}.")
        say(f"{counted(status.unread, 'capture')} could not be read in full.")
    elif status.unread:
        warn(f"{counted(status.unread, 'capture')} could not be read in full. See: hirsel search --unread")
