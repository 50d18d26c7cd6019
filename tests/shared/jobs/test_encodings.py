"""A file reads the same in whichever encoding it was saved."""

import pytest

from hirsel.shared.jobs.load import load_job


@pytest.mark.parametrize(
    ("title", "encoding"),
    [
        ("€", "utf-8"),
        ("Łódź", "utf-8"),
        ("Łódź", "utf-8-sig"),
        ("Łódź", "utf-16"),
        ("Łódź", "utf-16-le"),
        ("Société d’histoire", "cp1252"),
        ("Biblioteca de Cádiz, año 1812", "cp1252"),
        ("Новости города Москвы", "cp1251"),
        ("国立国会図書館", "cp932"),
    ],
)
def test_a_short_seed_list(tmp_path, title, encoding):
    path = tmp_path / "seeds.csv"
    path.write_bytes(f"url;title\nhttps://example.org/a;{title}\n".encode(encoding))
    assert [seed.metadata for seed in load_job([str(path)]).job.seeds] == [{"title": title}]
