"""The chain as agents: over queues, beside a running crawl, and on machines with no shared folder."""

import json
import subprocess
import sys
import threading
from dataclasses import replace

import msgspec

from hirsel.agents import submitter
from hirsel.agents.cdx_merger import merge_here
from hirsel.agents.packager.local_files import clear_all
from hirsel.shared.preservation import packages, requests, stages
from hirsel.shared.preservation.agent_loop import stop_parked, work_on
from hirsel.shared.preservation.locks import turn_at
from hirsel.shared.runtime.agents import AGENTS, GROUPS
from hirsel.shared.runtime.messages import CHECKPOINTS_TO_PACKAGE, Checkpoint, Cipd
from hirsel.shared.runtime.services import open_services
from hirsel.shared.runtime.settings import PreservationSettings
from tests.hirsel.server.archive.support import serving
from tests.shared.preservation.support import DUTY_OF, check_store, local_warcs, statuses, zipped
from tests.support.archive import Archive
from tests.support.quickly import patiently, querying, team
from tests.support.web import links, response

NOT_NEEDED = set(AGENTS) - {"rate-limiter", "crawl-fetcher", "extractor", "indexer", *GROUPS["preservation"]}


def test_a_running_crawl_is_checkpointed_and_replays_from_the_store(hirsel, web, store):
    site, enough = web.site(), threading.Event()

    def page(hit):
        number = int(hit.target.removeprefix("/") or 0)
        return response(site.html(hit.target, "" if enough.is_set() else links(f"/{number + 1}")))

    site.fallback = lambda hit: response("", status=404) if "." in hit.target else page(hit)
    hirsel.env |= {"HIRSEL_STORE": str(store), "HIRSEL_CHECKPOINT_EVERY": "2s", "HIRSEL_DELETE_LOCAL": "yes"}
    hirsel.run("crawl", "--detach", hirsel.job([site.url()], delay=0.2, detect_traps=False))
    with team(hirsel, NOT_NEEDED), querying(hirsel) as query:
        patiently(lambda: query("SELECT 1 FROM packages WHERE stage NOT IN ('checkpoint', 'packaging')"))
        asked = len(site.hits)
        patiently(lambda: len(site.hits) > asked)
        enough.set()
        patiently(lambda: query("SELECT 1 FROM launches WHERE checkpointed_at >= ended_at AND logged"))
        patiently(lambda: not query("SELECT 1 FROM packages WHERE stage <> 'done'"))
        patiently(lambda: not local_warcs(hirsel))
        lines = query("SELECT url, filename, start, length FROM cdx")
    assert len(statuses(hirsel)) > 1
    check_store(store, hirsel.settings.dir / "repository")
    assert Archive(store).holds(site, *{hit.target for hit in site.hits if "." not in hit.target})
    cut = [line for path in store.glob("logs/*/*") for line in zipped(path)["crawl.log"].splitlines()]
    assert sorted(cut) == sorted(next(hirsel.settings.dir.rglob("crawl.log")).read_bytes().splitlines())
    with open_services(hirsel.settings) as services, serving(services) as served:
        for line in lines:
            wanted = {"Range": f"bytes={line.start}-{line.start + line.length - 1}"}
            record = served.wayback.get(f"/warcs/{line.filename}", headers=wanted).content
            assert record == (store / "warcs/job" / line.filename).read_bytes()[line.start :][: line.length]


def with_store(services, store, **changes):
    wanted = PreservationSettings(store=str(store), delete_local=True)
    return replace(services, settings=replace(services.settings, preservation=wanted, **changes))


def test_the_messages_are_the_workflows_and_nodes_share_no_folder(crawled, store, tmp_path):
    with open_services(crawled.settings) as opened:
        home = with_store(opened, store)
        far = with_store(opened, store, node="far", dir=tmp_path / "far")
        with home.db.write() as tx:
            tx.run("UPDATE warcs SET root = '/not-mounted-there'")
        (started,) = requests.start(home, "first")
        assert requests.start(home, "first") == []
        (body,) = home.broker.peek(CHECKPOINTS_TO_PACKAGE, 5)
        assert json.loads(body)["shortName"] == "cp00001"
        assert started.name == f"first-{json.loads(body)['name']}"
        message = msgspec.json.decode(body, type=Checkpoint)

        assert work_on(far, DUTY_OF["packager"], message) == []
        assert "serves no records" in statuses(crawled)[0]["waits_for"]
        with serving(home):
            with turn_at(home, started.id):
                assert work_on(far, DUTY_OF["packager"], message) == []
            (output,) = work_on(far, DUTY_OF["packager"], message)
        assert work_on(far, DUTY_OF["packager"], message) == []
        cipd, names = json.loads(msgspec.json.encode(output.message)), sorted(store.glob("warcs/first/*"))
        assert (output.queue, cipd["packageId"], cipd["crawlStream"]) == (
            "package-to-sip",
            started.name,
            "first",
        )
        assert (cipd["warcs"], cipd["viral"], cipd["logs"]) == (
            [p.name for p in names],
            [],
            [f"{started.name}.zip"],
        )
        assert cipd["hdfs"][names[0].name] == str(names[0])
        assert set(cipd["arks"]) == set(cipd["hdfs"]) == {*cipd["warcs"], *cipd["logs"]}
        assert "sip" not in cipd

        (output,) = work_on(home, DUTY_OF["sip-generator"], output.message)
        assert output.message.sip == str(store / f"sips/first/{started.name}.tar.gz")
        (output,) = work_on(far, DUTY_OF["submitter"], output.message)
        (output,) = work_on(home, DUTY_OF["cdx-generator"], output.message)
        assert work_on(home, DUTY_OF["verifier"], output.message) == []
        assert "repository on far" in statuses(crawled)[0]["waits_for"]
        (output,) = work_on(far, DUTY_OF["verifier"], output.message)
        assert (output.queue, output.message.node) == ("check-updated-access-cdx-for-sip", "local")
        merge_here(far)
        assert work_on(home, DUTY_OF["merge-checker"], output.message) == []

        clear_all(far)
        assert names[0].name in local_warcs(crawled)
        clear_all(home)
        assert names[0].name not in local_warcs(crawled)
    check_store(store, far.settings.dir / "repository")


def test_a_lost_message_is_issued_again_and_a_strange_one_is_parked(crawled, store):
    crawled.run("preserve", "first", "--store", store)
    stop = threading.Event()
    with open_services(crawled.settings) as services:
        with services.db.write() as tx:
            packages.update(tx, 1, stage=stages.SUBMISSION, issued_at=tx.now - 60)
        agent = threading.Thread(target=submitter.run, args=(services, stop))
        agent.start()
        try:
            patiently(lambda: services.broker.depth("generate-cdx-for-sip"))
            stranger = Cipd("2026-01-01T00:00:00Z", "a", "../a", [], [], [], {}, {}, "/etc/passwd")
            services.broker.publish("sips-to-submit", [msgspec.json.encode(stranger)])
            (parked,) = patiently(lambda: services.broker.parked("sips-to-submit", 5))
        finally:
            stop.set()
            agent.join()
    assert "no package called" in parked.reason
    check_store(store, crawled.settings.dir / "repository")


def test_a_plain_crawl_neither_starts_nor_imports_the_chain(laptop):
    script = """import sys, hirsel.cli.main, hirsel.cli.crawl_run
from hirsel.processes.team import Team
from hirsel.shared.runtime.settings import load_settings
hirsel.cli.main.app_for(["crawl"])
with Team(load_settings(None)):
    chain = ("hirsel.shared.preservation", "hirsel.agents.packager", "bagit")
    print([name for name in sys.modules if name.startswith(chain)])"""
    done = subprocess.run([sys.executable, "-c", script], env=laptop.env, capture_output=True, text=True)
    assert done.stdout == "[]\n", done.stderr


def test_a_parked_message_stops_its_package_until_it_is_requeued_or_retried(crawled, store):
    with open_services(crawled.settings) as opened:
        services = with_store(opened, store)
        (started,) = requests.start(services, "first")
        message = msgspec.json.decode(services.broker.peek(CHECKPOINTS_TO_PACKAGE, 1)[0], type=Checkpoint)
        stop_parked(services, DUTY_OF["packager"], message, "Its worker died.")
        said = "The packager gave up. Its worker died: see `hirsel peek --parked`, and requeue"
        assert statuses(crawled)[0]["waits_for"] == said
        (output,) = work_on(services, DUTY_OF["packager"], message)
        stop_parked(services, DUTY_OF["sip-generator"], output.message, "Its worker died.")
        assert requests.retry(services, started.name).state == "waiting"
        assert services.broker.depth(CHECKPOINTS_TO_PACKAGE) == 2
        assert work_on(services, DUTY_OF["packager"], message) == [output]
