"""The subcommands of `hirsel access` that take a page down with its copies."""

from typing import TYPE_CHECKING, Annotated

import typer

from hirsel.cli.commands.common import Dir, Json, installation, read_url, say, say_json, say_table, warn

if TYPE_CHECKING:
    from hirsel.shared.curation.takedowns.model import CopySurvey

Page = Annotated[str, typer.Argument(metavar="URL", help="A page or a file that has been captured.")]
Phrases = Annotated[
    list[str] | None, typer.Option("--text", metavar="WORDS", help="Look for these words too. Repeatable.")
]


def add_to(app: typer.Typer) -> None:
    for command in (copies, takedown, undo):
        app.command()(command)


def copies(url: Page, phrases: Phrases = None, as_json: Json = False, folder: Dir = None) -> None:
    """Show the other captures that hold a page's text or pictures. It withholds nothing."""
    from hirsel.shared.curation.takedowns.surveys import survey_copies

    with installation(folder) as services:
        survey = survey_copies(services, read_url(url), phrases or ()).survey
    if as_json:
        say_json(survey)
    else:
        _say_survey(survey)


def takedown(
    url: Page,
    reason: Annotated[str, typer.Option(help="Kept with the takedown. Readers never see it.")] = "",
    phrases: Phrases = None,
    spare: Annotated[
        list[str] | None, typer.Option(metavar="URL", help="Leave this copy as it is. Repeatable.")
    ] = None,
    also: Annotated[
        list[str] | None, typer.Option(metavar="URL", help="Withhold this too, though it is not suggested.")
    ] = None,
    with_titles: Annotated[
        bool, typer.Option("--with-titles", help="Withhold all that have only the title too.")
    ] = False,
    as_json: Json = False,
    folder: Dir = None,
) -> None:
    """Withhold a page, the captures that hold its text or pictures, and such captures that come later."""
    from hirsel.cli.commands.access import warn_of_merged_index
    from hirsel.shared.curation.takedowns.requests import TakedownRequest, take_down

    chosen = [[read_url(each) for each in urls or ()] for urls in (spare, also)]
    request = TakedownRequest(read_url(url), reason, phrases or (), chosen[0], chosen[1], with_titles)
    with installation(folder) as services:
        done = take_down(services, request, "")
        warn_of_merged_index(services)
    if as_json:
        say_json(done)
        return
    _say_survey(done.survey)
    say(f"{done.detail} To undo it: hirsel access undo {done.takedown.id}")


def undo(
    number: Annotated[int, typer.Argument(metavar="TAKEDOWN", help="Its number, as `list` shows it.")],
    folder: Dir = None,
) -> None:
    """Release all that a takedown withheld."""
    from hirsel.shared.curation.takedowns import records

    with installation(folder) as services, services.db.write() as tx:
        said = records.undo(tx, number)
    say(said)


def _say_survey(survey: "CopySurvey") -> None:
    if survey.copies:
        rows = (
            (each.holds, "yes" if each.is_suggested else "no", len(each.captures), each.url)
            for each in survey.copies
        )
        say_table(("HOLDS", "SUGGESTED", "CAPTURES", "URL"), rows)
    if shared := [*survey.shared_passages, *survey.shared_pictures]:
        say("Not looked for, because the site's other pages share them:")
        say("\n".join(f"  {each[:110]}" for each in shared))
    say(survey.summary)
    for caution in survey.cautions:
        warn(caution)
