import os

import pytest

from hirsel.shared.base.errors import InputError
from hirsel.shared.base.named_files import files_at


def test_a_folder_gives_its_files_by_ending_and_a_named_file_is_taken_once(tmp_path):
    (tmp_path / "inner").mkdir()
    for name in ("b.WARC", "inner/a.warc", "._b.warc", "notes.txt"):
        (tmp_path / name).touch()
    found = files_at([tmp_path, tmp_path / "notes.txt", tmp_path / "b.WARC"], (".warc",), "WARC")
    assert [str(path.relative_to(tmp_path)) for path in found] == ["b.WARC", "inner/a.warc", "notes.txt"]


def test_a_folder_that_cannot_be_listed_is_not_passed_over(tmp_path, monkeypatch):
    (tmp_path / "closed").mkdir()
    (tmp_path / "a.warc").touch()

    def scandir(path, real=os.scandir):  # a stand-in for permissions, which do not bind root
        if str(path).endswith("closed"):
            raise PermissionError(13, "Permission denied", str(path))
        return real(path)

    monkeypatch.setattr(os, "scandir", scandir)
    with pytest.raises(InputError, match=r"Cannot look in .*closed: Permission denied"):
        files_at([tmp_path], (".warc",), "WARC")
