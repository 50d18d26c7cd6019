import io
import zipfile
from pathlib import Path

import openpyxl
import pytest

from hirsel.shared.jobs.load import load_job

URLS = ["http://a.org/", "http://xn--bcher-kva.example/x"]


def urls(loaded):
    return [seed.url for seed in loaded.job.seeds]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(load, encoding, end):
    assert urls(load(f"http://a.org/{end}http://bücher.example/x".encode(encoding), "s.txt")) == URLS


@pytest.mark.parametrize("name", ["seeds.txt", "seeds.csv", "seeds.yaml"])
@pytest.mark.parametrize(
    "text",
    [
        "My seeds\n\n# note\n a.org\xa0\nbücher.example/x # why\nHTTP://A.ORG/\n",
        "http://a.org/; http://bücher.example/x\n",
        "http://a.org/,http://bücher.example/x\n",
        'URL\n"http://a.org/"\n<http://bücher.example/x>\n',
        "sep=;\nTitle;;\n;;\nName;Seed URL;Note\nA;a.org;1,5\nB;bücher.example/x;\n",
        '# a "quote\nname,where\nA,http://a.org/\n"B,\nb",http://bücher.example/x\n',
        "a.org\tFirst\nbücher.example/x\tSecond\n",
        "http://a.org/,First site\nhttp://bücher.example/x,Second site\n",
        "source,url\nhttp://c.org/,a.org\nhttp://d.org/,bücher.example/x\n",
    ],
)
def test_layouts(load, text, name):
    assert urls(load(text, name)) == URLS


@pytest.mark.parametrize(
    "text", ["Seeds:\nhttp://a.org;\nhttp://bücher.example/x\n", "1. http://a.org/\n2) bücher.example/x\n"]
)
def test_lists_pasted_from_a_document(load, text):
    assert urls(load(text, "s.txt")) == URLS


def test_commas_inside_urls_part_nothing(load):
    listed = ["http://a.org/@1,2,3z", "http://b.org/@4,5,6z"]
    assert urls(load("\n".join(listed), "s.txt")) == listed


def test_columns_set_their_row(load):
    loaded = load("URL;Max Items;Policy;Delay (ms);Owner;Max Hopps\na.org;5;Broad Crawl;250;Zoë;\n", "s.csv")
    (seed,) = loaded.job.seeds
    limits = seed.settings.policy.limits
    assert (limits.max_items, limits.max_cost, seed.settings.delay) == (5, 3, 0.25)
    assert seed.metadata == {"Owner": "Zoë"}
    assert "Did you mean 'max_hops'?" in str(loaded.warnings[0])


def test_bad_rows_are_refused_or_skipped(load, mistakes):
    text = "url,delay\na.org,1\nhtp://b.org,1\nc.org,soon\n,2\nd.org/1,2,3\n"
    assert len(mistakes(text, "s.csv")) == 4
    loaded = load(text, "s.csv", skip_bad=True)
    assert (urls(loaded), [problem.line for problem in loaded.skipped]) == (URLS[:1], [3, 4, 5, 6])


def test_an_open_quote_swallows_no_rows(mistakes):
    assert "s.csv:2: a quote is never closed" in mistakes('url,note\na.org,"x\nb.org,y\n', "s.csv")[0]


def test_a_password_column_is_masked(load):
    job = load("url,password\na.org,hunter2\n", "s.csv").job
    assert b"hunter2" not in job.inputs["s.csv"]
    assert job.seeds[0].metadata == {}


def test_surprising_seeds_are_warned_of(load):
    text = "https://www.facebook.com/\nhttps://www.facebook.com/one\nhttps://a.org/r.pdf\n"
    assert [warning.line for warning in load(text, "s.txt").warnings] == [1, 3]


def test_a_job_names_its_list(load):
    Path("s.txt").write_text("\n".join(URLS))
    assert urls(load("seeds_file: s.txt")) == URLS


def test_a_workbook_with_hyperlinks(load):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    sheet = book.create_sheet("Seeds")
    for row in (["Our seeds"], [], ["Site", "max_hops"], ["First", 2.0], [f'=HYPERLINK("{URLS[1]}","B")']):
        sheet.append(row)
    sheet["A4"].hyperlink = URLS[0]
    book.save(stream)
    loaded = load(stream.getvalue(), "misnamed.csv")
    assert (urls(loaded), loaded.job.seeds[0].settings.scope.max_hops) == (URLS, 2)


def test_a_zip_bomb_is_refused(mistakes):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(2**25))
    assert "would unpack" in mistakes(stream.getvalue(), "s.xlsx")[0]


def test_real_lists(data):
    counts = [len(load_job([str(path)]).job.seeds) for path in sorted((data / "jobs" / "seeds").iterdir())]
    assert counts == [51, 10_249, 118, 131]


def test_a_row_that_starts_like_a_comment_is_not_lost_in_silence(load):
    loaded = load("```csv\ntitle,url\n#tag,http://b.org/\nA,http://a.org/\n```\n", "s.csv")
    assert urls(loaded) == URLS[:1]
    assert "starts like a comment" in str(loaded.warnings[0])
