"""The text of a PDF, by PDFium. It is native code that a bad file can crash, so call it in a sandbox."""

import time

import pypdfium2
from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY

from hirsel.shared.web.text.page_text import MAX_CHARACTERS, PageText, as_title

# PDFium marks a hyphen that only ends a line with one of the first two.
_DROPPED = dict.fromkeys(map(ord, "\x02\ufffe\r\0"))


def text_of_pdf(data: bytes, seconds: float) -> PageText:
    """As many pages as can be read in that much CPU time. Each printed line is a block."""
    deadline = time.process_time() + seconds
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        is_locked = error.err_code in (FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY)
        return PageText(flaw="encrypted" if is_locked else "damaged")
    with document:
        title, count = _title_of(document), len(document)
        pages: list[str] = []
        size = 0
        for number in range(count):
            if size > MAX_CHARACTERS or time.process_time() > deadline:
                break
            if (text := _text_of_page(document, number)) is not None:
                pages.append(text)
                size += len(text)
    content = "\n".join(pages).translate(_DROPPED).strip()
    is_whole = len(pages) == count and len(content) <= MAX_CHARACTERS
    if not content:
        return PageText(title, flaw="scanned" if is_whole else "damaged")
    return PageText(title, content[:MAX_CHARACTERS], flaw=None if is_whole else "cut")


def _title_of(document: pypdfium2.PdfDocument) -> str:
    try:
        return as_title(document.get_metadata_value("Title"))
    except UnicodeDecodeError:
        return ""


def _text_of_page(document: pypdfium2.PdfDocument, number: int) -> str | None:
    try:
        page = document[number]
        text: str = page.get_textpage().get_text_range()
    except pypdfium2.PdfiumError:
        return None
    page.close()
    return text
