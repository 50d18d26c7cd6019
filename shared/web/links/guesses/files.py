"""The guesses of a script file, of JSON and of plain XML."""

import re
from itertools import islice
from typing import Literal

from hirsel.shared.web.links.found import MAX_GUESSES, Found, Hop
from hirsel.shared.web.links.guesses import endings
from hirsel.shared.web.links.guesses.strings import mentions_in
from hirsel.shared.web.urls import resolve, site_host, split

_XML_NOISE = re.compile(r"""<!--.*?(?:-->|\Z)|\s(?:xmlns|xsi)[\w:]*+="[^"]*+"|<!\[CDATA\[|\]\]>""", re.DOTALL)
_XML_TEXT = re.compile(r"<(?:[\w.-]++:)?+([\w.-]++)([^<>]*+)>\s*+([^<>\n]{1,2000}+)\s*+(?=</)")


def add_file_guesses(
    found: Found, url: str, form: Literal["script", "json", "xml"], text: str, page: str | None
) -> None:
    """`page` is the page that loaded the file. A file that was only linked to gives files, and no pages."""
    if form == "xml":  # an element's text is read as the value of its name
        text = _XML_TEXT.sub(lambda m: f'<{m[2]}>"{m[1]}":"{m[3].strip()}"', _XML_NOISE.sub(" ", text))
    sites = {site_host(split(each).host) for each in (url, page or url)}
    for reference, hop, is_import in islice(mentions_in(text, is_library=form == "script"), 4 * MAX_GUESSES):
        # Only the code that reads data knows whether its addresses are relative to the data or to the page.
        is_unsure = form != "script" and hop is Hop.GUESSED_EMBED
        bases = [url] if is_import or not page else [page, url] if is_unsure else [page]
        for link in filter(None, (resolve(reference, base) for base in bases)):
            if hop is Hop.GUESSED_LINK and not (page or endings.is_document(link)):
                continue
            # Libraries name their own homes, specifications and services.
            if site_host(split(link).host) in sites or form != "script" or endings.is_shown(link):
                found.guess(link, hop)
