import json
import threading
from dataclasses import replace

import pytest

from hirsel.qa import sample
from hirsel.qa.model import Options
from hirsel.shared.base.errors import Conflict, InputError
from hirsel.shared.curation import prune
from hirsel.shared.curation.reports.queue import urls_of
from hirsel.shared.frontier.admit import outside_urls
from hirsel.shared.frontier.launch import launches
from hirsel.shared.runtime.services import open_services
from hirsel.shared.runtime.settings import load_settings
from tests.shared.curation.reports.test_verdicts import numbered, site_with
from tests.support.waiting import eventually
from tests.support.web import links

FORMS = [
    (),
    ("--json",),
    ("--seeds", "limit"),
    *(("--table", t) for t in ("seeds", "status", "type", "host")),
]


class StopsAfter(threading.Event):
    def __init__(self, turns):
        super().__init__()
        self.turns = turns

    def wait(self, timeout=None):
        self.turns -= 1
        return self.turns <= 0


def reports(hirsel):
    each = [hirsel.run("report", "job", "--launch", n, *form).stdout for n in (1, 2) for form in FORMS]
    return each, json.loads(hirsel.run("report", "--since", "1h", "--json").stdout)["launches"]


def count(hirsel, table):
    return hirsel.query(f"SELECT count(*) FROM {table}")[0][0]


def test_pruning_keeps_report_log_and_index(hirsel, web, monkeypatch):
    steady, shrinking, capped = (site_with(web, (numbered(20), None)) for _ in range(3))
    limited = {"url": capped.url(), "policy": {"limits": {"max_items": 5}}}
    job = hirsel.job([steady.url(), shrinking.url(), limited], render="never")
    hirsel.run("crawl", job)
    shrinking.page("/", links(*shrinking.images("/new.png")))
    hirsel.run("crawl", job)
    before, kept = reports(hirsel), (count(hirsel, "captures"), count(hirsel, "cdx"))
    monkeypatch.setattr(prune, "ROWS_AT_ONCE", 7)

    with open_services(hirsel.settings) as services:
        assert prune.prune_due(services.db, 3600, threading.Event()) == []
        for turns in (1, 4):  # cut short before the launch is marked, and then among its rows
            assert prune.prune_due(services.db, 0, StopsAfter(turns)) == []
            assert reports(hirsel) == before
    assert "launches 1, 2 of job" in hirsel.run("job", "prune", "job").stdout
    assert reports(hirsel) == before
    assert (count(hirsel, "captures"), count(hirsel, "cdx")) == kept
    assert count(hirsel, "urls") == 6  # the seeds' own
    assert len(hirsel.query("SELECT DISTINCT launch_id FROM pruned_urls")) == 1

    why = hirsel.run("why", "job", steady.url("/3")).stdout
    assert "was pruned" in why
    assert "200, a revisit" in why
    assert "was pruned" in hirsel.run("job", "retry", "job", status=2).stderr
    hirsel.run("export", "job", "-o", "job.cdxj")
    assert steady.url("/3") in (hirsel.folder / "job.cdxj").read_text()
    with open_services(hirsel.settings) as services, services.db.read() as tx:
        launch = launches.latest(tx, "job")
        for refused in (
            lambda: sample.choose(tx, launch, Options()),
            lambda: urls_of(tx, launch.id, None, "", None, 10),
            lambda: outside_urls.launch_for(tx, "job"),
        ):
            with pytest.raises(Conflict, match="run 2 of job was pruned"):
                refused()

    steady.page("/3", "changed")
    hirsel.run("crawl", job)
    third = hirsel.report()
    change = third["since_last"]
    assert [change[f"urls_{fate}"] for fate in ("new", "gone", "changed", "unchanged")] == [0, 0, 1, 27]
    assert third["counts"]["bytes_deduplicated"] > third["counts"]["bytes_new"]

    stop = threading.Event()
    with open_services(replace(hirsel.settings, keep_frontier=0.0)) as services:
        pruner = threading.Thread(target=prune.keep_pruning, args=(services, stop))
        pruner.start()
        try:
            eventually(lambda: count(hirsel, "prunings WHERE done") == 3, 120)
        finally:
            stop.set()
            pruner.join()
    assert hirsel.report() == third
    hirsel.run("job", "delete", "job")
    assert count(hirsel, "prunings") == count(hirsel, "pruned_urls") == 0


def test_the_setting():
    def read(text):
        return load_settings(environ={"HIRSEL_KEEP_FRONTIER": text}).keep_frontier

    assert (read(""), read("2 days"), read("Forever")) == (30 * 86_400, 2 * 86_400, None)
    with pytest.raises(InputError, match="HIRSEL_KEEP_FRONTIER: expected a time"):
        read("soon")
