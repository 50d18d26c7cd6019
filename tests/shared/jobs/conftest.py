import pytest

from hirsel.shared.base.problems import JobError
from hirsel.shared.jobs.load import load_job


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Saves text or bytes in the current folder, and loads the file."""
    monkeypatch.chdir(tmp_path)

    def save_and_load(content, name="job.yaml", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_job([name], **options)

    return save_and_load


@pytest.fixture
def mistakes(load):
    def refused(content, name="job.yaml", **options):
        with pytest.raises(JobError) as caught:
            load(content, name, **options)
        return [str(problem) for problem in caught.value.problems]

    return refused
