"""Metadata from a PDF or an office file. The format is detected from the bytes."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from hirsel.shared.rules.document_facts import Facts, merged, tidied

MAX_PART = 4 * 2**20  # of a zipped file, once inflated
FRONT_PAGES = 4  # the imprint is on one of these, or on the back cover
FRONT_TEXT = 12_000  # about as many characters

_PROPERTIES = ("docProps/core.xml", "docProps/app.xml", "meta.xml")
_TEXTS = ("word/document.xml", "content.xml", "ppt/slides/slide1.xml")
_RTF_FIELD = re.compile(rb"\{(?:\\\*)?\\(title|author|company) ([^{}]{0,2000})\}")
_RTF_CREATED = re.compile(rb"\\creatim\\yr(\d{4})\\mo(\d\d?)\\dy(\d\d?)")


def facts_of_file(content: bytes) -> Facts:
    """A file's metadata. Empty if the file is damaged, encrypted or of an unknown format."""
    read: Callable[[bytes], Facts]
    if content.startswith(b"PK\x03\x04"):
        read = _of_zip
    elif content.startswith(b"\xd0\xcf\x11\xe0"):
        read = _of_old_office
    elif content.startswith(b"{\\rtf"):
        read = _of_rtf
    elif b"%PDF" in content[:1024]:
        read = _of_pdf
    else:
        return Facts()
    return _or_nothing(read, content)


def _or_nothing(read: Callable[[Any], Facts], source: Any) -> Facts:
    try:
        return read(source)
    except Exception:  # on damage these parsers raise a dozen unrelated types
        return Facts()


def _of_pdf(content: bytes) -> Facts:
    from pypdf import PdfReader

    pdf = PdfReader(io.BytesIO(content))
    return merged(*(_or_nothing(read, pdf) for read in (_of_xmp, _of_pdf_info, _of_pdf_pages)))


def _of_xmp(pdf: Any) -> Facts:
    return _of_properties([pdf.root_object["/Metadata"].get_data()[:MAX_PART]])


def _of_pdf_info(pdf: Any) -> Facts:
    values = {key[1:].lower(): pdf.metadata[key] for key in pdf.metadata}
    info = defaultdict(list, {key: [value] for key, value in values.items() if isinstance(value, str)})
    return tidied(
        titles=info["title"],
        dates=info["creationdate"],
        authors=info["author"],
        publishers=info["publisher"] + info["company"],
        identifiers=info["doi"] + info["isbn"],
        text=" ".join(info["subject"] + info["keywords"]),
    )


def _of_pdf_pages(pdf: Any) -> Facts:
    def of_page(number: int) -> Facts:
        facts = tidied(text=pdf.pages[number].extract_text())
        # Past the opening pages a DOI is likely to be that of a work which is cited.
        return facts if number < 2 else Facts(isbn=facts.isbn)

    count = len(pdf.pages)
    return merged(*(_or_nothing(of_page, n) for n in sorted({*range(min(FRONT_PAGES, count)), count - 1})))


def _of_zip(content: bytes) -> Facts:
    archive = zipfile.ZipFile(io.BytesIO(content))
    names = archive.namelist()

    def parts(wanted: list[str]) -> list[bytes]:
        found = []
        for name in wanted:
            with suppress(Exception), archive.open(name) as part:  # absent, or damaged
                found.append(part.read(MAX_PART))
        return found

    package = [name for name in names if name.endswith(".opf")][:1]
    body = b" ".join(parts(list(_TEXTS))).decode(errors="replace")
    # A word may be cut into several runs, so only the ends of paragraphs become spaces.
    text = re.sub(r"<[^<>]*>", "", re.sub(r"</(\w+:)?[ph]>", " ", body))
    return merged(_of_properties(parts([*_PROPERTIES, *package])), tidied(text=text[:FRONT_TEXT]))


def _of_properties(documents: list[bytes]) -> Facts:
    """Reads Dublin Core and related properties, which XMP, OOXML, OpenDocument and EPUB all use."""
    from lxml import etree

    parser = etree.XMLParser(resolve_entities=False, no_network=True, recover=True)
    said: defaultdict[str, list[str]] = defaultdict(list)
    for document in filter(bytes.strip, documents):
        root = etree.fromstring(document.strip(), parser)
        for element in () if root is None else root.iter(etree.Element):
            name = _local(element.tag)
            if name == "description":  # XMP may write its simple values as attributes
                for key, value in element.attrib.items():
                    said[_local(key)].append(value)
            elif name == "li":  # an item of a list, within the property
                said[_local(element.getparent().getparent().tag)].append(element.text or "")
            elif (element.text or "").strip():
                said[name].append(element.text)
    issued = ("publicationdate", "coverdate", "created", "creation-date", "date", "createdate")
    return tidied(
        titles=said["title"],
        dates=[each for name in issued for each in said[name]],
        authors=said["initial-creator"] or said["creator"],  # in OpenDocument, creator is the last editor
        publishers=said["publisher"] + said["company"],
        identifiers=said["doi"] + said["isbn"] + said["identifier"],
    )


def _local(name: str) -> str:
    return name.rpartition("}")[2].lower()


def _of_old_office(content: bytes) -> Facts:
    import olefile

    with olefile.OleFileIO(io.BytesIO(content)) as file:
        summary: Any = file.get_metadata()

    def text(value: bytes | str | None) -> list[str]:
        if not isinstance(value, bytes):
            return [value or ""]
        try:
            return [value.decode(f"cp{summary.codepage % 2**16}", "replace")]  # stored as a signed number
        except (LookupError, TypeError):
            return [value.decode("cp1252", "replace")]

    return tidied(
        titles=text(summary.title),
        dates=[str(summary.create_time)],
        authors=text(summary.author),
        publishers=text(summary.company),
    )


def _of_rtf(content: bytes) -> Facts:
    head = content[:MAX_PART]
    said: defaultdict[bytes, list[str]] = defaultdict(list)
    for name, value in _RTF_FIELD.findall(head):
        plain = re.sub(rb"\\'([0-9a-fA-F]{2})", lambda escape: bytes([int(escape[1], 16)]), value)
        said[name].append(re.sub(r"\\[a-z]+-?\d* ?", "", plain.decode("cp1252", "replace")))
    dates = [b"-".join(parts).decode() for parts in _RTF_CREATED.findall(head)]
    return tidied(titles=said[b"title"], dates=dates, authors=said[b"author"], publishers=said[b"company"])
