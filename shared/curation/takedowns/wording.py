"""A survey's findings in words, for the command line, the API and the console."""

from hirsel.shared.base.words import counted
from hirsel.shared.curation.takedowns.model import CopySurvey, GapCause, SurveyGap

_CAUTIONS: dict[GapCause, str] = {
    "unreadable": "Not all of the captures of {urls} could be read, such as {example}",
    "index_behind": "Search has yet to read {captures}, so copies on other sites may be missing.",
    "index_unread": "Search could not read all of {captures}, so copies on other sites may be missing.",
    "arriving": "A crawl's newest captures were not ready to be read. A takedown reads them as they arrive.",
    "unfinished": "There was too much to read at once, so some captures were not looked at.",
    "no_text": "No text was found that is this page's own. If it has some, give the words to look for.",
    "too_long": "The page has too many versions, passages or pictures, so not all were looked for.",
}


def caution(gap: SurveyGap) -> str:
    return _CAUTIONS[gap.cause].format(
        urls=counted(gap.count, "URL"),
        captures=counted(gap.count, "capture"),
        example=next(iter(gap.examples), ""),
    )


def summary(survey: CopySurvey) -> str:
    """It says that there are no copies only if nothing was left unread."""
    suggested = [each for each in survey.copies if each.is_suggested]
    captures = counted(sum(len(each.captures) for each in suggested), "capture")
    if suggested:
        said = f"Found copies in {captures} of {counted(len(suggested), 'other URL')}."
        said += "" if survey.is_complete else " There may be more."
    elif survey.is_complete:
        said = (
            "No clear copy was found."
            if survey.copies
            else "No other capture was found to hold its text or pictures."
        )
    else:
        said = "No copy has been found, but there may be some."
    if others := len(survey.copies) - len(suggested):
        said += f" Not suggested, since they have only a trace of it, such as its title: {counted(others, 'URL')}."
    if survey.pages_with_title:
        pages = counted(survey.pages_with_title, "page")
        said += f" Its title is in a menu or list that {pages} share, which is left as it is."
    return said
