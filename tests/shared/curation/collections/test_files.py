"""What job files and seed lists say about collections and Dublin Core."""

import io
import zipfile

import pytest

from hirsel.shared.base.problems import JobError
from hirsel.shared.frontier.launch.memberships import id_for
from hirsel.shared.jobs.load import job_from_data
from hirsel.shared.rules.dublin_core import description_in, element_named


@pytest.mark.parametrize(
    ("heading", "element"),
    [
        ("Title", "title"),
        ("Site name", "title"),
        ("dc.title[en]", "title"),
        ("DC Title", "title"),
        ("dc:creator", "creator"),
        ("dc.contributor.author", "creator"),
        ("dcterms:rights", "rights"),
        ("dc.date.issued", "date"),
        ("Subject (column 4)", "subject"),
        ("Subject.1", "subject"),
        ("Subject(s)", "subject"),
        ("KEYWORDS", "subject"),
        ("Notes", None),
        ("Collector", None),
        ("Last crawl date", None),
        ("Description (internal)", None),
        ("dc.description.provenance", None),
        ("1" * 50 + "x", None),
    ],
)
def test_headings(heading, element):
    assert element_named(heading) == element


@pytest.mark.parametrize(
    ("own", "inherited", "description"),
    [
        ({"Subject": "Rivers; Canals|Rivers"}, {}, {"subject": ["Rivers", "Canals"]}),
        ({"Title": "Now; then", "Creator": "Ng, Jo"}, {}, {"title": ["Now; then"], "creator": ["Ng, Jo"]}),
        ({"Title": "Own"}, {"title": "Job", "rights": "CC0"}, {"title": ["Own"], "rights": ["CC0"]}),
        ({"Name": "Library"}, {}, {"title": ["Library"]}),
        ({"Name": "Jo", "Title": "Library"}, {}, {"title": ["Library"]}),
        ({"dc": {"date": 1999}, "Type": [{"value": "Blog"}]}, {}, {"date": ["1999"], "type": ["Blog"]}),
        ({"Title": "A\x01 \n b", "Source": "http://a:b@c.test/"}, {}, {"title": ["A b"], "source": ["http://xxxxx@c.test/"]}),
        ({"title": {"a": 1}, "subject": None}, {}, {}),
    ],
)  # fmt: skip
def test_metadata_as_a_description(own, inherited, description):
    assert description_in(inherited | own, inherited) == description


@pytest.mark.parametrize(
    ("name", "identifier"),
    [(" Local  NEWS! ", "local-news"), ("Dùn Èideann/2026", "dùn-èideann-2026"), ("東京 新聞", "東京-新聞")],
)
def test_ids(name, identifier):
    assert id_for(name) == id_for(identifier) == identifier


def test_a_list_keeps_its_metadata_and_names_collections():
    table = (
        "Seed URL,Title,Subject,Subject,Collection,Collector,Published\n"
        'http://a.test/,A,One,Two,"Art, music; Rivers",Jo,yes\n'
        "http://b.test/,B,,,n/a,,\n"
        "http://a.test/,A,One,Two,Third,Jo,yes\n"
    )
    job, warnings, _ = job_from_data(table.encode(), "list.csv")
    assert [seed.collections for seed in job.seeds] == [("Art, music", "Rivers", "Third"), ()]
    assert job.seeds[0].metadata["Collection"] == "Art, music; Rivers"
    assert description_in(job.seeds[0].metadata) == {"title": ["A"], "subject": ["One", "Two"]}
    assert ["repeats" in each.cause for each in warnings] == [True]


def test_a_column_of_endless_names_still_loads():
    rows = "".join(f"http://a.test/{n},{n} {'x' * 300}\n" for n in range(250))
    job, warnings, _ = job_from_data(f"url,collection\n{rows}".encode(), "list.csv")
    assert (len(job.seeds), len(job.collection_names())) == (250, 200)
    assert "over 200 collections" in warnings[0].cause


def test_a_job_file_names_collections_and_can_do_no_more():
    text = b"collection: A, b\nseeds:\n- {url: a.test, collections: [C]}\n- {url: b.test, collections: [C]}\n- c.test"
    job = job_from_data(text, "job.yaml").job
    assert (job.collections, [seed.collections for seed in job.seeds]) == (("A, b",), [("C",), ("C",), ()])
    with pytest.raises(JobError, match="only its title"):
        job_from_data({"seeds": ["a.test"], "collections": [{"title": "A", "published": True}]}, "job")


def test_an_opendocument_sheet():
    def cell(text, more=""):
        return f"<table:table-cell {more}><text:p>{text}</text:p></table:table-cell>"

    empty = '<table:table-cell table:number-columns-repeated="{}"/>'.format
    rows = [
        cell("url") + cell("Subject", 'table:number-columns-repeated="2"') + cell("Title") + cell("Date"),
        cell('<text:a xlink:href="http://a.test/">Home</text:a>')
        + empty(1)
        + cell("Rivers")
        + cell("Café<text:s/><text:span>Ost</text:span>")
        + cell("02/03/01", 'office:date-value="2001-03-02"')
        + empty(16000),
    ]
    spaces = " ".join(
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text")
    )
    content = (
        f'<office:document-content {spaces} xmlns:xlink="http://www.w3.org/1999/xlink"><table:table>'
        + "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
        + f'<table:table-row table:number-rows-repeated="1048574">{empty(1024)}</table:table-row>'
        + "</table:table></office:document-content>"
    )
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("content.xml", content)
    (seed,) = job_from_data(file.getvalue(), "seeds.ods").job.seeds
    assert seed.url == "http://a.test/"
    assert description_in(seed.metadata) == {
        "title": ["Café Ost"],
        "subject": ["Rivers"],
        "date": ["2001-03-02"],
    }
