"""An import among a job's other launches, and an import that is killed."""

import json
import signal
import sys

import pytest

from hirsel.shared.curation.imports.importer import import_files, sources_at
from hirsel.shared.frontier.launch import launches, new_launches
from hirsel.shared.rules.job_model import JobSpec
from hirsel.shared.runtime.services import open_services
from tests.shared.curation.imports.files import SITE, by_record, held, imported, page, state_of

# Kills itself at the given call of `on_progress` in the given stage.
KILLED = """
import os, sys
from pathlib import Path
from hirsel.shared.curation.imports.importer import import_files, sources_at
from hirsel.shared.runtime.services import open_services
from hirsel.shared.runtime.settings import load_settings

def die(progress):
    if progress.stage == sys.argv[1] and (progress.done if progress.stage == "adding" else progress.captures > 300):
        os.kill(os.getpid(), 9)

with open_services(load_settings()) as services:
    import_files(services, "job", sources_at(map(Path, sys.argv[2:])), on_progress=die)
"""


def crawl_of(year, **texts):
    return by_record(
        page(path, texts.get(path[1:], ""), date=f"{year}-03-01T10:00:00Z") for path in ("/", "/a")
    )


def test_launches_are_ordered_by_their_captures_dates(hirsel):
    imported(hirsel, crawl_of(2020, a="<p>The tups were sold."))
    assert imported(hirsel, crawl_of(2010))["is_latest"] is False
    report = hirsel.report()
    assert (report["launch"], report["started"]) == (1, "2020-03-01T10:00:00Z")
    assert [report["since_last"][key] for key in ("launch", "urls_changed", "urls_unchanged")] == [2, 1, 1]
    assert json.loads(hirsel.run("report", "job", "--launch", "2", "--json").stdout)["since_last"] is None
    assert [each["url"] for each in json.loads(hirsel.run("changes", "job", "--json").stdout)["changed"]] == [
        f"{SITE}/a"
    ]
    assert [job["launch"] for job in json.loads(hirsel.run("job", "list", "--json").stdout)["jobs"]] == [1]
    hirsel.run("export", "job", "--from", "2010", "--to", "2010", "-o", hirsel.folder / "old.cdxj")
    assert (hirsel.folder / "old.cdxj").read_text().count(" 20100301100000 ") == 2


def test_a_crawl_under_way_is_left_as_it_is(laptop):
    with open_services(laptop.settings) as services:
        with services.db.write() as tx:
            crawl, _ = new_launches.start_or_join(
                tx, JobSpec(id="job", name="The fold", seeds=(), tags=("ewes",))
            )
        assert imported(laptop, crawl_of(2099))["launch"] == 2
        with services.db.write() as tx:
            assert launches.latest(tx, "job") == crawl and launches.not_ended(tx) == [crawl]
            assert new_launches.labels_of(tx, "job") == ("The fold", ("ewes",))
            assert new_launches.start_or_join(tx, JobSpec(id="job", name="job", seeds=())) == (crawl, False)
            launches.cancel(tx, crawl.id)
            following, _ = new_launches.start_or_join(tx, JobSpec(id="job", name="job", seeds=()))
            assert following.number == 3


@pytest.fixture
def files(tmp_path):
    paths = [tmp_path / f"{part}.warc.gz" for part in range(2)]
    for part, path in enumerate(paths):
        path.write_bytes(by_record(page(f"/{part}/{n}") for n in range(300)))
    return paths


@pytest.mark.parametrize("stage", ["reading", "adding"])
def test_a_killed_import_carries_on(laptop, files, stage):
    with laptop.program(sys.executable, "-c", KILLED, stage, *files) as process:
        assert process.wait(60) == -signal.SIGKILL, laptop.output_of(process)
    assert len(held(laptop)) == (500 if stage == "adding" else 0)
    first_copy = next(laptop.settings.dir.rglob("0-*")).name.removesuffix(".part")
    if stage == "adding":
        assert (laptop.report()["state"], laptop.outcomes()) == ("importing", ["running"])

    result = imported(laptop, *files)
    assert (result["launch"], result["files"][0]["warcs"][0]["name"]) == (1, first_copy)
    assert len(held(laptop)) == len(set(held(laptop))) == 600 and laptop.outcomes() == ["complete"]
    assert [path.name[:2] for path in state_of(laptop)[1] if ".warc" in path.name] == ["0-", "1-"]


def test_an_import_that_stopped_on_another_machine_is_mended(hirsel, files):
    def stop(progress):
        if progress.stage == "adding" and progress.done:
            raise KeyboardInterrupt

    with open_services(hirsel.settings) as services, pytest.raises(KeyboardInterrupt):
        import_files(services, "job", sources_at(files), on_progress=stop)
    (hirsel.settings.dir / "imports/job/journal.sqlite").unlink()
    assert imported(hirsel, *files)["launch"] == 1
    assert len(held(hirsel)) == 600 and hirsel.outcomes() == ["complete"]
