"""Small documents, made on the spot."""

import io
import struct
import zipfile

from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"


def pdf(*pages, xmp=None, password=None, **info):
    writer = PdfWriter()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(key): NameObject(value) for key, value in font.items()})
    for text in pages or [""]:
        page = writer.add_blank_page(600, 800)
        fonts = DictionaryObject({NameObject("/F"): font})
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
        stream = DecodedStreamObject()
        stream.set_data(f"BT /F 12 Tf 50 700 Td ({text}) Tj ET".encode())
        page.replace_contents(stream)
    writer.add_metadata({f"/{key}": value for key, value in info.items()})
    if xmp:
        writer.xmp_metadata = xmp.encode()
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    writer.write(output := io.BytesIO())
    return output.getvalue()


def zipped(parts):
    with zipfile.ZipFile(output := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return output.getvalue()


def xml(inner, doctype=""):
    spaces = 'xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:x="urn:x" xmlns:rdf="urn:rdf"'
    return f"{doctype}<root {spaces}>{inner}</root>"


def old_office(title, author):
    """A compound file that holds a summary and no more."""
    free, end = 0xFFFFFFFF, 0xFFFFFFFE
    values = {1: struct.pack("<II", 2, 1252)}
    for number, text in ((2, title), (4, author)):
        values[number] = struct.pack("<II", 30, 64) + text.encode("cp1252").ljust(64, b"\0")
    places, body = b"", b""
    for number, value in values.items():
        places += struct.pack("<II", number, 8 + 8 * len(values) + len(body))
        body += value
    section = struct.pack("<II", 8 + len(places) + len(body), len(values)) + places + body
    summary = (b"\xfe\xff".ljust(44, b"\0") + struct.pack("<I", 48) + section).ljust(4096, b"\0")

    def entry(name, kind, child, start, size):
        name = (name + "\0").encode("utf-16-le")
        return struct.pack("<64sHBBIII36xIQ", name, len(name), kind, 1, free, free, child, start, size)

    head = struct.pack("<8s16x5H6x", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", 62, 3, 0xFFFE, 9, 6)
    head += struct.pack("<10I", 0, 1, 1, 0, 4096, end, 0, end, 0, 0)
    chains = struct.pack("<10I", 0xFFFFFFFD, end, *range(3, 10), end)
    folder = entry("Root Entry", 5, 1, end, 0) + entry("\x05SummaryInformation", 2, free, 2, 4096)
    return head.ljust(512, b"\xff") + chains.ljust(512, b"\xff") + folder.ljust(512, b"\0") + summary
