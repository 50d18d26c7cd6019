"""What brozzler's `pdfs_only` leaves out."""

import re

from hirsel.shared.rules.job_model import SeedSettings

NOT_A_PDF = "the job keeps only PDFs"
_PDF_OR_PAGE = re.compile(r"application/(x-)?pdf|text/html|(text|application)/((xhtml|rss|atom|rdf)\+)?xml")
_UNTYPED = re.compile(r"|\w+/(octet-stream|(force-|x-)?download)")
_FOR_SCRIPTS = re.compile(r"script|json|wasm|text/(css|plain)")


def is_beside_pdfs(settings: SeedSettings, url: str, content_type: str | None) -> bool:
    """Whether a response is neither a PDF nor needed to find one. A page's scripts may make its links."""
    if not settings.pdfs_only:
        return False
    essence = (content_type or "").partition(";")[0].strip().lower()
    if _UNTYPED.fullmatch(essence):  # PDFs are often served so, from addresses with no ending
        name = url.partition("?")[0].rpartition("/")[2].lower()
        return "." in name and not name.endswith(
            (".pdf", ".php", ".asp", ".aspx", ".ashx", ".jsp", ".xml.gz")
        )
    is_for_scripts = settings.render != "never" and _FOR_SCRIPTS.search(essence)
    return not (_PDF_OR_PAGE.fullmatch(essence) or is_for_scripts)
