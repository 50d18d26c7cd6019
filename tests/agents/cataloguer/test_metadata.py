import json
from contextlib import closing

import pytest

from hirsel.agents.cataloguer.files import facts_of_file
from hirsel.agents.cataloguer.landing_pages import describe, read_page
from hirsel.agents.cataloguer.reader import Reader
from hirsel.shared.rules.document_facts import Facts, find_isbn, read_date, read_doi, split_names
from hirsel.shared.rules.document_kinds import file_name, is_document
from tests.agents.cataloguer.samples import DOCX, old_office, pdf, xml, zipped

PAGE, FILE = "https://example.org/pubs/sheep", "https://example.org/files/sheep.pdf"
ISBN = "9780306406157"


@pytest.mark.parametrize(
    ("path", "media_type", "expected"),
    [
        ("/get?id=1", "Application/PDF; qs=1", True),
        ("/a", DOCX, True),
        ("/a", "application/vnd.oasis.opendocument.text", True),
        ("/A.XLS;jsessionid=1?x=1", "application/octet-stream", True),
        ("/a.pdf", None, True),
        ("/a.pdf", "text/html", False),
        ("/a.zip", "application/zip", False),
        ("/view?file=a.pdf", "application/octet-stream", False),
    ],
)
def test_what_is_a_document(path, media_type, expected):
    assert is_document(f"https://example.org{path}", media_type) is expected


def test_a_file_name_is_never_a_path():
    assert file_name("https://example.org/a/..%2F..%2Fb%0A.pdf?x=/y") == ".._.._b_.pdf"


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("2016-01-13T09:00:00+01:00", "2016-01-13"),
        ("D:20160113090000Z", "2016-01-13"),
        ("2016/1/3", "2016-01-03"),
        ("2016", "2016-01-01"),
        ("3rd March, 2016", "2016-03-03"),
        ("Wed, 13 Jan 2016 09:00:00 GMT", "2016-01-13"),
        ("March 2016", "2016-03-01"),
        ("01/02/2016", None),
        ("2016-02-30", None),
        ("1601-01-01 00:00:00", None),
        ("", None),
    ],
)
def test_dates(written, expected):
    assert read_date(written) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ISBN: 978-0-306-40615-7.", ISBN),
        ("isbn-13 978 0 306 40615 7 2016", ISBN),
        ("ISBN (web): 0-8044-2957-x", "080442957X"),
        ("ISBN 0306406152 2016", "0306406152"),
        ("ISBN 978-0-306-40615-8", None),
        ("Telephone 0306406152", None),
    ],
)
def test_isbns(text, expected):
    assert find_isbn(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(see https://doi.org/10.1000/xyz.1).", "10.1000/xyz.1"),
        ("doi:10.1016/S0140-6736(05)67(1)", "10.1016/S0140-6736(05)67(1)"),
        ("110.1000/1", None),
        ("10.1000/.", None),
    ],
)
def test_dois(text, expected):
    assert read_doi(text) == expected


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("Roe, Jane; Doe, A.", ["Jane Roe", "A. Doe"]),
        ("Jane Roe, Al Doe and Bo Poe", ["Jane Roe", "Al Doe", "Bo Poe"]),
        ("Department for Work and Pensions", ["Department for Work and Pensions"]),
        ("Microsoft Office User", []),
    ],
)
def test_names(written, expected):
    assert split_names(written) == expected


XMP = xml(
    '<rdf:Description x:doi="10.1000/1"><dc:title><rdf:Alt><rdf:li>Sheep</rdf:li></rdf:Alt></dc:title>'
    "<dc:creator><rdf:Seq><rdf:li>A Roe</rdf:li><rdf:li>B Doe</rdf:li></rdf:Seq></dc:creator>"
    "</rdf:Description>"
)
FILES = {
    "pdf": (
        pdf("DOI: 10.1000/1", f"ISBN {ISBN}", Title="Sheep", Author="A Roe", CreationDate="D:20160113"),
        Facts("Sheep", "2016-01-13", ("A Roe",), None, ISBN, "10.1000/1"),
    ),
    "xmp": (pdf(xmp=XMP, Title="Old"), Facts("Sheep", authors=("A Roe", "B Doe"), doi="10.1000/1")),
    "a cited doi and a made-up title": (pdf("", "", "doi:10.1000/2", Title="Microsoft Word - x"), Facts()),
    "pdf that opens without a password": (pdf(Title="Sheep", password=""), Facts("Sheep")),
    "locked pdf": (pdf(Title="Sheep", password="secret"), Facts()),
    "cut pdf": (pdf(Title="Sheep")[:40], Facts()),
    "docx": (
        zipped(
            {
                "docProps/core.xml": xml("<dc:title>Sheep</dc:title><x:created>2016-01-13</x:created>"),
                "docProps/app.xml": xml("<Company>Wool Board</Company>"),
                "word/document.xml": "<w:p><w:t>ISBN 978030</w:t><w:t>6406157</w:t></w:p><w:p>1</w:p>",
            }
        ),
        Facts("Sheep", "2016-01-13", (), "Wool Board", ISBN),
    ),
    "odt": (
        zipped({"meta.xml": xml("<x:initial-creator>A Roe</x:initial-creator><dc:creator>B</dc:creator>")}),
        Facts(authors=("A Roe",)),
    ),
    "epub": (zipped({"a/b.opf": xml(f"<dc:identifier>urn:isbn:{ISBN}</dc:identifier>")}), Facts(isbn=ISBN)),
    "doc": (old_office("Brébis", "A Roe"), Facts("Brébis", authors=("A Roe",))),
    "rtf": (
        rb"{\rtf1{\info{\title Br\'e9bis}{\creatim\yr2016\mo1\dy13}}}",
        Facts("Brébis", "2016-01-13"),
    ),
    "unknown": (b"\0\1\2", Facts()),
}


@pytest.mark.parametrize("name", FILES)
def test_files(name):
    content, expected = FILES[name]
    assert facts_of_file(content) == expected


def test_a_document_cannot_name_a_local_file(tmp_path):
    (private := tmp_path / "private").write_text("Private words")
    core = xml("<dc:title>&e;</dc:title>", f'<!DOCTYPE root [<!ENTITY e SYSTEM "{private.as_uri()}">]>')
    assert facts_of_file(zipped({"docProps/core.xml": core})) == Facts()


def metas(**values):
    return "".join(f'<meta name="{name.replace("__", ".")}" content="{v}">' for name, v in values.items())


WORK = {
    "@type": "Report",
    "name": "Sheep",
    "author": [{"name": "A Roe"}],
    "publisher": {"name": "Wool Board"},
}
LINK = '<a href="/files/sheep.pdf">Download (PDF, 2 MB)</a>'
PAGES = {
    "citation fields outrank the file": (
        metas(citation_title="Sheep", citation_author="Roe, A", citation_date="2016/01/13")
        + metas(citation_doi="10.1000/1", citation_isbn=ISBN, citation_publisher="Wool Board")
        + metas(citation_pdf_url="/files/sheep.pdf")
        + '<a href="/other.pdf">x</a>',
        Facts("From the file"),
        Facts("Sheep", "2016-01-13", ("A Roe",), "Wool Board", ISBN, "10.1000/1"),
    ),
    "dublin core": (
        metas(DC__Title="Sheep", DCTERMS__issued="2016") + LINK,
        Facts(authors=("A Roe",)),
        Facts("Sheep", "2016-01-01", ("A Roe",)),
    ),
    "json-ld": (
        f'<script type="application/ld+json">{json.dumps({"@graph": [1, WORK]})}</script>'
        '<script type="application/ld+json">{broken</script>',
        Facts(),
        Facts("Sheep", None, ("A Roe",), "Wool Board"),
    ),
    "a plain page lends its heading": (f"<title>Site</title><h1>Sheep</h1>{LINK}", Facts(), Facts("Sheep")),
    "the file outranks a heading": (f"<h1>Home</h1>{LINK}", Facts("Sheep"), Facts("Sheep")),
    "a listing gives each link its own": (
        metas(dc__title="All reports", dc__publisher="Wool Board")
        + '<ul><li><a href="/files/goats.pdf">Goats</a> ISBN 0306406152'
        + f'<li><h2><a href="/files/sheep.pdf#page=2">Sheep [PDF]</a></h2><p>Ref: ISBN {ISBN}</ul>',
        Facts(),
        Facts("Sheep", publisher="Wool Board", isbn=ISBN),
    ),
    "a page about another file": (
        metas(citation_title="Goats", citation_doi="10.1000/2", citation_pdf_url="/goats.pdf") + LINK,
        Facts(),
        Facts("sheep.pdf"),
    ),
}


@pytest.mark.parametrize("name", PAGES)
def test_landing_pages(name):
    html, file, expected = PAGES[name]
    assert describe([FILE], file, read_page(PAGE, html)) == expected


def test_a_listing_of_redirecting_downloads():
    page = read_page(PAGE, '<h1>All</h1><a href="/get?id=a">Here</a><a href="/get?id=b">Goats</a>')
    assert describe([FILE, "https://example.org/get?id=a"], Facts(), page).title == "sheep.pdf"
    assert describe([FILE, "https://example.org/get?id=b"], Facts(), page).title == "Goats"


def test_an_input_that_takes_too_long_costs_only_its_own_metadata():
    with closing(Reader(seconds=0.5)) as reader:
        assert reader.page(PAGE, "<h1>Deep</h1>" + "<ul><li>" * 400_000).apparent == Facts()
        assert reader.page(PAGE, "<h1>Sheep</h1>").apparent == Facts("Sheep")
